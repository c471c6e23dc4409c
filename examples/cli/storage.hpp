#pragma once

#include <dredge/fs/location.hpp>

#include <string_view>

namespace dredge::cli {

/// `dredge::open_location`, compiled once so that the commands need not include the AWS SDK.
Location open(std::string_view text);

}  // namespace dredge::cli
