#include "lake/connect.hpp"

namespace dredge::cli {

iceberg::AnyCatalog connect_to_rest_catalog(const iceberg::RestOptions& /*options*/) {
    throw Error(ErrorKind::unsupported, "", "this build has no REST catalog; build it with cpp-httplib and OpenSSL");
}

}  // namespace dredge::cli
