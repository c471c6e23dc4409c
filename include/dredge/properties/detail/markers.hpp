#pragma once

#include <dredge/properties/detail/rows.hpp>
#include <dredge/properties/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

/// The filters of a delete, by the prefix of the rows that each can match. It views their keys.
class DeleteRanges {
public:
    explicit DeleteRanges(std::span<const DeleteFilter> filters) {
        for (std::size_t i = 0; i < filters.size(); ++i) {
            for_item(i, [&] { add(filters[i]); });
        }
    }

    /// Calls `visit(row, date)` once for each record that a filter matches, in the order of the rows.
    template <KvCursor Cursor, class Visit>
    void for_each_match(Cursor& cursor, const Interruption& interruption, Visit visit) const {
        for (auto range = ranges_.begin(); range != ranges_.end();
             range = ranges_.lower_bound(prefix_end(range->first))) {
            interrupt(interruption);
            const NameSet deleted = deleted_entities(cursor, range->second.entity);
            for (RowCursor rows(cursor, range->first); rows.next_row(); interrupt(interruption)) {
                const std::optional<Time> date = rows.date();
                if (date && !deleted.contains(RowName(rows.row()).entity) && matches(rows.row(), *date)) {
                    visit(rows.row(), *date);
                }
            }
        }
    }

private:
    struct Range {
        Selector selector;
        Glob entity;
    };

    void add(const DeleteFilter& filter) {
        Selector selector(filter);
        const std::string name = clean_name(filter.entity, "entity");
        Glob entity = name == "*" ? Glob(name) : Glob::literal(name);
        if (selector.type != entity_tags_type) {
            std::string prefix = selector.prefix_for(entity);
            ranges_.emplace(std::move(prefix), Range{std::move(selector), std::move(entity)});
        }
    }

    /// A filter's prefix is that of a type, of an entity or of one row.
    [[nodiscard]] bool matches(std::string_view row, Time date) const {
        const RowName name(row);
        const NamedValues key = name.key();
        const auto accepts = [&](const auto& range) {
            const Selector& selector = range.second.selector;
            return date >= selector.start && date < selector.end && selector.accepts(key);
        };
        const std::size_t type_end = row_space.size() + name.type.size() + 1;
        for (const std::size_t length : {type_end, type_end + name.entity.size() + 1, row.size()}) {
            const auto [first, last] = ranges_.equal_range(row.substr(0, length));
            if (std::any_of(first, last, accepts)) {
                return true;
            }
        }
        return false;
    }

    std::multimap<std::string, Range, std::less<>> ranges_;
};

/// The markers of one delete. Past 1 MiB they go to a `KvLoad`, if the store has those.
template <KeyValueStore Kv>
class MarkerWriter {
public:
    explicit MarkerWriter(const Kv& kv) : kv_(&kv) {}

    /// Rows must rise.
    void add(const std::string& row, Time time) {
        batch_.put(row + marker_cell, view_of(stored_time(time)));
        ++count_;
        if constexpr (LoadsInBulk<Kv>) {
            if (batch_.bytes() >= most_bytes_held) {
                spill();
            }
        }
    }

    /// Returns how many there are.
    std::size_t commit(Durability durability) {
        if constexpr (LoadsInBulk<Kv>) {
            if (load_) {
                spill();
                load_->commit();
            }
        }
        if (!batch_.empty()) {
            kv_->write(batch_, durability);
        }
        return count_;
    }

private:
    static constexpr std::size_t most_bytes_held = std::size_t{1} << 20U;

    void spill() {
        if (!load_) {
            load_ = kv_->begin_load();
        }
        std::exchange(batch_, {}).for_each([&](std::string_view key, auto value) { load_->put(key, *value); });
    }

    const Kv* kv_;
    KvBatch batch_;
    std::unique_ptr<KvLoad> load_;
    std::size_t count_ = 0;
};

/// The markers that no compaction has removed yet, those of entities first.
template <KeyValueStore Kv>
class PendingMarkers {
public:
    PendingMarkers(const Kv& kv, const MarkerFilter& filter, Interruption interruption)
        : entity_(filter.entity.empty() ? Glob("*") : Glob::literal(clean_name(filter.entity, "entity"))),
          limit_(filter.limit),
          interruption_(std::move(interruption)),
          cursor_(kv.cursor()),
          entities_(deleted_entities(cursor_, entity_)),
          types_(filter.type.empty() ? stored_types(cursor_) : std::vector{clean_name(filter.type, "type")}) {}

    std::optional<Marker> next() {
        if (limit_ != 0 && given_++ >= limit_) {
            return std::nullopt;
        }
        if (!entities_.empty()) {
            return Marker{.type = "", .entity = entities_.extract(entities_.begin()).value(), .time = Time::max()};
        }
        for (; next_row(); interrupt(interruption_)) {
            if (const auto time = rows_->marker()) {
                const RowName name(rows_->row());
                return Marker{std::string(name.type), std::string(name.entity), name.key(), *time};
            }
        }
        return std::nullopt;
    }

private:
    bool next_row() {
        while (!rows_ || !rows_->next_row()) {
            if (next_type_ == types_.size()) {
                return false;
            }
            const std::string& type = types_[next_type_++];
            rows_.emplace(cursor_, entity_.is_literal() ? entity_prefix(type, entity_.prefix()) : type_prefix(type));
        }
        return true;
    }

    Glob entity_;
    std::size_t limit_;
    Interruption interruption_;
    CursorOf<Kv> cursor_;
    NameSet entities_;
    std::vector<std::string> types_;
    std::size_t next_type_ = 0;
    std::size_t given_ = 0;
    std::optional<RowCursor<CursorOf<Kv>>> rows_;
};

}  // namespace dredge::properties::detail
