#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/table/detail/file_kinds.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

using namespace dredge::detail;

inline constexpr std::size_t version_digits = 20;
inline constexpr std::string_view hint_name = "_last_checkpoint";
inline constexpr std::string_view sidecar_folder = "_sidecars";

enum class LogKind : std::uint8_t {
    other,
    commit,         // N.json
    staged_commit,  // N.<id>.json
    checkpoint,     // N.checkpoint.parquet, N.checkpoint.<i>.<n>.parquet, N.checkpoint.<id>.json|parquet
    checksum,       // N.crc
    compacted,      // N.M.compacted.json
};

/// What the name of a file in `_delta_log` says.
struct LogName {
    LogKind kind = LogKind::other;
    std::int64_t version = 0;
    std::uint32_t part = 0;   ///< From 1, in a multi-part checkpoint.
    std::uint32_t parts = 0;  ///< 0 unless it is a multi-part checkpoint.
};

inline std::string version_prefix(std::int64_t version) { return zero_padded(version, version_digits); }

inline std::string commit_name(std::int64_t version) { return version_prefix(version) + ".json"; }

inline std::string classic_name(std::int64_t version) { return version_prefix(version) + ".checkpoint.parquet"; }

/// The path, relative to the table, of a file in the log.
inline std::string in_log(std::string_view name) { return join_path(delta_mark, name); }

constexpr bool is_one_word(std::string_view text) { return !text.empty() && text.find('.') == std::string_view::npos; }

/// `rest` follows "N.checkpoint.".
inline LogName parse_checkpoint_name(std::int64_t version, std::string_view rest) {
    const bool is_classic = rest == "parquet";
    const bool is_parquet = take_suffix(rest, ".parquet");
    if (is_classic || ((is_parquet || take_suffix(rest, ".json")) && is_one_word(rest))) {
        return {LogKind::checkpoint, version};
    }
    const std::uint32_t part = parse_integer<std::uint32_t>(take_while(rest, is_digit)).value_or(0);
    const std::uint32_t parts = take_prefix(rest, ".") ? parse_integer<std::uint32_t>(rest).value_or(0) : 0;
    if (is_parquet && part >= 1 && part <= parts) {
        return {LogKind::checkpoint, version, part, parts};
    }
    return {};
}

/// A name that is not exactly one of Delta's is `other`, and is left alone.
inline LogName parse_log_name(std::string_view name) {
    const std::string_view digits = take_while(name, is_digit);
    const auto version = digits.size() == version_digits ? parse_integer<std::int64_t>(digits) : std::nullopt;
    // The largest number is left out so that "the next version" never overflows.
    if (!version || *version == INT64_MAX || !take_prefix(name, ".")) {
        return {};
    }
    if (name == "json") {
        return {LogKind::commit, *version};
    }
    if (name == "crc") {
        return {LogKind::checksum, *version};
    }
    if (take_prefix(name, "checkpoint.")) {
        return parse_checkpoint_name(*version, name);
    }
    if (take_suffix(name, ".compacted.json")) {
        const bool has_end = name.size() == version_digits && std::ranges::all_of(name, is_digit);
        return has_end ? LogName{LogKind::compacted, *version} : LogName{};
    }
    return take_suffix(name, ".json") && is_one_word(name) ? LogName{LogKind::staged_commit, *version} : LogName{};
}

}  // namespace dredge::delta::detail
