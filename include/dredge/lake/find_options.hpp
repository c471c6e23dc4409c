#pragma once

#include <dredge/lake/table.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace dredge::lake {

/// The patterns are shell globs, in which "*" also matches "/". One applies to a table if it matches
/// its name or last part, or a folder on the way to it from the root. An absolute one matches whole paths.
struct FindOptions {
    std::vector<std::string> include{};
    std::vector<std::string> exclude{};
    std::size_t threads = 0;
    /// More places, besides the root, in which a table's data under `write.data.path` may be deleted.
    std::vector<std::string> data_locations{};
};

/// An Iceberg catalog's tables, and how to reach each.
struct CatalogSource {
    std::vector<std::string> names;
    std::function<Access(const std::string& name)> open;
    /// As in `iceberg::CatalogListing`. The locations must be canonical.
    std::vector<iceberg::OtherTable> others{};
    std::vector<Failure> forbidden{};
    /// Reaches those of the `others` that lie in a data location.
    std::function<AnyFs(const std::string& path)> storage_of{};
};

}  // namespace dredge::lake
