#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge::hudi {

struct DataFile {
    std::string path;  ///< Relative to the table.
    std::uint64_t bytes = 0;
    std::string instant;  ///< The time in its name.
};

/// A base file and the logs that apply on top of it. Either may be missing.
struct FileSlice {
    std::optional<DataFile> base;
    std::vector<DataFile> logs;  ///< Oldest first.
    /// Of change capture. No snapshot reads them.
    std::vector<DataFile> change_logs{};

    [[nodiscard]] std::uint64_t base_bytes() const { return base ? base->bytes : 0; }

    [[nodiscard]] std::uint64_t log_bytes() const {
        std::uint64_t bytes = 0;
        for (const DataFile& log : logs) {
            bytes += log.bytes;
        }
        return bytes;
    }
};

struct FileGroup {
    std::string partition;  ///< Its folder, relative to the table.
    std::string id;
    /// What a snapshot reads. It includes the logs written since a compaction that is still pending,
    /// and is empty if the group was replaced.
    FileSlice current{};
    /// Older slices, oldest first. Only time travel reads them, until a clean deletes them.
    std::vector<FileSlice> superseded;
    /// Files of the current slice that a commit recorded, but that are not there. Reading fails on them.
    std::vector<std::string> missing_paths{};
    bool is_replaced = false;
    bool has_pending_compaction = false;

    [[nodiscard]] std::uint64_t superseded_bytes() const {
        std::uint64_t bytes = 0;
        for (const FileSlice& slice : superseded) {
            bytes += slice.base_bytes() + slice.log_bytes();
        }
        return bytes;
    }
};

/// An order that puts first the groups whose logs cost a reader most.
[[nodiscard]] inline bool needs_compaction_more(const FileGroup& left, const FileGroup& right) {
    return left.current.log_bytes() > right.current.log_bytes();
}

}  // namespace dredge::hudi
