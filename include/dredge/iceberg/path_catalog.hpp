#pragma once

#include <dredge/iceberg/catalog.hpp>

#include <string_view>
#include <utility>

namespace dredge::iceberg {

/// What `PathCatalog` commits with. It throws as `Catalog::commit` does, and `refused` if `base` is a guess.
void commit_to_path_table(const AnyFs& fs, const Table& base, const Commit& commit);

/// Tables that keep their own pointer, as `metadata/vN.metadata.json` and a version hint. A table's
/// name is its folder.
///
/// A commit creates version N+1 only if that name is free. This is unsafe beside a writer that
/// checks and then renames, as Hadoop's does on local disks and object stores: it can overwrite
/// the commit after files were deleted.
template <ReadableFileSystem Fs>
class PathCatalog {
public:
    static constexpr bool writes_metadata = true;

    explicit PathCatalog(Fs fs) : fs_(std::move(fs)) {}

    /// A metadata file, or the folder of a table that another catalog owns, loads as a guess.
    [[nodiscard]] Table load(std::string_view name) const { return open_table(fs_, name); }

    /// Both throw `refused` if `base` is a guess.
    void commit(std::string_view /*name*/, const Table& base, const Expiry& expiry) const {
        commit_to_path_table(fs_, base, to_commit(expiry, base.metadata()));
    }
    [[nodiscard]] CommitResult update(std::string_view /*name*/, const Table& base, const Commit& commit) const {
        return outcome_of([&] { commit_to_path_table(fs_, base, commit); });
    }

    [[nodiscard]] const AnyFs& fs() const { return fs_; }

private:
    AnyFs fs_;
};

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/path_catalog.hpp>
#endif
