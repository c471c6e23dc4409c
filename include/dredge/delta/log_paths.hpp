#pragma once

#include <dredge/delta/detail/log/log_name.hpp>

#include <cstdint>
#include <string>
#include <string_view>

// The names in a Delta log. Needs only `core`.
namespace dredge::delta {

enum class LogRole {
    none,  ///< It is not in the log's folder.
    commit,
    hint,   ///< `_last_checkpoint`, or its Hadoop checksum.
    other,  ///< A checkpoint, a sidecar or anything else there.
};

struct LogPath {
    LogRole role = LogRole::none;
    std::int64_t version = 0;  ///< 0 unless its name has one, and it lies directly in the log's folder.
};

/// Relative to the table.
[[nodiscard]] inline std::string hint_path() { return detail::in_log(detail::hint_name); }

/// What a path, relative to a table, is to its log.
[[nodiscard]] inline LogPath parse_log_path(std::string_view path) {
    if (detail::parent_path(path) != detail::delta_mark) {
        return {detail::is_under(path, detail::delta_mark) ? LogRole::other : LogRole::none};
    }
    const std::string_view name = detail::base_name(path);
    if (name == detail::hint_name || detail::companion_owner(name) == detail::hint_name) {
        return {LogRole::hint};
    }
    const detail::LogName parsed = detail::parse_log_name(name);
    return {parsed.kind == detail::LogKind::commit ? LogRole::commit : LogRole::other, parsed.version};
}

}  // namespace dredge::delta
