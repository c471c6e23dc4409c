#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/core/time.hpp>
#include <dredge/lake/detail/stored_json.hpp>
#include <dredge/lake/jobs.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// Plans to review now and run later. Running one plans again, and deletes only what is in both.
struct SavedPlan {
    Time created{};
    bool trash = false;  ///< Move the files to the trash instead of deleting them.
    std::vector<TablePlan> tables{};
    /// The root under which other tables were looked for; empty if there was none. Look there again.
    std::string lake{};
    bool whole_catalog = false;  ///< All the tables of their catalog were in sight too.
    std::vector<std::string> data_locations{};
};

namespace detail {

inline constexpr StoredFormat plan_format{"dredge-plan", 1};

/// Snapshot ids are text, because many JSON tools would round them.
inline Json ids_to_json(const std::vector<std::int64_t>& ids) {
    Json list = Json::array();
    for (const std::int64_t id : ids) {
        list.push_back(std::to_string(id));
    }
    return list;
}

inline std::vector<std::int64_t> ids_from_json(const Json& list) {
    std::vector<std::int64_t> ids;
    for (const std::string& text : list.get<std::vector<std::string>>()) {
        const auto id = parse_integer<std::int64_t>(text);
        if (!id) {
            throw Error(ErrorKind::invalid_argument, "", in_quotes(text) + " is not a version or a snapshot id");
        }
        ids.push_back(*id);
    }
    return ids;
}

inline Json job_to_json(const JobPlan& job) {
    const JobSettings& settings = job.settings;
    Json files = Json::array();
    for (const Stage& stage : job.plan.stages) {
        for (const PlannedFile& file : stage) {
            files.push_back({{"path", file.path}, {"bytes", file.bytes}, {"reason", file.reason}});
        }
    }
    return {{"job", to_string(job.job)},
            {"retention", settings.retention ? Json(format_duration(*settings.retention)) : Json()},
            {"keep_last", settings.keep_last ? Json(*settings.keep_last) : Json()},
            {"snapshot_ids", ids_to_json(settings.snapshot_ids)},
            {"force", settings.force},
            {"log_only", settings.log_only},
            {"unknown_files", settings.unknown_files},
            {"table_id", job.plan.base.table_id},
            {"bytes", job.plan.bytes()},
            {"versions_lost", ids_to_json(job.plan.versions_lost)},
            {"files", std::move(files)}};
}

inline Job job_named(const std::string& name) {
    for (const Job job : {Job::vacuum, Job::checkpoint, Job::cleanup, Job::expire, Job::orphans}) {
        if (to_string(job) == name) {
            return job;
        }
    }
    throw Error(ErrorKind::invalid_argument, "", "there is no job " + in_quotes(name));
}

inline JobPlan job_from_json(const Json& json, const std::string& table) {
    JobPlan job{job_named(json.at("job").get<std::string>())};
    if (!json.at("retention").is_null()) {
        job.settings.retention = parse_duration(json["retention"].get<std::string>());
    }
    if (!json.at("keep_last").is_null()) {
        job.settings.keep_last = json["keep_last"].get<std::int64_t>();
    }
    job.settings.snapshot_ids = ids_from_json(json.at("snapshot_ids"));
    job.settings.force = json.at("force").get<bool>();
    job.settings.log_only = json.at("log_only").get<bool>();
    job.settings.unknown_files = json.value("unknown_files", false);
    job.plan.root = table;
    job.plan.base.table_id = json.value("table_id", "");
    job.plan.kind = format_of(job.job);
    job.plan.versions_lost = ids_from_json(json.at("versions_lost"));
    job.plan.needs_guard = true;  // It approves a new plan, and is not itself to be applied.
    Stage& files = job.plan.stages.emplace_back();
    for (const Json& file : json.at("files").get_ref<const Json::array_t&>()) {
        files.push_back(
            {file.at("path").get<std::string>(), file.at("bytes").get<std::uint64_t>(), file.value("reason", "")});
    }
    return job;
}

inline TablePlan table_from_json(const Json& json) {
    TablePlan table;
    table.path = json.at("path").get<std::string>();
    table.catalog_name = json.at("catalog_name").get<std::string>();
    for (const Json& job : json.at("jobs").get_ref<const Json::array_t&>()) {
        table.jobs.push_back(job_from_json(job, table.path));
        table.format = format_of(table.jobs.back().job);
        if (json.at("format") != to_string(table.format)) {
            throw Error(ErrorKind::invalid_argument, "", in_quotes(table.path) + " has a job of another format");
        }
    }
    return table;
}

}  // namespace detail

/// The plan as JSON. Tables without jobs are left out.
[[nodiscard]] inline std::string format_saved_plan(const SavedPlan& plan) {
    detail::Json document = detail::plan_format.start();
    document.update({{"created", format_time(plan.created)},
                     {"trash", plan.trash},
                     {"lake", plan.lake},
                     {"whole_catalog", plan.whole_catalog},
                     {"data_locations", plan.data_locations},
                     {"tables", detail::Json::array()}});
    for (const TablePlan& table : plan.tables) {
        detail::Json jobs = detail::Json::array();
        for (const JobPlan& job : table.jobs) {
            jobs.push_back(detail::job_to_json(job));
        }
        if (!jobs.empty()) {
            document["tables"].push_back({{"path", table.path},
                                          {"format", to_string(table.format)},
                                          {"catalog_name", table.catalog_name},
                                          {"jobs", std::move(jobs)}});
        }
    }
    return detail::stored_text(document);
}

/// Throws `corrupt`, or `unsupported` for a newer format version. `path` is for messages.
[[nodiscard]] inline SavedPlan parse_saved_plan(std::string_view text, std::string_view path = {}) {
    return detail::plan_format.parse(text, path, [&](const detail::Json& document) {
        try {
            SavedPlan plan{parse_time(document.at("created").get<std::string>()), document.at("trash").get<bool>()};
            plan.lake = document.value("lake", "");
            plan.whole_catalog = document.value("whole_catalog", false);
            plan.data_locations = document.value("data_locations", plan.data_locations);
            for (const detail::Json& table : document.at("tables").get_ref<const detail::Json::array_t&>()) {
                plan.tables.push_back(detail::table_from_json(table));
            }
            return plan;
        } catch (const Error& error) {
            throw Error(ErrorKind::corrupt, path, error.message());
        }
    });
}

}  // namespace dredge::lake
