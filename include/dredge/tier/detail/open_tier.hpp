#pragma once

#include <dredge/tier/volume_layout.hpp>

#include <string>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

inline AnyTier open_tier(const VolumeLayout& layout, const Opener& open) {
    std::vector<Site<AnyFs>> sites;
    for (const std::string& text : layout.locations) {
        Location location = open(text);
        sites.push_back({std::move(location.fs), std::move(location.path)});
    }
    if (layout.scheme) {
        return AnyTier(WarmTier(std::move(sites), *layout.scheme));
    }
    if (sites.size() != 1) {
        reject("a cold tier has one location");
    }
    return AnyTier(ColdTier(sites[0].fs, sites[0].path));
}

}  // namespace dredge::tier::detail
