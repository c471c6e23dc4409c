#pragma once

#include <dredge/lake/jobs.hpp>
#include <dredge/lake/jobs/delta.hpp>
#include <dredge/lake/jobs/iceberg.hpp>

#include <string>

// Between jobs, and the `Job` and `JobSettings` by which programs and saved plans know the first five.
namespace dredge::lake::detail {

/// With its default options. Throws `invalid_argument` for `other`.
inline AnyJob numbered_job(Job job) {
    switch (job) {
        case Job::vacuum: return Vacuum{};
        case Job::checkpoint: return Checkpoint{};
        case Job::cleanup: return Cleanup{};
        case Job::expire: return Expire{};
        case Job::orphans: return Orphans{};
        default:
            throw Error(ErrorKind::invalid_argument, "", "a plan of a job that has no number needs its definition");
    }
}

inline Job number_of(const AnyJob& job) {
    for (const Job number : {Job::vacuum, Job::checkpoint, Job::cleanup, Job::expire, Job::orphans}) {
        if (numbered_job(number).type() == job.type()) {
            return number;
        }
    }
    return Job::other;
}

/// Calls `visit(name, field)` for each setting, by its name in a saved plan.
template <class Settings, class Visit>
void for_each_setting(Settings& settings, Visit visit) {
    visit("retention", settings.retention);
    visit("keep_last", settings.keep_last);
    visit("snapshot_ids", settings.snapshot_ids);
    visit("force", settings.force);
    visit("log_only", settings.log_only);
    visit("unknown_files", settings.unknown_files);
}

inline std::string option_of_setting(const std::string& name, const JsonValue& options) {
    return name == "retention" && options.contains("older_than") ? "older_than" : name;
}

inline JobSettings settings_of(const AnyJob& job) {
    const JsonValue options = job.options();
    JobSettings settings;
    for_each_setting(settings, [&](const std::string& name, auto& field) {
        read_option(options, option_of_setting(name, options), field);
    });
    return settings;
}

inline AnyJob with_settings(const AnyJob& job, const JobSettings& settings) {
    JsonValue options = job.options();
    for_each_setting(settings, [&](const std::string& name, const auto& field) {
        if (const std::string key = option_of_setting(name, options); options.contains(key)) {
            options[key] = option_json(field);
        }
    });
    return job.with_options(options);
}

/// Those that no setting stands for.
inline JsonValue options_beyond_settings(const AnyJob& job) {
    JsonValue options = job.options();
    const JobSettings none;
    for_each_setting(
        none, [&](const std::string& name, const auto& /*field*/) { options.erase(option_of_setting(name, options)); });
    return options;
}

}  // namespace dredge::lake::detail
