#pragma once

#include <dredge/fs/aws_options.hpp>
#include <dredge/fs/detail/object/clients.hpp>
#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/catalogs/pointer_catalog.hpp>
#include <dredge/iceberg/detail/catalogs/address.hpp>

#ifdef DREDGE_WITH_REST
#include <dredge/iceberg/rest_catalog.hpp>
#endif
#ifdef DREDGE_WITH_SQLITE
#include <dredge/iceberg/catalogs/sqlite.hpp>
#endif
#ifdef DREDGE_WITH_POSTGRES
#include <dredge/iceberg/catalogs/postgres.hpp>
#endif
#ifdef DREDGE_WITH_AWS
#include <dredge/iceberg/catalogs/aws_rest.hpp>
#include <dredge/iceberg/catalogs/glue.hpp>
#endif
#ifdef DREDGE_WITH_HIVE
#include <dredge/iceberg/catalogs/hive.hpp>
#endif

#include <string>
#include <utility>

namespace dredge::iceberg {

namespace detail {

inline AwsOptions aws_options_of(const CatalogOptions& options);

}  // namespace detail

/// The catalog at a URL: "https://..." for REST, "sqlite:///FILE", "postgresql://...", "glue://[ACCOUNT]",
/// "thrift://HOST:PORT" or a table bucket's ARN. `stores` reach its tables.
///
/// It knows the catalogs whose components this unit is built with, and so is the unit's own. Another is `unsupported`.
[[nodiscard]] static inline AnyCatalog connect_to_catalog(const CatalogOptions& given, const Stores& stores) {
    using Kind = detail::CatalogAddress::Kind;
    const auto [kind, target] = detail::CatalogAddress::parse(given.connection.url);
    const CatalogOptions options = detail::with_signing_of_host(given, target);
    const RestOptions& shared = options.connection;
    if (shared.timeout <= Duration{}) {
        throw Error(ErrorKind::invalid_argument, "", "option `catalog_timeout` must be more than 0s");
    }
    if (!options.catalog_name.empty() && kind != Kind::sqlite && kind != Kind::postgres) {
        throw Error(ErrorKind::invalid_argument, "", "option `catalog_name` is for a SQL catalog");
    }
    [[maybe_unused]] const auto over = [&](auto pointer) {
        return AnyCatalog(PointerCatalog(std::move(pointer), stores, shared.properties));
    };
    [[maybe_unused]] const AwsOptions aws = detail::aws_options_of(options);
#ifdef DREDGE_WITH_SQLITE
    if (kind == Kind::sqlite) {
        return over(SqlPointer(sqlite_database(target, {shared.timeout, shared.clock}), options.catalog_name));
    }
#endif
#ifdef DREDGE_WITH_POSTGRES
    if (kind == Kind::postgres) {
        return over(SqlPointer(postgres_database(target, {shared.timeout, shared.clock}), options.catalog_name));
    }
#endif
#ifdef DREDGE_WITH_HIVE
    if (kind == Kind::hive) {
        return over(HivePointer(target, {.timeout = shared.timeout, .clock = shared.clock}));
    }
#endif
#ifdef DREDGE_WITH_AWS
    if (kind == Kind::glue) {
        return over(GluePointer(target, aws));
    }
#endif
#if defined(DREDGE_WITH_REST) && defined(DREDGE_WITH_AWS)
    if (kind == Kind::table_bucket) {
        return AnyCatalog(RestCatalog(for_table_bucket(shared, target, aws)));
    }
    if (kind == Kind::rest && !options.signing_name.empty()) {
        return AnyCatalog(RestCatalog(with_sigv4(shared, options.signing_name, aws)));
    }
#endif
#ifdef DREDGE_WITH_REST
    if (kind == Kind::rest && options.signing_name.empty()) {
        return AnyCatalog(RestCatalog(shared));
    }
#endif
    throw Error(ErrorKind::unsupported, without_password(shared.url),
                "this program was built without the component for this kind of catalog");
}

/// The properties may hold keys, under the names that PyIceberg gives them.
inline AwsOptions detail::aws_options_of(const CatalogOptions& options) {
    const RestOptions& given = options.connection;
    AwsOptions aws{.ca_bundle = given.ca_file, .timeout = given.timeout, .clock = given.clock};
    for (const std::string client : {"client.", "glue."}) {
        take_property(given.properties, client + "region", aws.region);
        take_property(given.properties, client + "access-key-id", aws.access_key_id);
        take_property(given.properties, client + "secret-access-key", aws.secret_access_key);
        take_property(given.properties, client + "session-token", aws.session_token);
    }
    take_property(given.properties, "glue.endpoint", aws.endpoint);
    aws.region = options.signing_region.empty() ? aws.region : options.signing_region;
    return aws;
}

}  // namespace dredge::iceberg
