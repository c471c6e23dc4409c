#pragma once

#include <dredge/fs/location.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace dredge::cli {

/// `dredge::open_location`, compiled once so that the commands need not include the AWS SDK.
Location open(std::string_view text);

/// Each location with its links resolved, and also as it was typed, since metadata may record either.
std::vector<std::string> spellings_of(const std::vector<std::string>& locations);

/// `dredge::require_outside_tables`, for a file that an output is about to replace.
void require_replaceable(const Location& output);

}  // namespace dredge::cli
