#pragma once

#include <dredge/tier/tier.hpp>

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace dredge::tier {

/// A volume that has a folder on a tier.
struct FoundVolume {
    std::string id;
    /// The time that its record shows, if a mark says so.
    std::optional<Time> as_of{};
    /// Where the volume and its sites were. Empty if it has no record that can be read.
    std::string folder{};
    std::vector<std::string> locations{};
    Scheme scheme{};
    std::uint64_t object_bytes = 0;
};

struct RecoveryOptions {
    /// The id of the volume. It may be empty if the tier holds only one.
    std::string volume{};
    /// Writes nothing to the tier, so the old volume keeps it. The new one can only be read.
    bool read_only = false;
    std::stop_token stop{};
};

/// Files are spelt "name" or "name@snapshot".
struct RecoveryReport {
    bool applied = false;
    bool read_only = false;
    std::string volume{};
    /// The volume comes back as it was at this time.
    Time as_of{};
    /// The current files that come back, and their size.
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    std::uint64_t snapshots = 0;
    /// Some or all of their data was only in the volume's folder, so they are left out.
    std::vector<std::string> not_offloaded{};
    /// New snapshots with what the tier has of those files: "earlier" has versions that they replaced, and
    /// "incomplete" has their offloaded parts, with zeros for the rest.
    std::vector<std::string> rescue_snapshots{};
    /// They come back, but an object that they need is missing.
    std::vector<std::string> lost_files{};
    std::vector<std::string> missing_locations{};
    /// Objects that the record does not name, as a killed job leaves them. The next compaction deletes them.
    std::uint64_t unrecorded_objects = 0;
    /// If the record is damaged, why it could not be read past `as_of`.
    std::string damage{};
    /// All those on the tier.
    std::vector<FoundVolume> volumes{};

    /// Whether everything that the tier was given comes back.
    [[nodiscard]] bool ok() const { return lost_files.empty() && damage.empty(); }
};

}  // namespace dredge::tier
