#pragma once

#include <dredge/delta/table.hpp>
#include <dredge/delta/version_status.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::delta {

struct Versions {
    std::vector<VersionStatus> versions{};  ///< From the oldest in the log to the latest.
    std::vector<std::string> notices{};
};

struct VersionsOptions {
    std::size_t threads = 0;
};

/// Says which versions can really be read: the log rebuilds them, and every data and deletion
/// vector file is there. It makes one pass over the log, lists each data folder once, and opens
/// no data file.
[[nodiscard]] Versions check_versions(const Table& table);

template <ReadableFileSystem Fs>
[[nodiscard]] Versions check_versions(const Fs& fs, std::string_view table, const VersionsOptions& options = {}) {
    return check_versions(Table(AnyFs(fs), table, {options.threads}));
}

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/versions.hpp>
#endif
