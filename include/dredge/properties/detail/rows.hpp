#pragma once

#include <dredge/properties/detail/layout.hpp>
#include <dredge/properties/scan.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

using NameSet = std::set<std::string, std::less<>>;

template <KeyValueStore Kv>
using CursorOf = decltype(std::declval<const Kv&>().cursor());

inline void interrupt(const Interruption& interruption) {
    if (interruption) {
        interruption();
    }
}

/// Walks the rows in a range of keys, and the tag cells of each from newest to oldest.
template <KvCursor Cursor>
class RowCursor {
public:
    RowCursor(Cursor& cursor, std::string_view from, std::string limit) : cursor_(&cursor), limit_(std::move(limit)) {
        cursor.seek(from, limit_);
    }

    RowCursor(Cursor& cursor, std::string_view prefix) : RowCursor(cursor, prefix, prefix_end(prefix)) {}

    /// Moves to the first row, and then to each next one. False at the end.
    bool next_row() {
        // Stepping is cheaper than seeking, unless the row has a long history.
        constexpr int most_steps = 16;
        for (int steps = 0; !row_.empty() && has_cell() && steps < most_steps; ++steps) {
            next_cell();
        }
        if (!row_.empty() && has_cell()) {
            cursor_->seek(prefix_end(row_), limit_);
        }
        if (!cursor_->valid()) {
            return false;
        }
        row_ = row_of(cursor_->key());
        marker_.reset();
        if (cursor_->key()[row_.size()] == marker_cell) {
            marker_ = read_time(cursor_->value());
            next_cell();
        }
        return true;
    }

    [[nodiscard]] const std::string& row() const { return row_; }
    [[nodiscard]] std::optional<Time> marker() const { return marker_; }

    [[nodiscard]] bool has_cell() const { return cursor_->valid() && cursor_->key().starts_with(row_); }
    [[nodiscard]] bool has_visible_cell() const { return has_cell() && (!marker_ || time() > *marker_); }
    /// That of the row's record, if it has one. Ask before moving to another cell.
    [[nodiscard]] std::optional<Time> date() const { return has_visible_cell() ? std::optional(time()) : std::nullopt; }
    void next_cell() { cursor_->next(); }

    [[nodiscard]] std::string_view cell_key() const { return cursor_->key(); }
    [[nodiscard]] Time time() const { return read_time(cell_key().substr(row_.size() + 1)); }
    [[nodiscard]] std::string_view tag_name() const { return cell_key().substr(row_.size() + 1 + time_bytes); }

    /// The visible tags of the newest write, or with `merge` the newest value of every visible tag.
    [[nodiscard]] NamedValues take_tags(bool merge) {
        NamedValues tags;
        for (const Time newest = time(); has_visible_cell() && (merge || time() == newest); next_cell()) {
            tags.emplace_hint(tags.end(), tag_name(), cursor_->value());
        }
        return tags;
    }

private:
    Cursor* cursor_;
    std::string limit_;
    std::string row_;
    std::optional<Time> marker_;
};

/// The deleted entities that match `pattern`.
template <KvCursor Cursor>
NameSet deleted_entities(Cursor& cursor, const Glob& pattern) {
    const std::string from = entity_marker_key(pattern.prefix());
    NameSet names;
    for (cursor.seek(from, pattern.is_literal() ? from + '\0' : prefix_end(from)); cursor.valid(); cursor.next()) {
        if (const std::string_view name = cursor.key().substr(1); pattern.matches(name)) {
            names.emplace(name);
        }
    }
    return names;
}

/// Every type that has cells, found with one seek each.
template <KvCursor Cursor>
std::vector<std::string> stored_types(Cursor& cursor) {
    std::vector<std::string> types;
    const std::string limit = prefix_end(row_space);
    for (cursor.seek(row_space, limit); cursor.valid(); cursor.seek(prefix_end(type_prefix(types.back())), limit)) {
        types.emplace_back(RowName(cursor.key()).type);
    }
    return types;
}

/// What queries and deletes both filter on, cleaned. `key` views the caller's filter.
struct Selector {
    template <class Filter>
    explicit Selector(const Filter& filter)
        : type(clean_name(filter.type, "type")), exact_match(filter.exact_match), start(filter.start), end(filter.end) {
        clean_fields(filter.key, "key name", key);
    }

    [[nodiscard]] std::string prefix_for(const Glob& entity) const {
        if (!entity.is_literal()) {
            return type_prefix(type) + entity.prefix();
        }
        if (!exact_match) {
            return entity_prefix(type, entity.prefix());
        }
        std::string row;
        append_row(row, type, entity.prefix(), key);
        return row;
    }

    [[nodiscard]] bool accepts(const NamedValues& stored) const {
        const auto is_present = [&](const auto& field) {
            const auto found = stored.find(field.first);
            return found != stored.end() && found->second == field.second;
        };
        return (!exact_match || stored.size() == key.size()) && std::ranges::all_of(key, is_present);
    }

    std::string type;
    CleanFields key;
    bool exact_match;
    Time start;
    Time end;
};

}  // namespace dredge::properties::detail
