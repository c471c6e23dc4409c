#pragma once

#include <dredge/iceberg/catalogs/identifier.hpp>
#include <dredge/iceberg/catalogs/listing.hpp>
#include <dredge/iceberg/metadata.hpp>

#include <concepts>
#include <cstddef>
#include <string>

namespace dredge::iceberg {

struct PointerSwap {
    std::string expected;  ///< As `get` gave it.
    std::string next;
    const Metadata& metadata;  ///< What `next` holds, for a catalog that mirrors some of it.
};

/// The policy of a catalog that keeps only the location of each table's metadata file. `PointerCatalog` does the rest.
///
/// A pointer is a cheap handle: copies reach the same entries, from any thread. `testing::check_pointer_laws` checks a
/// model.
///
/// - `get(name)` gives the location exactly as it is stored, after every swap that has returned. A missing table, a
///   view and a table of another kind are `not_found`.
/// - `compare_and_swap(name, swap)` atomically puts `next` in the place of exactly `expected`, and keeps the rest of
///   the entry. It throws `conflict` if the entry has another location. It throws `unknown_outcome` or `io` unless it
///   is certain that it has changed nothing and never will. It is never sent twice.
/// - `list(threads)` gives all that the user may see.
template <class P>
concept MetadataPointer =
    std::copy_constructible<P> && requires(const P& pointer, const Identifier& name, const PointerSwap& swap) {
        { pointer.get(name) } -> std::same_as<std::string>;
        pointer.compare_and_swap(name, swap);
        { pointer.list(std::size_t{}) } -> std::same_as<CatalogListing>;
    };

}  // namespace dredge::iceberg
