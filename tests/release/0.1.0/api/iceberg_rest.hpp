#pragma once

#include <dredge/iceberg/rest_catalog.hpp>

#include "iceberg_cleanup.hpp"

namespace pin {

PIN_FIELDS(iceberg::RestOptions, FIELD(url, std::string), FIELD(warehouse, std::string), FIELD(token, std::string),
           FIELD(credential, std::string), FIELD(oauth_url, std::string), FIELD(oauth_scope, std::string),
           FIELD(ca_file, std::string), FIELD(timeout, Duration), FIELD(max_attempts, int));

inline void iceberg_rest() {
    const iceberg::RestCatalog catalog(given<iceberg::RestOptions>());
    catalog_members(catalog);
    returns<S3Options>(catalog.s3_options(text));
    returns<Names>(catalog.list_tables());
    returns<Names>(catalog.list_tables(text));
}

}  // namespace pin
