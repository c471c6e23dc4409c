#pragma once

#include <dredge/lake/detail/jobs/numbered.hpp>
#include <dredge/lake/detail/stored_json.hpp>
#include <dredge/lake/jobs/runner.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

inline constexpr StoredFormat plan_format{"dredge-plan", 1};

/// A numbered job's settings are keys of their own. Every other option is under "options", so each stands once.
inline Json job_to_json(const JobPlan& job) {
    const AnyJob definition = job_of(job);
    Json json{{"job", definition.name()}};
    if (job.job != Job::other) {
        for_each_setting(job.settings, [&](const char* name, const auto& field) { json[name] = option_json(field); });
    }
    json["options"] = job.job == Job::other ? definition.options() : options_beyond_settings(definition);
    json["table_id"] = job.plan.base.table_id;
    json["bytes"] = job.plan.bytes();
    json["versions_lost"] = option_json(job.plan.versions_lost);
    json["refs_lost"] = job.plan.refs_lost;
    json["changes_metadata"] = job.plan.changes_metadata;
    Json& files = json["files"] = Json::array();
    for (const Stage& stage : job.plan.stages) {
        for (const PlannedFile& file : stage) {
            files.push_back({{"path", file.path}, {"bytes", file.bytes}, {"reason", file.reason}});
        }
    }
    return json;
}

inline AnyJob job_named(const std::string& name, const std::string& format, std::span<const AnyJob> known) {
    const auto found = std::ranges::find_if(
        known, [&](const AnyJob& job) { return job.name() == name && to_string(job.format()) == format; });
    if (found == known.end()) {
        throw Error(ErrorKind::invalid_argument, "",
                    "there is no job " + in_quotes(name) + " for " + in_quotes(format) + " tables");
    }
    return *found;
}

inline JobPlan job_from_json(const Json& json, const Json& table, std::span<const AnyJob> known) {
    const AnyJob named = job_named(json.at("job").get<std::string>(), table.at("format").get<std::string>(), known);
    JobPlan job{.job = number_of(named)};
    // A numbered job starts from its defaults, so that a plan does not take on options that its maker never gave.
    const AnyJob start = job.job == Job::other ? named : numbered_job(job.job);
    job.definition = start.with_options(json.value("options", Json::object()));
    if (job.job != Job::other) {
        for_each_setting(job.settings, [&](const std::string& name, auto& field) {
            if (!json.contains(name) && name != "unknown_files") {
                throw Error(ErrorKind::invalid_argument, "", "a job lacks its " + in_quotes(name));
            }
            read_option(json, name, field);
        });
        job.definition = job_of(job);
    }
    job.plan.root = table.at("path").get<std::string>();
    job.plan.kind = named.format();
    job.plan.base.table_id = json.value("table_id", "");
    job.plan.versions_lost = OptionCodec<std::vector<std::int64_t>>::read(json.at("versions_lost"));
    job.plan.refs_lost = json.value("refs_lost", job.plan.refs_lost);
    job.plan.changes_metadata = json.value("changes_metadata", false);
    job.plan.needs_guard = true;  // It approves a new plan, and is not itself to be applied.
    Stage& files = job.plan.stages.emplace_back();
    for (const Json& file : json.at("files").get_ref<const Json::array_t&>()) {
        files.push_back(
            {file.at("path").get<std::string>(), file.at("bytes").get<std::uint64_t>(), file.value("reason", "")});
    }
    return job;
}

inline TablePlan table_from_json(const Json& json, std::span<const AnyJob> known) {
    TablePlan table;
    table.path = json.at("path").get<std::string>();
    table.catalog_name = json.at("catalog_name").get<std::string>();
    for (const Json& job : json.at("jobs").get_ref<const Json::array_t&>()) {
        table.format = table.jobs.emplace_back(job_from_json(job, json, known)).plan.kind;
    }
    return table;
}

}  // namespace dredge::lake::detail
