#pragma once

#include <dredge/core/clock.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::properties {

/// Names ignore case and values do not. Values are trimmed, and blank ones are dropped.
using NamedValues = std::map<std::string, std::string, std::less<>>;

/// The reserved type that holds an entity's own tags. It has no key, and `remove` leaves it alone.
inline constexpr std::string_view entity_tags_type = "$entity_tags";

/// A record is identified by its type, its entity and its whole key.
struct Record {
    std::string type;
    std::string entity;
    NamedValues key{};
    NamedValues tags{};
    /// Optional on insert, where it defaults to now. Always set in results.
    std::optional<Time> date{};

    bool operator==(const Record&) const = default;
};

struct Query {
    std::string type;
    /// Names or patterns: `*` is any run, `?` is one character, and a backslash escapes either.
    std::vector<std::string> entities;
    NamedValues key{};
    /// Whether a record's key must equal `key`, rather than contain it.
    bool exact_match = false;
    Time start = Time::min();  ///< Inclusive.
    Time end = Time::max();    ///< Exclusive.
    /// Such as `keys.dev LIKE 'nv*' AND lower(tags.fs) = 'xfs'`. Empty accepts every record.
    std::string key_tag_expression{};
    /// Keeps the records that are at most this much older than the newest match.
    std::optional<Duration> offset{};
    /// Also shows the tags of earlier writes that the newest write did not repeat.
    bool merge = false;
    std::size_t limit = 0;  ///< 0 is no limit.
};

struct DeleteFilter {
    std::string type;
    /// A name, or `*` for every entity. It is not a pattern.
    std::string entity;
    NamedValues key{};
    /// Whether a record's key must equal `key`, rather than contain it.
    bool exact_match = true;
    Time start = Time::min();  ///< Inclusive.
    Time end = Time::max();    ///< Exclusive.
};

/// Hides every write to a record that is dated at or before `time`, until a major compaction.
/// The marker of a deleted entity has an empty type and `Time::max()`.
struct Marker {
    std::string type;
    std::string entity;
    NamedValues key{};
    Time time{};

    bool operator==(const Marker&) const = default;
};

/// An empty name matches any. The marker of a deleted entity matches every type.
struct MarkerFilter {
    std::string type{};
    std::string entity{};
    std::size_t limit = 0;  ///< 0 is no limit.
};

struct CompactionReport {
    std::uint64_t markers_removed = 0;
    /// Tag values that a marker hid or a newer write replaced.
    std::uint64_t values_removed = 0;
    std::uint64_t bytes_before = 0;
    std::uint64_t bytes_after = 0;

    /// Net of whatever was written meanwhile.
    [[nodiscard]] std::uint64_t freed_bytes() const {
        return bytes_before > bytes_after ? bytes_before - bytes_after : 0;
    }
};

}  // namespace dredge::properties
