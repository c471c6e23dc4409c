#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/core/duration.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/lake/detail/trash_layout.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

/// A name for one run of the cleaners, such as "20250331T180000Z-3f9a1c".
[[nodiscard]] inline std::string new_run_id(Time now) {
    std::string id = format_time(now).substr(0, 19);
    std::erase_if(id, [](char letter) { return letter == '-' || letter == ':'; });
    return id + "Z-" + detail::random_hex(6);
}

namespace detail {

/// A file system whose deletes are moves into the trash of their root.
class TrashFs : public AnyFs {
public:
    TrashFs(AnyFs inner, std::string_view run) : AnyFs(std::move(inner)), run_(run) {}

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it is only ever used as itself.
    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        // Each move waits for a disk or a network, so a long batch overlaps them.
        const std::size_t moves_in_flight = paths.size() < 64 ? 1 : 8;
        std::vector<Removal> results(paths.size());
        parallel_for(paths.size(), moves_in_flight, [&](std::size_t i) {
            try {
                move(root, paths[i], trashed_path(run_, paths[i]));
            } catch (const Error& error) {
                const bool is_gone = error.kind() == ErrorKind::not_found;
                results[i] = {is_gone ? Removal::Outcome::missing : Removal::Outcome::failed, error.message()};
            }
        });
        return results;
    }

private:
    std::string run_;
};

inline Json journal_for(const AnyFs& fs, const Plan& plan, Time now) {
    Json journal = journal_format.start();
    journal.update({{"time_ms", now.time_since_epoch().count()}, {"files", Json::array()}});
    if (plan.kind == RootKind::iceberg && !plan.versions_lost.empty()) {
        const auto setting = std::ranges::find(plan.settings, "metadata file", &Setting::name);
        journal["metadata_file"] = setting == plan.settings.end() ? "" : setting->value;
    }
    std::optional<std::vector<FileInfo>> log;
    for (const Stage& stage : plan.stages) {
        for (const PlannedFile& file : stage) {
            Json entry{{"path", file.path}, {"bytes", file.bytes}, {"reason", file.reason}};
            if (is_delta_commit(file.path)) {
                if (!log) {
                    log = list_folder(fs, join_path(plan.root, delta_mark));
                }
                const auto listed = std::ranges::lower_bound(*log, base_name(file.path), {}, &FileInfo::name);
                if (listed != log->end() && listed->name == base_name(file.path)) {
                    entry["modified_ms"] = listed->modified.time_since_epoch().count();
                }
            }
            journal["files"].push_back(std::move(entry));
        }
    }
    return journal;
}

/// The runs in the trash of each table; all of them, or just `only_run`.
inline std::vector<RunContents> read_trash(const AnyFs& fs, std::span<const std::string> tables,
                                           std::string_view only_run, std::size_t threads) {
    std::vector<std::vector<RunContents>> by_table(tables.size());
    parallel_for(tables.size(), threads, [&](std::size_t i) {
        for (const std::string& run : runs_in(fs, tables[i])) {
            if (only_run.empty() || run == only_run) {
                by_table[i].push_back(read_run(fs, tables[i], run, tables.size() == 1 ? threads : 1));
            }
        }
    });
    std::vector<RunContents> runs;
    for (std::vector<RunContents>& some : by_table) {
        std::ranges::move(some, std::back_inserter(runs));
    }
    return runs;
}

/// `table` relative to `root`, which it must lie in.
inline std::string_view below_root(std::string_view root, std::string_view table) {
    root = without_final_slashes(root);
    std::string_view rest = table;
    if (!take_prefix(rest, root) || !(rest.empty() || root == "/" || take_prefix(rest, "/"))) {
        throw Error(ErrorKind::invalid_argument, table, "the table is not under " + in_quotes(root));
    }
    return rest;
}

}  // namespace detail

/// Writes a journal of `plan` into its table's trash, and returns a file system on which deleting
/// moves files there. Run the job on that, with `plan` as the approved one.
[[nodiscard]] inline AnyFs open_trash(const AnyFs& fs, const Plan& plan, std::string_view run, Time now) {
    const std::string journal = detail::run_folder(run) + "/journal-" + detail::random_hex(8) + ".json";
    if (plan.file_count() != 0 || !plan.versions_lost.empty()) {
        write_file(fs, join_path(plan.root, journal), detail::stored_text(detail::journal_for(fs, plan, now)),
                   WriteMode::if_absent);
    }
    return AnyFs(detail::TrashFs(fs, run));
}

/// What one run left in one table's trash.
struct TrashedRun {
    std::string path;  ///< Of the table.
    std::string run;
    std::optional<Time> time;  ///< Absent if its journal is gone.
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

/// Throws `unsupported` for a journal of a newer format version.
[[nodiscard]] inline std::vector<TrashedRun> list_trash(const AnyFs& fs, std::span<const std::string> tables,
                                                        std::size_t threads = 0) {
    std::vector<TrashedRun> runs;
    for (const detail::RunContents& contents : detail::read_trash(fs, tables, "", threads)) {
        TrashedRun run{contents.table, contents.run, contents.time, contents.files.size()};
        for (const PlannedFile& file : contents.files) {
            run.bytes += file.bytes;
        }
        if (run.files != 0 || run.time) {
            runs.push_back(std::move(run));
        }
    }
    return runs;
}

struct EmptyTrashOptions {
    Duration older_than{};
    std::size_t threads = 0;
};

namespace detail {

inline Plan plan_for_runs(std::string_view root, std::span<const RunContents> runs, Time now, Duration older_than) {
    Plan plan;
    plan.root = root;
    plan.settings.push_back(
        {"older than", format_duration(older_than), older_than == Duration{} ? "all runs" : "given for this run"});
    plan.stages.resize(2);  // A journal outlives its files.
    for (const RunContents& contents : runs) {
        const std::string_view table = below_root(root, contents.table);
        const bool is_due =
            older_than == Duration{} || (contents.time && *contents.time <= time_before(now, older_than));
        for (const PlannedFile& file : contents.files) {
            if (is_due) {
                plan.stages[0].push_back({join_path(table, trashed_path(contents.run, file.path)), file.bytes,
                                          "trashed by run " + contents.run});
            } else {
                hold(plan.held, "not known to be older than " + format_duration(older_than), file.bytes);
            }
        }
        for (const PlannedFile& journal : is_due ? contents.journals : Stage{}) {
            plan.stages[1].push_back({join_path(table, journal.path), journal.bytes, "trash journal"});
        }
    }
    return plan;
}

}  // namespace detail

/// What `empty_trash` would delete. Paths are relative to `root`, under which all `tables` lie.
template <Clock C>
[[nodiscard]] Plan plan_empty_trash(const AnyFs& fs, const C& clock, std::string_view root,
                                    std::span<const std::string> tables, const EmptyTrashOptions& options = {}) {
    return detail::plan_for_runs(root, detail::read_trash(fs, tables, "", options.threads), clock.now(),
                                 options.older_than);
}

/// Deletes trashed files for good. Only now is their space free.
template <Clock C>
[[nodiscard]] Receipt empty_trash(const AnyFs& fs, const C& clock, std::string_view root,
                                  std::span<const std::string> tables, const EmptyTrashOptions& options = {},
                                  const ApplyOptions& apply_options = {}) {
    const auto runs = detail::read_trash(fs, tables, "", options.threads);
    Receipt receipt =
        dredge::apply(fs, detail::plan_for_runs(root, runs, clock.now(), options.older_than), apply_options);
    for (const detail::RunContents& contents : runs) {
        detail::prune_folders(fs, contents);
    }
    return receipt;
}

}  // namespace dredge::lake
