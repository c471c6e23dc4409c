#pragma once

#include <dredge/iceberg/catalogs/listing.hpp>
#include <dredge/iceberg/commit.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/table/commit.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

/// A table's state, and the file system through which its catalog lets a client reach its files.
struct ReachedTable {
    Table state;
    AnyFs fs;
};

/// The policy that knows a table's current metadata, and replaces it atomically.
///
/// A catalog is a cheap handle: copies reach the same tables. `testing::check_catalog_laws` checks a model.
///
/// - `load(name)` gives the table with every snapshot, and with every commit that has returned.
///   A missing table is `not_found`.
/// - `commit(name, base, expiry)` applies the change wholly or not at all, and keeps everything else.
///   It throws `conflict`, having changed nothing, if the table was replaced or a ref of `base` has
///   moved, and may do so after any other commit. It throws `unknown_outcome` or `io` if it cannot
///   tell whether the change landed.
///
/// A model may add any of these:
///
/// - `update(name, base, commit)` is `commit` for any `Commit`, and returns a `CommitResult` in place of those
///   three errors. An unmet requirement is a conflict. Without it, only expiries can be committed.
/// - `list_tables(in_namespace)` gives the names in and below a namespace, or with an empty one all of them.
/// - `storage_properties(name)` gives the `Properties` with which to open the table's store.
/// - `list_contents(threads)` gives a `CatalogListing`, in which a forbidden namespace hides no other.
/// - `reach(name, stores)` gives a `ReachedTable`, in place of `load` and `storage_properties`. A class that only
///   inherits these two does not have them, so that no override is bypassed.
/// - `static constexpr bool writes_metadata = true` says that `update` has Dredge write the metadata file, and so takes
///   a `Reinstate`.
template <class C>
concept Catalog = std::copy_constructible<C> &&
                  requires(const C& catalog, std::string_view name, const Table& base, const Expiry& expiry) {
                      { catalog.load(name) } -> std::same_as<Table>;
                      catalog.commit(name, base, expiry);
                  };

/// Makes one try at a commit, by the means that the catalog has. An expiry always goes through `commit`, so a model
/// that overrides it is never bypassed. Throws `unsupported` for any other change if there is no `update`.
///
/// Only a reload proves that it landed: see `commit_with_retries`.
template <Catalog C>
[[nodiscard]] CommitResult try_commit(const C& catalog, std::string_view name, const Table& base,
                                      const Commit& commit) {
    if (std::string cause = unmet_requirement(commit, base.metadata()); !cause.empty()) {
        return {CommitOutcome::conflict, std::move(cause)};
    }
    if (const std::optional<Expiry> expiry = to_expiry(commit, base.metadata())) {
        return outcome_of([&] { catalog.commit(name, base, *expiry); });
    }
    if constexpr (requires {
                      { catalog.update(name, base, commit) } -> std::same_as<CommitResult>;
                  }) {
        return catalog.update(name, base, commit);
    } else {
        throw Error(ErrorKind::unsupported, name, "this catalog can commit only expiries; give it an `update`");
    }
}

}  // namespace dredge::iceberg
