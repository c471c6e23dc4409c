#include <dredge/fs/open.hpp>
#include <dredge/iceberg/rest_catalog.hpp>

#include "iceberg/target.hpp"

namespace dredge::cli {
namespace {

AnyFs storage_for([[maybe_unused]] const iceberg::RestCatalog& catalog, [[maybe_unused]] const std::string& name,
                  const std::string& root) {
    const std::string_view scheme = detail::scheme_of(root);
    if (scheme.empty()) {
        return AnyFs(PosixFs{});
    }
#ifdef DREDGE_WITH_S3
    if (scheme == "s3") {
        return AnyFs(S3Fs(catalog.s3_options(name)));
    }
#endif
    throw Error(ErrorKind::unsupported, root, "this build cannot reach the store where the table lies");
}

RestConnection connect_over_http(const iceberg::RestOptions& options) {
    const iceberg::RestCatalog catalog(options);
    const auto open = [catalog](const std::string& name) {
        iceberg::Table table = catalog.load(name);
        AnyFs fs = storage_for(catalog, name, table.root());
        return IcebergTarget{std::move(fs), AnyCatalog(catalog), name, std::move(table)};
    };
    return {open, [catalog](const std::string& in_namespace) { return catalog.list_tables(in_namespace); }};
}

// It adds no command of its own, only the meaning of --catalog.
const CommandSet rest_catalog_support{"iceberg", [](Command&) { connect_to_rest_catalog = connect_over_http; }};

}  // namespace
}  // namespace dredge::cli
