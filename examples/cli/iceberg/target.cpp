#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/path_catalog.hpp>

#include "command.hpp"
#include "storage.hpp"
#include "target.hpp"

namespace dredge::cli {
namespace {

/// Opening a path resolves links, which would make a table that was written through one look moved.
std::optional<std::string> recorded_spelling(const iceberg::Table& table) {
    const detail::Uri recorded = detail::parse_uri(table.metadata().location);
    if (!table.is_moved() || !recorded.scheme.empty()) {
        return std::nullopt;
    }
    try {
        return open(recorded.path).path == table.root() ? std::optional{recorded.path} : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

void CatalogFlags::add_to(Command& command) {
    command
        .option("--catalog", url,
                "The URL of a REST catalog. DREDGE_CATALOG_TOKEN gives a bearer token, or DREDGE_CATALOG_CREDENTIAL "
                "an OAuth2 CLIENT_ID:SECRET")
        .option("--warehouse", warehouse, "The warehouse to ask the catalog for")
        .option("--oauth-url", oauth_url, "Where to get OAuth2 tokens; the default is the catalog itself")
        .option("--oauth-scope", oauth_scope, "The OAuth2 scope; the default is 'catalog'")
        .option("--ca-file", ca_file, "Certificates to trust for the catalog, in place of the system's");
}

RestConnection CatalogFlags::connect() const {
    if (connect_to_rest_catalog == nullptr) {
        throw Error(ErrorKind::unsupported, "",
                    "this build has no REST catalog; build it with cpp-httplib and OpenSSL");
    }
    return connect_to_rest_catalog({.url = url.value_or(""),
                                    .warehouse = warehouse.value_or(""),
                                    .token = environment_variable("DREDGE_CATALOG_TOKEN"),
                                    .credential = environment_variable("DREDGE_CATALOG_CREDENTIAL"),
                                    .oauth_url = oauth_url.value_or(""),
                                    .oauth_scope = oauth_scope.value_or("catalog"),
                                    .ca_file = ca_file.value_or("")});
}

IcebergTarget open_iceberg(const std::string& table, const CatalogFlags& flags) {
    if (flags.url) {
        return flags.connect().open(table);
    }
    if (flags.warehouse || flags.oauth_url || flags.oauth_scope || flags.ca_file) {
        throw Error(ErrorKind::invalid_argument, "",
                    "--warehouse, --oauth-url, --oauth-scope and --ca-file need --catalog");
    }
    const Location location = open(table);
    const AnyCatalog catalog{iceberg::PathCatalog(location.fs)};
    IcebergTarget target{location.fs, catalog, location.path, catalog.load(location.path)};
    if (const auto root = recorded_spelling(target.table); root && target.name.starts_with(target.table.root())) {
        target.name = *root + target.name.substr(target.table.root().size());
        target.table = catalog.load(target.name);
    }
    return target;
}

}  // namespace dredge::cli
