#pragma once

#include <dredge/core/file_system.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// The kinds of folder that own everything below them. A cleaner leaves another's root alone.
/// Paimon and Lance tables are only recognised, never read.
enum class RootKind { delta, iceberg, hudi, volume, tier, property_store, paimon, lance };

[[nodiscard]] constexpr std::string_view to_string(RootKind kind) {
    switch (kind) {
        case RootKind::delta: return "delta";
        case RootKind::iceberg: return "iceberg";
        case RootKind::hudi: return "hudi";
        case RootKind::volume: return "volume";
        case RootKind::tier: return "tier";
        case RootKind::property_store: return "property_store";
        case RootKind::paimon: return "paimon";
        case RootKind::lance: return "lance";
    }
    return "unknown";
}

namespace detail {

inline constexpr std::string_view delta_mark = "_delta_log";
inline constexpr std::string_view iceberg_mark = "metadata";
inline constexpr std::string_view hudi_mark = ".hoodie";
inline constexpr std::string_view trash_folder = "_dredge_trash";
inline constexpr std::string_view receipts_folder = "_dredge_history";
inline constexpr std::string_view volume_mark = "dredge-volume";
inline constexpr std::string_view tier_mark = "dredge-tier";
inline constexpr std::string_view property_store_mark = "dredge-properties";

constexpr bool is_iceberg_metadata_name(std::string_view name) {
    return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

constexpr bool is_paimon_schema_name(std::string_view name) {
    return take_prefix(name, "schema-") && !name.empty() && std::ranges::all_of(name, is_digit);
}

constexpr bool is_lance_manifest_name(std::string_view name) { return name.ends_with(".manifest"); }

/// The child by which a root is known.
struct RootMark {
    RootKind kind;
    std::string_view name;
    bool is_folder = false;
    /// If the name is too common to prove anything, the folder must hold a name that this accepts.
    bool (*is_proof)(std::string_view name) = nullptr;
    /// A folder that must lie beside it.
    std::string_view beside{};
};

inline constexpr std::array root_marks{
    RootMark{.kind = RootKind::delta, .name = delta_mark, .is_folder = true},
    RootMark{.kind = RootKind::iceberg, .name = iceberg_mark, .is_folder = true, .is_proof = is_iceberg_metadata_name},
    RootMark{.kind = RootKind::hudi, .name = hudi_mark, .is_folder = true},
    RootMark{.kind = RootKind::volume, .name = volume_mark},
    RootMark{.kind = RootKind::tier, .name = tier_mark},
    RootMark{.kind = RootKind::property_store, .name = property_store_mark},
    RootMark{.kind = RootKind::paimon,
             .name = "schema",
             .is_folder = true,
             .is_proof = is_paimon_schema_name,
             .beside = "snapshot"},
    RootMark{.kind = RootKind::lance, .name = "_versions", .is_folder = true, .is_proof = is_lance_manifest_name},
};

/// The mark that `child` may be; null for nearly every child.
inline const RootMark* mark_named_like(const FileInfo& child) {
    const auto* const mark = std::ranges::find(root_marks, child.name, &RootMark::name);
    return mark != root_marks.end() && (!mark->is_folder || child.kind != FileKind::file) ? mark : nullptr;
}

/// Nothing above a store's top: "/", a bucket, or the start of a relative path.
inline std::optional<std::string_view> folder_above(std::string_view path) {
    path = without_final_slashes(path);
    const std::string_view above = parent_path(path);
    const bool is_top = above.empty() || above == path || above.ends_with(":/") || above.ends_with(':');
    return is_top ? std::nullopt : std::optional(above);
}

/// Runs `look`. If the store denies it access, returns that error instead of throwing it.
template <class Look>
std::optional<Error> unless_denied(Look look) {
    try {
        look();
        return std::nullopt;
    } catch (const Error& error) {
        if (!error.is_denied()) {
            throw;
        }
        return error;
    }
}

/// Whether `folder` has a child whose name `accepts`, or any child if that is null.
template <FileSystem Fs>
bool has_child(const Fs& fs, std::string_view folder, bool (*accepts)(std::string_view) = nullptr) {
    bool found = false;
    fs.list(folder, "", [&](FileInfo&& entry) {
        found = accepts == nullptr || accepts(entry.name);
        return !found;
    });
    return found;
}

/// Whether `folder` bears the mark. It does not list `folder`, which may be huge.
template <FileSystem Fs>
bool bears_mark(const Fs& fs, std::string_view folder, const RootMark& mark) {
    const std::string path = join_path(folder, mark.name);
    if (!mark.is_folder) {
        return fs.stat(path).has_value();
    }
    return has_child(fs, path, mark.is_proof) && (mark.beside.empty() || has_child(fs, join_path(folder, mark.beside)));
}

/// The nearest folder above `path` that is a root. Folders that deny access are passed over.
template <FileSystem Fs>
std::optional<std::pair<std::string_view, RootKind>> root_above(const Fs& fs, std::string_view path) {
    for (auto folder = folder_above(path); folder; folder = folder_above(*folder)) {
        for (const RootMark& mark : root_marks) {
            bool is_root = false;
            unless_denied([&] { is_root = bears_mark(fs, *folder, mark); });
            if (is_root) {
                return std::pair(*folder, mark.kind);
            }
        }
    }
    return std::nullopt;
}

/// What `folder` is the root of, judging by its children. More than one answer means it is shared.
template <FileSystem Fs>
std::vector<RootKind> root_kinds(const Fs& fs, std::string_view folder, std::span<const FileInfo> children) {
    std::vector<RootKind> kinds;
    for (const FileInfo& child : children) {
        const RootMark* mark = mark_named_like(child);
        if (mark != nullptr && (mark->is_proof == nullptr || bears_mark(fs, folder, *mark))) {
            kinds.push_back(mark->kind);
        }
    }
    return kinds;
}

}  // namespace detail
}  // namespace dredge
