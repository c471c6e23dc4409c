#include <dredge/fs/open.hpp>

#include "storage.hpp"

namespace dredge::cli {

Location open(std::string_view text) { return open_location(text); }

}  // namespace dredge::cli
