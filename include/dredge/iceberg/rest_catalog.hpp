#pragma once

#include <dredge/fs/s3_options.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/rest_options.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg {

namespace detail {
class RestClient;
}

/// A client of Iceberg's REST catalog protocol.
///
/// A table's name is "namespace.table", with any number of levels; put a part that holds a dot in
/// backticks. A table's `root` is its recorded location, in its canonical spelling.
class RestCatalog {
public:
    /// Authenticates, and fetches the server's configuration. Throws `io` or `invalid_argument`.
    explicit RestCatalog(const RestOptions& options);

    [[nodiscard]] Table load(std::string_view name) const;
    void commit(std::string_view name, const Table& base, const Expiry& expiry) const;
    [[nodiscard]] CommitResult update(std::string_view name, const Table& base, const Commit& commit) const;

    /// The names of all tables in a namespace and below it, in order. With none, those of the whole catalog.
    /// Throws if one of those namespaces is forbidden.
    [[nodiscard]] std::vector<std::string> list_tables(std::string_view in_namespace = {}) const;

    [[nodiscard]] CatalogListing list_contents(std::size_t threads = 0) const;

    /// In one request. Its file system is a `VendedFs`, which renews its credentials for as long as it is used.
    [[nodiscard]] ReachedTable reach(std::string_view name, const Stores& stores) const;

    /// The settings and vended credentials for the table's folder as they are now, for `Stores::storage_of`.
    [[nodiscard]] Properties storage_properties(std::string_view name) const;
    /// The same, as the options of one store.
    [[nodiscard]] S3Options s3_options(std::string_view name) const {
        return s3_options_from(storage_properties(name));
    }

private:
    std::shared_ptr<const detail::RestClient> client_;
};

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/rest_catalog.hpp>
#endif
