#pragma once

#include <string_view>

namespace dredge {

/// The release of Dredge. Both builds read it from this line.
inline constexpr std::string_view library_version = "0.2.0";

}  // namespace dredge
