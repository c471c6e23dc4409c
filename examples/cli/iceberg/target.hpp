#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/rest_options.hpp>

#include "command.hpp"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Finding the Iceberg table that a command line names.
namespace dredge::cli {

using iceberg::AnyCatalog;

struct IcebergTarget {
    AnyFs fs;
    AnyCatalog catalog;
    std::string name;      ///< What `catalog` calls the table.
    iceberg::Table table;  ///< Its state when it was opened.
};

/// A REST catalog, behind functions so that only one source file includes the HTTP library.
struct RestConnection {
    std::function<IcebergTarget(const std::string& name)> open;
    std::function<std::vector<std::string>(const std::string& in_namespace)> list_tables;
};

/// Set when the program is built with the REST catalog.
inline RestConnection (*connect_to_rest_catalog)(const iceberg::RestOptions&) = nullptr;

/// --catalog and the flags that go with it. Secrets come from the environment, never from a flag.
struct CatalogFlags {
    std::optional<std::string> url;
    std::optional<std::string> warehouse;
    std::optional<std::string> oauth_url;
    std::optional<std::string> oauth_scope;
    std::optional<std::string> ca_file;

    void add_to(Command& command);
    /// Needs `url`.
    [[nodiscard]] RestConnection connect() const;
};

/// A table's folder, a metadata file, or a name in the catalog of `flags`.
[[nodiscard]] IcebergTarget open_iceberg(const std::string& table, const CatalogFlags& flags = {});

}  // namespace dredge::cli
