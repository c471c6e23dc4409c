#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/lake/detail/trash/layout.hpp>
#include <dredge/lake/history.hpp>
#include <dredge/lake/json.hpp>
#include <dredge/table/detail/file_kinds.hpp>

#include <algorithm>
#include <optional>

namespace dredge::lake {

namespace detail {

/// A user's own job may report any JSON for a table.
inline constexpr StoredFormat receipt_format{"dredge-sweep-receipt", 1, "tables"};

inline std::vector<FileInfo> stored_receipts(const AnyFs& fs, const std::string& folder) {
    std::vector<FileInfo> files = list_folder(fs, folder);
    std::erase_if(files, [](const FileInfo& file) {
        return file.kind != FileKind::file || !has_shape(file.name, "99999999z999999z-ffffff.json");
    });
    return files;
}

/// Names of files and partitions would make the history one more place that an erased value stays in.
inline void drop_file_names(JsonValue& table) {
    table.erase("files");
    for (JsonValue& job : table["jobs"]) {
        job.erase("groups");
        job["options"].erase("only_files");
        job["options"].erase("only_groups");
    }
}

inline PastRun past_run_of(const Json& receipt, const std::string& path) {
    const auto outcome_named = [&](const Json& name) {
        const auto* const found =
            std::ranges::find(all_outcomes, name.get<std::string>(), [](Outcome each) { return to_string(each); });
        return found != all_outcomes.end() ? *found
                                           : throw Error(ErrorKind::corrupt, path, "it has an unknown outcome");
    };
    const auto time_of = [&](const char* key) { return Time{Duration{receipt.at(key).get<std::int64_t>()}}; };
    PastRun run{.run = receipt.at("run"),
                .started = time_of("started_ms"),
                .finished = time_of("finished_ms"),
                .outcome = outcome_named(receipt.at("outcome")),
                .freed_bytes = receipt.at("freed_bytes"),
                .trashed_bytes = receipt.at("trashed_bytes"),
                .rewritten_bytes = receipt.at("rewritten_bytes"),
                .deferred_bytes = receipt.at("deferred_bytes"),
                .outcomes = receipt.at("outcomes"),
                .problems = receipt.at("strict_failures")};
    if (receipt.contains("error")) {
        run.problems.push_back(receipt["error"].at("message"));
    }
    for (const Json& table : receipt.at("tables")) {
        if (const Outcome outcome = outcome_named(table.at("outcome"));
            outcome == Outcome::failed || outcome == Outcome::refused) {
            const Json& failed = table.at("failed");
            const std::string cause = table.contains("error")
                                          ? table["error"].at("message")
                                          : (failed.empty() ? Json("stopped") : failed.front().at("error"));
            run.problems.push_back(table.at("path").get<std::string>() + ": " + cause);
        }
    }
    return run;
}

inline std::vector<WeekOfRuns> weeks_of(const std::vector<PastRun>& runs, Time now) {
    constexpr Duration week = std::chrono::weeks{1};
    constexpr std::int64_t most_weeks = 53;
    const auto weeks_back = [&](const PastRun& run) {
        return std::min((now - std::clamp(run.started, Time{}, std::max(now, Time{}))) / week, most_weeks - 1);
    };
    std::vector<WeekOfRuns> weeks;
    for (std::int64_t back = runs.empty() ? -1 : weeks_back(runs.front()); back >= 0; --back) {
        WeekOfRuns& sum = weeks.emplace_back(WeekOfRuns{.start = now - (week * (back + 1))});
        for (const PastRun& run : runs) {
            if (weeks_back(run) == back) {
                ++sum.runs;
                sum.troubled_runs += run.outcome == Outcome::failed || run.outcome == Outcome::refused ? 1 : 0;
                sum.freed_bytes += run.freed_bytes;
                sum.rewritten_bytes += run.rewritten_bytes;
                sum.deferred_bytes = run.deferred_bytes;
            }
        }
    }
    return weeks;
}

}  // namespace detail

DREDGE_INLINE void store_receipt(const AnyFs& fs, const std::string& folder, const SweepOutcome& outcome) {
    JsonValue receipt = detail::receipt_format.start();
    receipt.update({{"started_ms", outcome.started.time_since_epoch().count()},
                    {"finished_ms", outcome.finished.time_since_epoch().count()}});
    receipt.update(outline_json(outcome));
    std::ranges::for_each(receipt["tables"], detail::drop_file_names);
    write_file(fs, join_path(folder, outcome.run + ".json"), detail::stored_text(std::move(receipt)));

    std::vector<std::string> expired;
    for (const FileInfo& file : detail::stored_receipts(fs, folder)) {
        if (file.modified < time_before(outcome.finished, history_retention) && file.name != outcome.run + ".json") {
            // What does not read as a receipt of ours stays.
            detail::attempt([&] {
                std::ignore = read_receipt(fs, folder, std::string_view(file.name).substr(0, file.name.rfind('.')));
                expired.push_back(file.name);
            });
        }
    }
    const std::vector<std::string_view> names(expired.begin(), expired.end());
    for (const Removal& removal : names.empty() ? std::vector<Removal>{} : fs.remove(folder, names)) {
        if (removal.outcome == Removal::Outcome::failed) {
            throw Error(ErrorKind::io, folder, "an old receipt could not be deleted: " + removal.error);
        }
    }
}

DREDGE_INLINE RunHistory read_history(const AnyFs& fs, const std::string& folder, Time now, std::size_t threads) {
    const std::vector<FileInfo> files = detail::stored_receipts(fs, folder);
    std::vector<PastRun> runs(files.size());
    std::vector<std::optional<Error>> errors(files.size());
    detail::parallel_requests(fs, folder, files.size(), threads, [&](std::size_t i) {
        const std::string path = join_path(folder, files[i].name);
        detail::contain(errors[i], path, [&] {
            runs[i] = detail::receipt_format.parse(read_file(fs, path), path, [&](const JsonValue& receipt) {
                return detail::past_run_of(receipt, path);
            });
        });
    });
    RunHistory history;
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (const std::optional<Error>& error = errors[i]) {
            history.unreadable.push_back(*error);
        } else {
            history.runs.push_back(std::move(runs[i]));
        }
    }
    std::ranges::stable_sort(history.runs, {}, &PastRun::started);
    history.weeks = detail::weeks_of(history.runs, now);
    return history;
}

DREDGE_INLINE JsonValue read_receipt(const AnyFs& fs, const std::string& folder, std::string_view run) {
    if (!detail::is_run_id(run)) {
        throw Error(ErrorKind::invalid_argument, "", detail::in_quotes(run) + " is not the id of a run");
    }
    const std::string path = join_path(folder, std::string(run) + ".json");
    return detail::receipt_format.parse(read_file(fs, path), path, [](const JsonValue& receipt) { return receipt; });
}

}  // namespace dredge::lake
