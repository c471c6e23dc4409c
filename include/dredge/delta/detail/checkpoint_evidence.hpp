#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/delta/detail/json_actions.hpp>

#include <optional>
#include <string>

// What other files say about a checkpoint. They only ever count against it, so one that is missing
// or unreadable says nothing.
namespace dredge::delta::detail {

/// Whether an error says that a file is damaged or gone, as opposed to out of reach for now.
inline bool is_damage(const Error& error) {
    return error.kind() == ErrorKind::corrupt || error.kind() == ErrorKind::not_found;
}

/// From `_last_checkpoint`, or from a version checksum.
struct Evidence {
    std::optional<std::int64_t> version{};
    std::uint64_t live_files = 0;
    std::string v2_name{};
    std::uint64_t v2_bytes = 0;
};

template <FileSystem Fs>
Evidence read_evidence(const Fs& fs, const std::string& path) {
    Evidence evidence;
    const auto take = [&](std::uint32_t /*row*/, std::string_view /*line*/, simdjson::dom::element json) {
        evidence.version = member_as<std::int64_t>(json, "version");
        evidence.live_files =
            member_as<std::uint64_t>(json, member(json, "numFiles") ? "numFiles" : "numOfAddFiles").value_or(0);
        if (const auto v2 = member(json, "v2Checkpoint")) {
            evidence.v2_name = member_as<std::string_view>(*v2, "path").value_or("");
            evidence.v2_bytes = member_as<std::uint64_t>(*v2, "sizeInBytes").value_or(0);
        }
    };
    try {
        for_each_json_line(read_file(fs, path), path, take);
    } catch (const Error& error) {
        if (!is_damage(error)) {
            throw;
        }
    }
    return evidence;
}

}  // namespace dredge::delta::detail
