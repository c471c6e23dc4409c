#pragma once

#include <dredge/core/file_system.hpp>

#include <span>
#include <string_view>
#include <vector>

namespace dredge {

/// The kinds of folder that own everything below them. A cleaner leaves another's root alone.
enum class RootKind { delta, iceberg, hudi, volume, tier, property_store };

[[nodiscard]] constexpr std::string_view to_string(RootKind kind) {
    switch (kind) {
        case RootKind::delta: return "delta";
        case RootKind::iceberg: return "iceberg";
        case RootKind::hudi: return "hudi";
        case RootKind::volume: return "volume";
        case RootKind::tier: return "tier";
        case RootKind::property_store: return "property_store";
    }
    return "unknown";
}

namespace detail {

inline constexpr std::string_view delta_mark = "_delta_log";
inline constexpr std::string_view iceberg_mark = "metadata";
inline constexpr std::string_view hudi_mark = ".hoodie";
inline constexpr std::string_view volume_mark = "dredge-volume";
inline constexpr std::string_view tier_mark = "dredge-tier";
inline constexpr std::string_view property_store_mark = "dredge-properties";

constexpr bool is_iceberg_metadata_name(std::string_view name) {
    return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

/// What `folder` is the root of, judging by its children. More than one answer means it is shared.
template <FileSystem Fs>
std::vector<RootKind> root_kinds(const Fs& fs, std::string_view folder, std::span<const FileInfo> children) {
    std::vector<RootKind> kinds;
    for (const FileInfo& child : children) {
        const bool may_be_folder = child.kind != FileKind::file;
        if (child.name == delta_mark && may_be_folder) {
            kinds.push_back(RootKind::delta);
        } else if (child.name == hudi_mark && may_be_folder) {
            kinds.push_back(RootKind::hudi);
        } else if (child.name == volume_mark) {
            kinds.push_back(RootKind::volume);
        } else if (child.name == tier_mark) {
            kinds.push_back(RootKind::tier);
        } else if (child.name == property_store_mark) {
            kinds.push_back(RootKind::property_store);
        } else if (child.name == iceberg_mark && may_be_folder) {
            // "metadata" is too common a name to prove anything by itself.
            fs.list(join_path(folder, child.name), "", [&](FileInfo&& entry) {
                const bool found = is_iceberg_metadata_name(entry.name);
                if (found) {
                    kinds.push_back(RootKind::iceberg);
                }
                return !found;
            });
        }
    }
    return kinds;
}

}  // namespace detail
}  // namespace dredge
