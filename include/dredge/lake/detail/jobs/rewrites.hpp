#pragma once

#include <dredge/core/size.hpp>
#include <dredge/lake/detail/cluster/writing.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/jobs/job.hpp>
#include <dredge/rewrite/json.hpp>
#include <dredge/table/commit_options.hpp>

#include <stop_token>
#include <string>
#include <utility>
#include <vector>

// What the compactions of all formats share. `Options` are those of such a job.
namespace dredge::lake::detail {

inline std::size_t min_files_of(std::optional<std::int64_t> given, const JobContext& context) {
    const std::int64_t min_files = given.value_or(context.in_sweep ? 5 : 2);
    if (min_files < 1) {
        throw Error(ErrorKind::invalid_argument, "", "option `min_files` must be at least 1");
    }
    return static_cast<std::size_t>(min_files);
}

template <class Options>
rewrite::CompactOptions compact_options(const Options& options, const JobContext& context) {
    if (options.where && trim(*options.where).empty()) {
        throw Error(ErrorKind::invalid_argument, "", "option `where` is empty");
    }
    return {.target_size = options.target_size,
            .min_files = min_files_of(options.min_files, context),
            .where = options.where.value_or(""),
            .purge = options.purge,
            .sort_by = options.sort_by,
            .zorder_by = options.zorder_by,
            .max_rewrite = options.max_rewrite,
            .only_files = options.only_files};
}

template <class Options>
rewrite::RunOptions run_options(const Options& options, const JobRun& run) {
    rewrite::RunOptions how{.clock = run.clock, .progress = run.how.progress};
    how.write.verify = !options.no_verify;
    how.write.memory_bytes = options.memory.value_or(how.write.memory_bytes);
    how.write.spill_folder = options.spill_folder.value_or("");
    how.write.threads = run.threads;
    how.write.stop = run.how.stop;
    if (run.workers != nullptr) {
        how.elsewhere = writing_by(*run.workers, run.table, how.write);
    }
    return how;
}

template <class Options>
CommitOptions commit_options(const Options& options, std::stop_token stop = {}) {
    return {options.conditional_writers, options.no_writers, std::move(stop)};
}

/// Binds a later run to the files that a preview showed, and to `more`.
inline JsonValue approval_of(const rewrite::Report& report, std::size_t min_files, std::vector<std::string> more = {}) {
    for (const rewrite::GroupReport& group : report.groups) {
        more.insert(more.end(), group.inputs.begin(), group.inputs.end());
    }
    return {{"only_files", std::move(more)}, {"min_files", min_files}};
}

/// `state` is what the format calls the result of a commit, and `noun` what is rewritten.
inline Change rewrite_change(rewrite::Report report, const std::string& state, std::string_view noun = "file") {
    const auto files = [&](std::uint64_t count, std::uint64_t bytes) {
        return counted(count, noun) + " (" + format_bytes(bytes) + ")";
    };
    Change change{.is_needed = !report.groups.empty(), .version = report.version, .fields = as_json(report)};
    if (report.groups.empty()) {
        change.summary = report.applied && !(report.ok() && report.conflicts.empty()) ? "Nothing was committed."
                                                                                      : "There is nothing to compact.";
    } else {
        change.summary = (report.applied ? "Rewrote " : "Would rewrite ") + files(report.files_in, report.bytes_in) +
                         (report.applied ? " as " : " as about ") + files(report.files_out, report.bytes_out) +
                         (report.rows_purged == 0 ? "" : ", without " + counted(report.rows_purged, "deleted row")) +
                         (report.applied ? ", in " + state + " " + std::to_string(report.version.value_or(0)) : "") +
                         ".";
    }
    Rewriting& figures = change.rewriting.emplace(
        Rewriting{report.files_in, report.files_out, report.bytes_in, report.bytes_out, report.rows_purged});
    for (const rewrite::GroupReport& group : report.groups) {
        figures.groups.push_back({group.inputs.size(), group.bytes_in});
    }
    change.fields.erase("held");
    change.notices = std::move(report.notices);
    change.held = std::move(report.held);
    change.cancelled = report.cancelled;
    for (const Error& error : report.errors) {
        change.failed.push_back({error.path(), error.message()});
        change.is_in_doubt = change.is_in_doubt || error.kind() == ErrorKind::unknown_outcome;
    }
    return change;
}

}  // namespace dredge::lake::detail
