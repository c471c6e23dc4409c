#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/compact.hpp>
#include <dredge/iceberg/compact.hpp>
#include <dredge/lake/cluster/worker.hpp>
#include <dredge/lake/detail/cluster/cleaning.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/rewrite/json.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

namespace detail {

inline Access access_for_task(const SessionOptions& session, const Json& table) {
    const auto path = table.at("path").get<std::string>();
    const auto name = table.at("catalog_name").get<std::string>();
    if (name.empty()) {
        return folder_access(session.stores.storage_of(path), path);
    }
    if (!session.catalog) {
        throw Error(ErrorKind::invalid_argument, path, in_quotes(name) + " is in a catalog, and the worker has none");
    }
    return {session.catalog->reach(name, session.stores).fs, *session.catalog, name};
}

}  // namespace detail

DREDGE_INLINE std::string Worker::run(std::string_view task) {
    try {
        return detail::reply_with("result", detail::task_format.parse(task, "", [&](const JsonValue& work) {
            if (const auto release = work.at("release").get<std::string>(); release != library_version) {
                throw Error(ErrorKind::unsupported, "",
                            "a worker has Dredge " + std::string(library_version) + ", and the driver " + release +
                                "; install the same on both");
            }
            return work.contains("write") ? write_group(work) : clean(work);
        }));
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::io && !error.is_denied()) {
            throw;
        }
        return detail::reply_with(error);
    }
}

DREDGE_INLINE JsonValue Worker::write_group(const JsonValue& task) {
    const JsonValue& table = task.at("table");
    if (!storage_ || storage_->first != table) {
        storage_.emplace(table, detail::access_for_task(session_.options(), table).fs);
    }
    const rewrite::WriteOptions how{.verify = task.at("verify").get<bool>(),
                                    .memory_bytes = task.at("memory_bytes").get<std::uint64_t>(),
                                    .spill_folder = task.at("spill_folder").get<std::string>(),
                                    .threads = session_.options().threads};
    const auto& plan = task.at("write").get_ref<const std::string&>();
    return rewrite::as_json(table.at("format") == to_string(RootKind::delta)
                                ? delta::write_group(storage_->second, delta::parse_compaction_plan(plan), 0, how)
                                : iceberg::write_group(storage_->second, iceberg::parse_compaction_plan(plan), 0, how));
}

DREDGE_INLINE JsonValue Worker::clean(const JsonValue& task) const {
    const SessionOptions& session = session_.options();
    std::vector<AnyJob> known = session.jobs;
    std::ranges::copy(sweep_jobs(), std::back_inserter(known));
    const JobPlan approved = detail::job_from_json(task.at("clean"), task.at("table"), known);

    const auto name = task.at("table").at("catalog_name").get<std::string>();
    const OpenTable table({.path = approved.plan.root,
                           .format = approved.plan.kind,
                           .name = name,
                           .in_catalog = !name.empty(),
                           .open = [&] { return detail::access_for_task(session, task.at("table")); }},
                          session.threads);
    const JobContext context{.table = table,
                             .now = session.clock.now(),
                             .threads = session.threads,
                             .surroundings = {.places = task.at("places").get<std::vector<std::string>>()},
                             .in_sweep = true};
    const auto permit = task.at("permit").get<std::string>();
    if (!table.fs().stat(permit)) {
        throw Error(ErrorKind::not_found, permit,
                    "a worker cannot see this file, so its task is over, or it does not share the driver's store");
    }
    // The look after the last round is for the table's own guard.
    const auto require_permit = [&] {
        if (!detail::StopScope::current().is_finishing && !table.fs().stat(permit)) {
            throw Error(ErrorKind::cancelled, "", "the driver has stopped");
        }
        return std::vector<std::string>{};
    };
    const JobRun run{context,
                     session.clock,
                     {.guard = require_permit, .approved = &approved.plan},
                     task.at("run").get<std::string>()};
    return detail::worker_receipt_json(run_job(job_of(approved), run).receipt);
}

}  // namespace dredge::lake
