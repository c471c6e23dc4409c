#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/policy/types.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake::detail {

/// An option whose own name would mean different things to different jobs.
struct RenamedOption {
    std::string_view key;
    std::string_view job;
    std::string_view option;
    std::string_view in_plans{};  ///< The name of its setting there, if it has one.
};

inline constexpr std::array renamed_options{
    RenamedOption{"retention", "vacuum", "retention", "retention"},
    RenamedOption{"retention", "expire", "older_than", "max snapshot age"},
    RenamedOption{"keep_last", "expire", "keep_last", "min snapshots to keep"},
    RenamedOption{"log_retention", "cleanup", "retention", "retention"},
    RenamedOption{"orphan_age", "orphans", "older_than", "older than"},
    RenamedOption{"trash_retention", "empty-trash", "older_than", "older than"},
    RenamedOption{"leftover_age", "leftovers", "older_than", "older than"},
    RenamedOption{"manifest_target_size", "compact-manifests", "target_size"},
    RenamedOption{"min_manifests", "compact-manifests", "min_files"},
};

/// The keys that have a minimum age, which `force` lifts.
inline constexpr std::array<std::string_view, 4> forceable_keys{"retention", "log_retention", "orphan_age",
                                                                "leftover_age"};

/// A rule has at most one of each set, and with it replaces the others of earlier rules.
inline constexpr std::array<std::array<std::string_view, 3>, 2> rival_keys{{
    {"keep_commits", "keep_versions", "keep_for"},
    {"sort_by", "zorder_by", ""},
}};

inline bool are_rivals(std::string_view key, std::string_view other) {
    return key != other && std::ranges::any_of(rival_keys, [&](const auto& set) {
               return std::ranges::count(set, key) != 0 && std::ranges::count(set, other) != 0;
           });
}

/// A job's option, and its key.
struct KeyedOption {
    std::string key;
    std::string option;
    std::string in_plans;
};

/// Leaves out `force`, which is by key, and what only binds a saved plan to its files.
inline std::vector<KeyedOption> keyed_options(const AnyJob& job) {
    std::vector<KeyedOption> keyed;
    const JsonValue options = job.options();
    for (const auto& item : options.items()) {
        const std::string& option = item.key();
        const auto* const renamed = std::ranges::find_if(renamed_options, [&](const RenamedOption& each) {
            return each.job == job.name() && each.option == option;
        });
        if (renamed != renamed_options.end()) {
            keyed.push_back({std::string(renamed->key), option, std::string(renamed->in_plans)});
        } else if (option != "force" && option != "only_files" && option != "only_groups") {
            keyed.push_back({option, option, option});
        }
    }
    return keyed;
}

inline void add_once(std::vector<std::string>& words, std::string_view word) {
    if (std::ranges::count(words, word) == 0) {
        words.emplace_back(word);
    }
}

inline std::vector<std::string> names_of(std::span<const AnyJob> jobs) {
    std::vector<std::string> names;
    for (const AnyJob& job : jobs) {
        add_once(names, job.name());
    }
    return names;
}

inline bool is_size_key(std::string_view key) {
    return key.ends_with("target_size") || key == "memory" || key == "max_rewrite";
}

}  // namespace dredge::lake::detail
