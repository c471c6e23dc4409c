#pragma once

#include <dredge/lake/detail/policy/table_policy.hpp>
#include <dredge/table/detail/properties.hpp>

#include <array>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// What stands in a sweep where a policy says nothing.
struct Fallback {
    std::string_view key;
    std::string_view usual;
    std::optional<RootKind> format{};
    std::string_view property{};
};

inline constexpr std::array fallbacks{
    Fallback{"target_size", "256.0 MiB", RootKind::delta, "delta.targetFileSize"},
    Fallback{"target_size", "512.0 MiB", RootKind::iceberg, "write.target-file-size-bytes"},
    Fallback{"manifest_target_size", "8.0 MiB", RootKind::iceberg, "commit.manifest.target-size-bytes"},
    Fallback{"keep_last", "1", RootKind::iceberg, "history.expire.min-snapshots-to-keep"},
    Fallback{"min_files", "5"},
    Fallback{"min_manifests", "5"},
    Fallback{"orphan_age", "3 days"},
    Fallback{"leftover_age", "7 days"},
    Fallback{"trash_retention", "7 days"},
};

inline std::optional<Setting> setting_without_policy(const std::string& key, const OpenTable& table) {
    if (key == "retention" || key == "log_retention") {
        const OwnRetention own = TablePolicy::own_retention(key, table);
        return Setting{key, format_duration(own.length), own.origin};
    }
    const RootKind format = table.entry().format;
    const auto* const fallback = std::ranges::find_if(
        fallbacks, [&](const Fallback& each) { return each.key == key && each.format.value_or(format) == format; });
    if (fallback == fallbacks.end()) {
        return std::nullopt;
    }
    if (!fallback->property.empty()) {
        const bool is_delta = format == RootKind::delta;
        const PropertyReader properties(
            is_delta ? table.as_delta().metadata().properties : table.as_iceberg().state().metadata().properties,
            table.path(), is_delta ? PropertyReader::Names::any_case : PropertyReader::Names::exact);
        if (const auto text = properties.text(fallback->property)) {
            return Setting{key, std::string(*text), "table property " + std::string(fallback->property)};
        }
    }
    return Setting{key, std::string(fallback->usual), "default"};
}

/// Adds what the policy sets for the table's jobs, and those of their other settings that matter most.
inline void explain_settings(const TablePolicy& policy, const OpenTable& table, TableSettings& result) {
    const auto add = [&](const std::optional<Setting>& setting) {
        if (setting && std::ranges::count(result.settings, setting->name, &Setting::name) == 0) {
            result.settings.push_back(*setting);
        }
    };
    const std::vector<AnyJob> jobs = policy.jobs();
    add(Setting{"jobs", shown_value("jobs", names_of(jobs)), policy.origin_of_jobs()});
    for (const AnyJob& job : jobs) {
        for (const KeyedOption& keyed : keyed_options(job)) {
            const std::optional<PolicyValue> given = policy.value_for(keyed.key, table);
            if (given) {
                const JsonValue taken = job.with_options({{keyed.option, given->value}}).options().at(keyed.option);
                add(Setting{keyed.key, shown_value(keyed.key, taken), given->origin});
            } else {
                add(setting_without_policy(keyed.key, table));
            }
        }
    }
    if (const PolicyValue* floor = policy.find("min_retention")) {
        add(Setting{"min_retention", format_duration(OptionCodec<Duration>::read(floor->value)), floor->origin});
    }
    if (const PolicyValue* forced = policy.find("force")) {
        add(Setting{"force", shown_value("force", forced->value), forced->origin});
    }
    for (const AnyJob& job : jobs) {
        const ScheduledJob scheduled = policy.schedule(job, table);
        const auto is_set = [&](std::string_view key) { return policy.find(key) != nullptr; };
        if (scheduled.job.type() == typeid(CleanHudi) && std::ranges::none_of(rival_keys.front(), is_set)) {
            throw Error(ErrorKind::refused, table.path(), "a Hudi clean needs keep_commits, keep_versions or keep_for");
        }
    }
}

}  // namespace dredge::lake::detail
