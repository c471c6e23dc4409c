#pragma once

#include <dredge/core/schedule.hpp>
#include <dredge/properties/detail/compaction.hpp>
#include <dredge/properties/detail/expression.hpp>
#include <dredge/properties/detail/rows.hpp>
#include <dredge/properties/kv.hpp>
#include <dredge/properties/record.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace dredge::properties {

/// Property records with DELETE markers and major compaction.
///
/// Every member may be called from any thread. A key-value store has one `PropertyStore` at a time.
/// Bad input throws `invalid_argument`, and then nothing of its batch takes effect.
template <KeyValueStore Kv, Clock C = SystemClock>
class PropertyStore {
public:
    /// Throws `unsupported` if a newer Dredge wrote `kv`.
    explicit PropertyStore(Kv kv, C clock = {}, Durability durability = Durability::synced)
        : kv_(std::move(kv)), clock_(std::move(clock)), durability_(durability) {
        auto cursor = kv_.cursor();
        cursor.seek(detail::format_key, detail::prefix_end(detail::format_key));
        if (cursor.valid()) {
            detail::require_known_format(cursor.value(), "");
            return;
        }
        KvBatch batch;
        batch.put(detail::format_key, std::to_string(detail::format_version));
        kv_.write(batch, Durability::synced);
    }

    [[nodiscard]] const C& clock() const { return clock_; }
    [[nodiscard]] std::uint64_t stored_bytes() const { return kv_.stored_bytes(); }

    /// A record that a marker hides is accepted too, and is never seen.
    void insert(std::span<const Record> records) { write(detail::encode_records(records, clock_.now())); }
    void insert(const Record& record) { insert({&record, 1}); }

    [[nodiscard]] std::vector<Record> query(const Query& query) const {
        const detail::Selector selector(query);
        const detail::Condition accepts = detail::ExpressionParser::parse(query.key_tag_expression);
        if (query.entities.empty() || query.offset.value_or(Duration{0}) < Duration{0}) {
            detail::reject("a query needs an entity, and an offset that is not negative");
        }
        std::vector<Record> records;
        detail::NameSet seen;
        const auto wants_more = [&] { return query.offset || query.limit == 0 || records.size() < query.limit; };
        auto cursor = kv_.cursor();
        for (const std::string& entity : query.entities) {
            const detail::Glob pattern(detail::clean_name(entity, "entity"));
            detail::for_each_match(cursor, selector, pattern, [&](auto& rows, Record& record) {
                if (wants_more() && (query.entities.size() == 1 || seen.insert(rows.row()).second)) {
                    record.tags = rows.take_tags(query.merge || selector.type == entity_tags_type);
                    if (accepts(record)) {
                        records.push_back(std::move(record));
                    }
                }
                return wants_more();
            });
        }
        keep_newest(records, query);
        return records;
    }

    /// Writes a marker for each matching record, at the later of now and its date. Returns how many.
    std::size_t remove(std::span<const DeleteFilter> filters) {
        // One delete at a time, so that no record is counted twice and no marker moves backwards.
        const std::scoped_lock alone(remove_mutex_);
        const Time now = clock_.now();
        auto cursor = kv_.cursor();
        detail::NameSet seen;
        KvBatch batch;
        const auto mark = [&](auto& rows, const Record& record) {
            if (filters.size() == 1 || seen.insert(rows.row()).second) {
                std::string time;
                detail::append_time(time, std::max(now, *record.date));
                batch.put(rows.row() + detail::marker_cell, time);
            }
            return true;
        };
        for (std::size_t i = 0; i < filters.size(); ++i) {
            detail::for_item(i, [&] {
                const detail::Selector selector(filters[i]);
                const std::string entity = detail::clean_name(filters[i].entity, "entity");
                if (selector.type != entity_tags_type) {
                    const auto pattern = entity == "*" ? detail::Glob(entity) : detail::Glob::literal(entity);
                    detail::for_each_match(cursor, selector, pattern, mark);
                }
            });
        }
        write(batch);
        return batch.size();
    }

    std::size_t remove(const DeleteFilter& filter) { return remove({&filter, 1}); }

    /// Hides every record of the entity, whatever its date, until the next compaction.
    void remove_entity(std::string_view entity) {
        KvBatch batch;
        batch.put(detail::entity_marker_key(detail::clean_name(entity, "entity")), "");
        write(batch);
    }

