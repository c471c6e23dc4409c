#pragma once

#include <dredge/fs/location.hpp>
#include <dredge/tier/any_tier.hpp>
#include <dredge/tier/volume.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::tier {

/// Turns a path or URL into a location whose `path` it can open again. `dredge::open_location` is one.
using Opener = std::function<Location(std::string_view)>;

struct VolumeLayout {
    /// One for a cold tier, or one for each shard of a warm tier.
    std::vector<std::string> locations;
    /// Set for a warm tier.
    std::optional<Scheme> scheme{};
    std::uint64_t object_bytes = default_object_bytes;
};

/// Reads "4+2". Throws `invalid_argument`.
[[nodiscard]] inline Scheme parse_scheme(std::string_view text) {
    const auto parts = dredge::detail::split(text, '+');
    const auto data = dredge::detail::parse_integer<std::size_t>(parts.front());
    const auto parity = dredge::detail::parse_integer<std::size_t>(parts.back());
    if (parts.size() != 2 || !data || !parity) {
        throw Error(ErrorKind::invalid_argument, "",
                    dredge::detail::in_quotes(text) + " is not a scheme; write it like 4+2");
    }
    return {*data, *parity};
}

}  // namespace dredge::tier
