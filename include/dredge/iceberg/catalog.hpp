#pragma once

#include <dredge/iceberg/table.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg {

/// The one change that Dredge commits. The snapshots' statistics entries go with them.
struct Expiry {
    std::vector<std::int64_t> snapshot_ids{};
    std::vector<std::string> refs{};
    Time time{};  ///< When it is made.

    [[nodiscard]] bool empty() const { return snapshot_ids.empty() && refs.empty(); }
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
template <class C>
concept Catalog = std::copy_constructible<C> &&
                  requires(const C& catalog, std::string_view name, const Table& base, const Expiry& expiry) {
                      { catalog.load(name) } -> std::same_as<Table>;
                      catalog.commit(name, base, expiry);
                  };

}  // namespace dredge::iceberg
