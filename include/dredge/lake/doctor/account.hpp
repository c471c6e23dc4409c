#pragma once

#include <dredge/core/plan.hpp>

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// Each stored file is in exactly one. A checksum of Hadoop's is in that of its file.
enum class BytePart : std::uint8_t {
    live,         ///< The data of the latest version.
    metadata,     ///< What stays of a log, of metadata or of a timeline, and the receipts of sweeps.
    history,      ///< Data that only earlier versions need, and that the retention keeps.
    reclaimable,  ///< What a sweep would delete now.
    held,         ///< Something else keeps it.
    trash,
    leftovers,  ///< What crashed writers have staged.
    outside,    ///< In no table.
    left_out,   ///< In a table that a pattern has left out.
};

inline constexpr std::array all_byte_parts{BytePart::live,        BytePart::metadata, BytePart::history,
                                           BytePart::reclaimable, BytePart::held,     BytePart::trash,
                                           BytePart::leftovers,   BytePart::outside,  BytePart::left_out};

[[nodiscard]] constexpr std::string_view to_string(BytePart part) {
    switch (part) {
        case BytePart::live: return "live";
        case BytePart::metadata: return "metadata";
        case BytePart::history: return "history";
        case BytePart::reclaimable: return "reclaimable";
        case BytePart::held: return "held";
        case BytePart::trash: return "trash";
        case BytePart::leftovers: return "leftover";
        case BytePart::outside: return "outside";
        case BytePart::left_out: return "left_out";
    }
    return "unknown";
}

/// For people.
[[nodiscard]] constexpr std::string_view label_of(BytePart part) {
    switch (part) {
        case BytePart::reclaimable: return "reclaimable now";
        case BytePart::leftovers: return "leftovers";
        case BytePart::outside: return "outside any table";
        case BytePart::left_out: return "in tables left out";
        default: return to_string(part);
    }
}

/// Where the bytes of a folder are. The parts add up to a listing of it. Links count for nothing.
struct ByteAccount {
    std::array<std::uint64_t, all_byte_parts.size()> bytes{};
    std::vector<Held> held{};  ///< What keeps the part `held`, the largest first.

    [[nodiscard]] std::uint64_t& of(BytePart part) { return bytes.at(static_cast<std::size_t>(part)); }
    [[nodiscard]] std::uint64_t of(BytePart part) const { return bytes.at(static_cast<std::size_t>(part)); }
    [[nodiscard]] std::uint64_t total() const { return std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0}); }
};

}  // namespace dredge::lake
