#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/iceberg/catalogs/listing.hpp>
#include <dredge/iceberg/detail/common.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Calls `list(i, listing)` for each of the named namespaces, many at once. One that is forbidden is recorded, and one
/// that has been dropped since it was named is passed over.
template <class List>
CatalogListing list_namespaces(std::span<const std::string> names, std::size_t threads, List list) {
    std::vector<CatalogListing> parts(names.size());
    parallel_waits(names.size(), threads, [&](std::size_t i) {
        try {
            list(i, parts[i]);
        } catch (const Error& error) {
            if (error.is_denied()) {
                parts[i].forbidden.push_back({names[i], error.message()});
            } else if (error.kind() != ErrorKind::not_found) {
                throw;
            }
        }
    });
    CatalogListing all;
    for (CatalogListing& part : parts) {
        all.add(std::move(part));
    }
    return all;
}

}  // namespace dredge::iceberg::detail
