#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace dredge {

/// How many files fall in each band of sizes.
struct SizeSpread {
    struct Band {
        std::string_view label;
        std::uint64_t from_bytes = 0;
        std::uint64_t files = 0;
        std::uint64_t bytes = 0;
    };

    std::array<Band, 6> bands{{
        {"under 128 KiB", 0},
        {"128 KiB to 1 MiB", 128U << 10U},
        {"1 to 8 MiB", 1U << 20U},
        {"8 to 64 MiB", 8U << 20U},
        {"64 to 512 MiB", 64U << 20U},
        {"512 MiB and over", 512U << 20U},
    }};

    void add(std::uint64_t bytes) {
        Band& band = *(std::ranges::upper_bound(bands, bytes, {}, &Band::from_bytes) - 1);
        ++band.files;
        band.bytes += bytes;
    }

    /// The files under 8 MiB, which cost a query more to open than to read.
    [[nodiscard]] std::uint64_t small_files() const { return bands[0].files + bands[1].files + bands[2].files; }
};

}  // namespace dredge
