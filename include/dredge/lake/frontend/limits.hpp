#pragma once

#include <dredge/core/size.hpp>
#include <dredge/core/text.hpp>
#include <dredge/lake/sweep_options.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace dredge::lake {

/// Sets `max_files` from a bare number, and `max_bytes` from a size such as "50GiB". Throws for any other text.
inline void set_max_delete(SweepOptions& options, std::string_view limit) {
    options.max_files = parse_whole_number<std::uint64_t>(limit);
    options.max_bytes = options.max_files ? std::nullopt : std::optional(parse_size(limit));
}

}  // namespace dredge::lake
