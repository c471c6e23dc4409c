#pragma once

#include <dredge/lake/tables.hpp>

#include "command.hpp"
#include "console.hpp"
#include "iceberg/target.hpp"

namespace dredge::cli {

/// Which tables a lake command works on.
struct Scope {
    std::vector<std::string> roots;  ///< None, or one.
    std::vector<std::string> include;
    std::vector<std::string> exclude;
    std::optional<std::string> in_namespace;
    CatalogFlags catalog;
    std::vector<std::string> data_locations;

    void add_to(Command& command);
    /// A folder that cannot be searched is reported, and makes the exit status 1.
    [[nodiscard]] lake::Lake find(Console& console) const;
    /// The root or the catalog, as a heading.
    [[nodiscard]] std::string title() const;
};

/// Reaches a table by its name in the catalog.
[[nodiscard]] std::function<lake::Access(const std::string&)> catalog_opener(const RestConnection& connection);

}  // namespace dredge::cli
