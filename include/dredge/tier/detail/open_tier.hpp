#pragma once

#include <dredge/tier/detail/record/recovery.hpp>
#include <dredge/tier/volume_layout.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

inline std::vector<Site<AnyFs>> open_sites(const std::vector<std::string>& locations, const Opener& open) {
    std::vector<Site<AnyFs>> sites;
    for (const std::string& text : locations) {
        Location location = open(text);
        sites.push_back({std::move(location.fs), std::move(location.path)});
    }
    return sites;
}

inline AnyTier open_tier(const VolumeLayout& layout, const Opener& open) {
    std::vector<Site<AnyFs>> sites = open_sites(layout.locations, open);
    if (layout.scheme) {
        return AnyTier(WarmTier(std::move(sites), *layout.scheme));
    }
    if (sites.size() != 1) {
        reject("a cold tier has one location");
    }
    return AnyTier(ColdTier(sites[0].fs, sites[0].path));
}

/// A shard's checksums pass only at its own place. Nothing if none of the site's first few objects tells.
inline std::optional<std::size_t> place_by_shards(const Site<AnyFs>& site, const FoundVolume& volume) {
    std::optional<std::size_t> found;
    int tries = 8;
    site.fs.list(join_path(site.path, volume.id), "", [&](FileInfo&& file) {
        if (!PackNamer::token_of(file.name) || file.bytes <= Stripe::checksum_bytes) {
            return true;
        }
        const std::string path = join_path(volume.id, file.name);
        const std::string frame = site.fs.read(join_path(site.path, path), {.length = Stripe::frame_bytes});
        for (std::size_t place = 0; place < volume.locations.size(); ++place) {
            found = Stripe(volume.scheme, path, 0).is_intact(frame, place, 0) ? place : found;
        }
        return !found && --tries > 0;
    });
    return found;
}

/// Gives each site the place that its mark or its shards show, or else the one that its path had, or else the first
/// that is free. A place that is left over stays empty.
template <class Sites>
std::vector<std::string> place_sites(const Sites& sites, const Survey<Sites>& survey, const FoundVolume& volume) {
    std::vector<std::string> placed(volume.locations.size());
    std::vector<std::string> unmarked;
    for (std::size_t i = 0; i < sites.size(); ++i) {
        std::optional<std::size_t> place = survey.mark(i).value_or(Mark{}).site;
        if (!place && survey.is_present(i) && volume.scheme.parity != 0) {
            place = place_by_shards(sites[i], volume);
        }
        if (!place || *place >= placed.size()) {
            unmarked.push_back(sites[i].path);
        } else if (const std::string rival = std::exchange(placed[*place], sites[i].path); !rival.empty()) {
            throw Error(ErrorKind::invalid_argument, sites[i].path,
                        "this holds the same shards as " + rival + "; give one of the two");
        }
    }
    for (std::size_t place = 0; place < placed.size(); ++place) {
        if (placed[place].empty() && std::erase(unmarked, volume.locations[place]) != 0) {
            placed[place] = volume.locations[place];
        }
    }
    for (const std::string& path : unmarked) {
        *std::ranges::find(placed, "") = path;
    }
    return placed;
}

/// The tier of a lost volume, from some or all of its locations in any order.
inline AnyTier open_tier_to_recover(const std::vector<std::string>& locations, std::string_view id,
                                    const Opener& open) {
    const std::vector<Site<AnyFs>> sites = open_sites(locations, open);
    require_distinct(sites);
    const FoundVolume volume = choose_volume(list_volumes(sites), id, sites.front().path);
    const Survey survey(sites, volume.id);
    require_record(survey, volume, sites.front().path);
    const std::string count = dredge::detail::counted(volume.locations.size(), "location");
    if (sites.size() > volume.locations.size()) {
        reject("the volume's tier has only " + count);
    }
    VolumeLayout layout{.locations = place_sites(sites, survey, volume)};
    if (sites.size() < volume.locations.size()) {
        // Beside a copy of the tier, the old paths would lead to the original.
        for (std::size_t place = 0; place < layout.locations.size(); ++place) {
            if (!layout.locations[place].empty() && layout.locations[place] != volume.locations[place]) {
                reject("the tier has moved, so give all " + count + ", with a new empty one for each that is lost");
            }
        }
        layout.locations = volume.locations;
    }
    if (volume.scheme.parity != 0) {
        layout.scheme = volume.scheme;
    }
    return open_tier(layout, open);
}

}  // namespace dredge::tier::detail
