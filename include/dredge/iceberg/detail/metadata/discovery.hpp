#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/common.hpp>

#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

// Deciding from names and the version hint which metadata file is the current one.
namespace dredge::iceberg::detail {

inline constexpr std::string_view hint_name = "version-hint.text";

/// "v3" for "v3.metadata.json", "v3.gz.metadata.json" or "v3.metadata.json.gz".
constexpr std::string_view metadata_stem(std::string_view name) {
    take_suffix(name, ".gz");
    take_suffix(name, ".metadata.json");
    take_suffix(name, ".gz");
    return name;
}

/// The N of a path table's "vN".
inline std::optional<std::uint64_t> path_version(std::string_view name) {
    std::string_view stem = metadata_stem(name);
    return take_prefix(stem, "v") ? parse_integer<std::uint64_t>(stem) : std::nullopt;
}

/// Its first part may be all digits.
constexpr bool is_bare_uuid(std::string_view stem) {
    return stem.size() == 36 && stem[8] == '-' && stem[13] == '-' && stem[18] == '-';
}

/// The N of a catalog's "NNNNN-uuid", or of "vN-uuid".
inline std::optional<std::uint64_t> catalog_serial(std::string_view name) {
    if (is_bare_uuid(metadata_stem(name))) {
        return std::nullopt;
    }
    take_prefix(name, "v");
    const std::string_view digits = take_while(name, is_digit);
    return name.starts_with('-') ? parse_integer<std::uint64_t>(digits) : std::nullopt;
}

/// The metadata files of one folder.
struct MetadataNames {
    using Numbered = std::map<std::uint64_t, std::vector<std::string>>;

    Numbered versions{};
    Numbered serials{};
    std::vector<std::string> others{};
    /// The stem or the number in the version hint; empty if there is none.
    std::string hint{};
    std::map<std::string, Time> modified{};
};

inline MetadataNames list_metadata_names(const AnyFs& fs, std::string_view folder) {
    MetadataNames names;
    bool has_hint = false;
    fs.list(folder, "", [&](FileInfo&& entry) {
        has_hint = has_hint || entry.name == hint_name;
        if (entry.kind == FileKind::folder || !is_iceberg_metadata_name(entry.name) || entry.name.starts_with('.')) {
            return true;
        }
        names.modified.emplace(entry.name, entry.modified);
        if (const auto version = path_version(entry.name)) {
            names.versions[*version].push_back(std::move(entry.name));
        } else if (const auto serial = catalog_serial(entry.name)) {
            names.serials[*serial].push_back(std::move(entry.name));
        } else {
            names.others.push_back(std::move(entry.name));
        }
        return true;
    });
    try {
        const std::string text = has_hint ? fs.read(join_path(folder, hint_name), {.length = 1024}) : "";
        names.hint = metadata_stem(base_name(trim(text)));
    } catch (const Error& error) {
        // Writers delete the hint before they replace it.
        if (error.kind() != ErrorKind::not_found) {
            throw;
        }
    }
    return names;
}

/// The files that could be the current one, going by their names.
struct Candidates {
    std::vector<std::string> names{};
    /// Why the choice is a guess; empty if it is not.
    std::string doubt{};
    /// The versions passed on the way up from the hint.
    std::vector<std::string> hint_trail{};
    /// Where names prove nothing, the other files, the likeliest first.
    std::vector<std::string> rivals{};
};

/// Like every path-table writer, it goes up from the hint until a number is missing.
inline Candidates newest_version(const MetadataNames& names) {
    const auto hinted =
        names.hint.starts_with('v') ? path_version(names.hint) : parse_integer<std::uint64_t>(names.hint);
    const auto& [highest, highest_names] = *names.versions.rbegin();
    std::uint64_t version = hinted && names.versions.contains(*hinted) ? *hinted : highest;
    Candidates found;
    for (; version != highest && names.versions.contains(version + 1); ++version) {
        std::ranges::copy(names.versions.at(version), std::back_inserter(found.hint_trail));
    }
    found.names = names.versions.at(version);
    if (version != highest) {
        found.doubt = "the version hint leads to " + found.names[0] + ", but " + highest_names[0] +
                      " exists after a gap; correct the hint or remove the stray file";
    } else if (found.names.size() > 1) {
        found.doubt = "both " + found.names[0] + " and " + found.names[1] + " exist; remove the one that is not wanted";
    }
    return found;
}

/// Hadoop's writers make "<uuid>.metadata.json" on their way to a version, so that says nothing beside versions.
inline Candidates current_candidates(const MetadataNames& names) {
    Candidates found = names.versions.empty() ? Candidates{} : newest_version(names);
    if (names.serials.empty() && (!names.versions.empty() || names.others.empty())) {
        return found;
    }
    found.doubt =
        "the names of its metadata files show that a catalog owns the table, and only the catalog knows which is "
        "current; name the table as NAMESPACE.TABLE with option `catalog`";
    std::vector<std::string> others = names.others;
    std::ranges::stable_sort(others, std::greater(), [&](const std::string& name) { return names.modified.at(name); });
    // The hint settles which of several with the highest number was committed.
    const std::vector<std::string>& highest = names.serials.empty() ? others : names.serials.rbegin()->second;
    const auto hinted = std::ranges::find(highest, names.hint, metadata_stem);
    found.names.push_back(hinted != highest.end() ? *hinted : highest.front());
    for (const auto& [serial, equals] : names.serials | std::views::reverse) {
        if (&equals != &highest || hinted == highest.end()) {
            found.rivals.insert(found.rivals.end(), equals.begin(), equals.end());
        }
    }
    if (!names.serials.empty() || hinted == highest.end()) {
        found.rivals.insert(found.rivals.end(), others.begin(), others.end());
    }
    std::erase(found.rivals, found.names.back());
    return found;
}

}  // namespace dredge::iceberg::detail
