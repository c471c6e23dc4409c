#include <dredge/fs/open.hpp>

#include "storage.hpp"

namespace dredge::cli {

Stores stores_with(const StorageOptions& options) { return linked_stores(options); }

const Stores& stores() {
    static const Stores linked = stores_with({});
    return linked;
}

}  // namespace dredge::cli
