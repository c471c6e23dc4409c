#pragma once

#include <dredge/fs/stores.hpp>

#include <string_view>

namespace dredge::cli {

/// Those that the command was built with. Only its own source file sees their SDKs.
[[nodiscard]] const Stores& stores();

[[nodiscard]] inline Location open(std::string_view text) { return stores().open(text); }

}  // namespace dredge::cli