    /// The types in which the entity has a visible record dated `since` or later, in order.
    [[nodiscard]] std::vector<std::string> types(std::string_view entity, Time since = Time::min()) const {
        const auto name = detail::Glob::literal(detail::clean_name(entity, "entity"));
        auto cursor = kv_.cursor();
        std::vector<std::string> types = detail::stored_types(cursor);
        std::erase_if(types, [&](const std::string& type) {
            bool found = false;
            const detail::Selector selector(Query{.type = type, .entities = {}, .start = since});
            detail::for_each_match(cursor, selector, name, [&](auto& /*rows*/, const Record& /*record*/) {
                found = true;
                return false;
            });
            return !found || type == entity_tags_type;
        });
        return types;
    }

    /// The markers that no compaction has removed yet, those of entities first.
    [[nodiscard]] std::vector<Marker> markers(const MarkerFilter& filter = {}) const {
        const auto entity = filter.entity.empty() ? detail::Glob("*")
                                                  : detail::Glob::literal(detail::clean_name(filter.entity, "entity"));
        auto cursor = kv_.cursor();
        const std::vector<std::string> types =
            filter.type.empty() ? detail::stored_types(cursor) : std::vector{detail::clean_name(filter.type, "type")};
        std::vector<Marker> found;
        const auto wants_more = [&] { return filter.limit == 0 || found.size() < filter.limit; };
        for (const std::string& name : detail::deleted_entities(cursor, entity)) {
            if (wants_more()) {
                found.push_back({.type = "", .entity = name, .time = Time::max()});
            }
        }
        for (const std::string& type : types) {
            const std::string prefix =
                entity.is_literal() ? detail::entity_prefix(type, entity.prefix()) : detail::type_prefix(type);
            for (detail::RowCursor rows(cursor, prefix); wants_more() && rows.next_row();) {
                if (const auto time = rows.marker()) {
                    const detail::RowName name(rows.row());
                    found.push_back({type, std::string(name.entity), name.key(), *time});
                }
            }
        }
        return found;
    }

    /// A major compaction: removes the markers and what they hide, and frees the space. Reads and
    /// writes go on meanwhile. Throws `cancelled` if it is stopped, which is safe at any point.
    CompactionReport compact(const std::stop_token& stop = {}) {
        const std::scoped_lock alone(compact_mutex_);
        CompactionReport report{.bytes_before = kv_.stored_bytes()};
        detail::Purge<Kv>(kv_, gate_, stop, report).run();
        kv_.compact(stop);
        report.bytes_after = kv_.stored_bytes();
        ++compactions_;
        bytes_freed_ += report.freed_bytes();
        return report;
    }

    /// Compacts on `schedule` until the returned thread is destroyed, which must be before the
    /// store is. The callbacks run on that thread. A failed run is tried again at the next time.
    [[nodiscard]] std::jthread compact_in_background(Schedule schedule,
                                                     std::function<void(const CompactionReport&)> on_done,
                                                     std::function<void(const Error&)> on_error) {
        const Time first = schedule.next_after(clock_.now());
        return std::jthread([this, first, schedule = std::move(schedule), on_done = std::move(on_done),
                             on_error = std::move(on_error)](const std::stop_token& stop) {
            for (Time due = first; dredge::detail::wait_until(clock_, due, stop);) {
                due = schedule.next_after(clock_.now());
                try {
                    on_done(compact(stop));
                } catch (const Error& error) {
                    if (error.kind() != ErrorKind::cancelled) {
                        on_error(error);
                    }
                }
            }
        });
    }

    /// The compactions that this object has finished, and the bytes that they freed.
    [[nodiscard]] std::uint64_t compactions() const { return compactions_; }
    [[nodiscard]] std::uint64_t freed_bytes() const { return bytes_freed_; }

private:
    void write(const KvBatch& batch) {
        if (!batch.empty()) {
            const auto shared = gate_.share();
            kv_.write(batch, durability_);
        }
    }

    static void keep_newest(std::vector<Record>& records, const Query& query) {
        if (!query.offset || records.empty()) {
            return;
        }
        const Time oldest = time_before(*std::ranges::max_element(records, {}, &Record::date)->date, *query.offset);
        std::erase_if(records, [&](const Record& record) { return *record.date < oldest; });
        if (query.limit != 0 && records.size() > query.limit) {
            records.resize(query.limit);
        }
    }

    Kv kv_;
    C clock_;
    Durability durability_;
    detail::WriteGate gate_;
    std::mutex remove_mutex_;
    std::mutex compact_mutex_;
    std::atomic<std::uint64_t> compactions_{0};
    std::atomic<std::uint64_t> bytes_freed_{0};
};

}  // namespace dredge::properties
