#include <dredge/fs/open.hpp>

#include "storage.hpp"

namespace dredge::cli {

const Stores& stores() {
    static const Stores linked = linked_stores();
    return linked;
}

}  // namespace dredge::cli
