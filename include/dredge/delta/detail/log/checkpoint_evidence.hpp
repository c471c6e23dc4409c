#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/delta/detail/actions/json_actions.hpp>
#include <dredge/fs/any.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>

// What `_last_checkpoint` and the version checksums say about the rest of the log. They only ever
// count against it, so one that is missing, damaged or absurdly large says nothing.
namespace dredge::delta::detail {

inline constexpr std::uint64_t max_evidence_bytes = std::uint64_t{64} << 20U;

/// Whether an error says that a file is damaged or gone, as opposed to out of reach for now.
inline bool is_damage(const Error& error) {
    return error.kind() == ErrorKind::corrupt || error.kind() == ErrorKind::not_found;
}

/// The live files of one version.
struct Totals {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;

    void add(const FileAction& file) {
        ++files;
        bytes += file.bytes;
    }

    /// Counts the adds that nothing supersedes.
    void add(std::span<const ActionBatch> batches) {
        for (const ActionBatch& batch : batches) {
            for (const FileAction& file : batch.files) {
                if (file.role == FileRole::add && !file.superseded) {
                    add(file);
                }
            }
        }
    }
};

struct Evidence {
    std::string path{};
    std::optional<std::int64_t> version{};
    std::optional<std::uint64_t> live_files{};
    std::optional<std::uint64_t> live_bytes{};
    std::string v2_name{};
    std::uint64_t v2_bytes = 0;

    /// For a version checksum. JSON cut at the end of a line still parses, so nothing else shows that.
    [[nodiscard]] std::optional<Error> contradiction(const Totals& found) const {
        const std::uint64_t files = live_files.value_or(found.files);
        const std::uint64_t bytes = live_bytes.value_or(found.bytes);
        if (files == found.files && bytes == found.bytes) {
            return std::nullopt;
        }
        return Error(ErrorKind::corrupt, path,
                     "this checksum counts " + counted(files, "file") + " of " + counted(bytes, "byte") +
                         ", but the log gives " + counted(found.files, "file") + " of " + counted(found.bytes, "byte") +
                         ", so a commit or a checkpoint is damaged; restore it, or remove the checksum if that is "
                         "what is wrong");
    }
};

inline Evidence read_evidence(const AnyFs& fs, const std::string& path) {
    Evidence evidence{.path = path};
    const auto take = [&](std::uint32_t /*row*/, std::string_view /*line*/, simdjson::dom::element json) {
        evidence.version = member_as<std::int64_t>(json, "version");
        evidence.live_files = member_as<std::uint64_t>(json, member(json, "numFiles") ? "numFiles" : "numOfAddFiles");
        evidence.live_bytes = member_as<std::uint64_t>(json, "tableSizeBytes");
        if (const auto v2 = member(json, "v2Checkpoint")) {
            evidence.v2_name = member_as<std::string_view>(*v2, "path").value_or("");
            evidence.v2_bytes = member_as<std::uint64_t>(*v2, "sizeInBytes").value_or(0);
        }
    };
    try {
        std::string content = read_file(fs, path, max_evidence_bytes);
        std::ranges::replace(content, '\n', ' ');  // It is one document, however it is laid out.
        for_each_json_line(content, path, take);
    } catch (const Error& error) {
        if (!is_damage(error) && error.kind() != ErrorKind::limit_exceeded) {
            throw;
        }
    }
    return evidence;
}

}  // namespace dredge::delta::detail
