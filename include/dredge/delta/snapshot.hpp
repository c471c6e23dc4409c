#pragma once

#include <dredge/delta/actions.hpp>
#include <dredge/delta/table.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::delta {

/// A table at one version.
struct Snapshot {
    std::int64_t version = 0;
    Protocol protocol{};
    Metadata metadata{};
    std::vector<DataFile> files{};  ///< The live files, in no particular order.
    std::vector<std::string> notices{};
    std::shared_ptr<const void> storage{};      ///< Keeps alive what `files` and `details` point at.
    std::vector<const FileDetails*> details{};  ///< One for each file, if they were asked for.

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const DataFile& file : files) {
            total += file.bytes;
        }
        return total;
    }
};

/// With neither a version nor a time, the snapshot is the latest.
struct SnapshotOptions {
    std::optional<std::int64_t> version{};
    std::optional<Time> as_of{};  ///< The last version committed at or before this time.
    std::size_t threads = 0;
    bool details = false;  ///< Also loads partition values, statistics, tags and row ids.
};

/// Replays the log. A damaged checkpoint is passed over, with a notice, if older history allows.
///
/// Throws `not_found` for a version or time that the log no longer reaches, `corrupt` for a damaged
/// or missing commit or for files that a version checksum contradicts, and `unsupported` for an
/// unknown reader feature.
[[nodiscard]] Snapshot load_snapshot(const Table& table, const SnapshotOptions& options = {});

template <ReadableFileSystem Fs>
[[nodiscard]] Snapshot load_snapshot(const Fs& fs, std::string_view table, const SnapshotOptions& options = {}) {
    return load_snapshot(Table(AnyFs(fs), table, {options.threads}), options);
}

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/snapshot.hpp>
#endif
