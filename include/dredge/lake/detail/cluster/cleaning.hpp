#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/lake/detail/cluster/messages.hpp>
#include <dredge/lake/detail/jobs/bounds.hpp>
#include <dredge/lake/detail/jobs/plan_format.hpp>
#include <dredge/lake/detail/sweep/busy_mark.hpp>
#include <dredge/lake/jobs.hpp>

#include <algorithm>
#include <chrono>
#include <future>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::lake::detail {

/// What the session cannot know of a worker's run. It has the files' sizes and reasons in its own plan.
inline Json worker_receipt_json(const Receipt& receipt) {
    Json json{{"removed", Json::array()},
              {"failed", Json::array()},
              {"lost", receipt.lost},
              {"versions_lost", receipt.versions_lost},
              {"notices", receipt.notices},
              {"cancelled", receipt.cancelled},
              {"is_still_stored", receipt.is_still_stored}};
    for (const PlannedFile& file : receipt.removed) {
        json["removed"].push_back(file.path);
    }
    for (const Failure& failure : receipt.failed) {
        json["failed"].push_back({{"path", failure.path}, {"error", failure.error}});
    }
    return json;
}

/// Has a worker run a job that only deletes. The worker plans again, and deletes what is in both plans.
///
/// It may do so only while a mark of the session's stands in the table. So a try that starts late, or that sees another
/// copy of the table, deletes nothing, and taking the mark away stops one that is running.
class RemoteCleaning {
public:
    /// `job` has the approved plan. Whatever other tables need is taken out of it here, since a worker sees none.
    RemoteCleaning(JobPlan job, const JobRun& run) : job_(std::move(job)), run_(&run) {
        keep_to_surroundings(job_.plan, run.table.path(), run.surroundings);
        receipt_ = {static_cast<const Findings&>(job_.plan)};
        receipt_.places = job_.plan.places;
    }

    Receipt run() && {
        std::optional<Error> error;
        contain(error, "", [&] { read_reply(await_reply(), [&](const Json& result) { take(result); }); });
        const StopScope finishing = StopScope::finishing();
        std::optional<Folders> listed;
        contain(error, "", [&] { listed = list_the_rest(); });
        account_for_files(listed);
        if (error && receipt_.removed.empty() && (error->kind() != ErrorKind::io || is_stopped())) {
            throw is_stopped() ? Error(ErrorKind::cancelled, "", "stopped before the end; running again is safe")
                               : *error;
        }
        if (error) {
            receipt_.cancelled = run_->how.stop.stop_requested();
            receipt_.failed.push_back({"", error->what()});
        }
        return std::move(receipt_);
    }

private:
    using Folders = std::map<std::string, std::set<std::string>>;

    [[nodiscard]] std::string await_reply() const {
        std::optional<BusyMark> permit(std::in_place, run_->table.fs(), run_->table.path(), run_->now);
        const std::vector tasks{task_on(run_->table.entry(), {{"clean", job_to_json(job_)},
                                                              {"places", run_->surroundings.places},
                                                              {"run", run_->trash_run},
                                                              {"permit", permit->path()}})};
        auto replies = std::async(std::launch::async, [&] { return send(*run_->workers, tasks); });
        while (replies.wait_for(std::chrono::milliseconds{100}) == std::future_status::timeout) {
            if (run_->how.progress) {
                run_->how.progress(0, 1);  // A sweep looks at its clock then.
            }
            if (is_stopped()) {
                permit.reset();
            }
        }
        return replies.get().front();
    }

    void take(const Json& result) {
        result.at("cancelled").get_to(receipt_.cancelled);
        result.at("removed").get_to(reported_);
        result.at("lost").get_to(receipt_.lost);
        result.at("versions_lost").get_to(receipt_.versions_lost);
        result.at("notices").get_to(receipt_.notices);
        result.at("is_still_stored").get_to(receipt_.is_still_stored);
        for (const Json& failure : result.at("failed")) {
            receipt_.failed.push_back({failure.at("path").get<std::string>(), failure.at("error").get<std::string>()});
        }
    }

    [[nodiscard]] std::string whole(const std::string& path) const {
        return rooted_path(job_.plan.root, job_.plan.places, path).whole();
    }

    /// The names in each folder that has a file which the reply does not mention.
    [[nodiscard]] Folders list_the_rest() const {
        Folders names;
        for (const PlannedFile& file : std::views::join(job_.plan.stages)) {
            if (!reported_.contains(file.path)) {
                names.try_emplace(std::string(parent_path(whole(file.path))));
            }
        }
        std::vector<Folders::value_type*> folders;
        std::ranges::transform(names, std::back_inserter(folders), [](auto& folder) { return &folder; });
        const AnyFs& fs = run_->table.fs();
        parallel_waits(folders.size(), run_->threads, [&](std::size_t i) {
            for (FileInfo& entry : list_folder(fs, folders[i]->first)) {
                folders[i]->second.insert(std::move(entry.name));
            }
        });
        return names;
    }

    /// A try that was killed, or whose twin replied first, has deleted files without a word.
    void account_for_files(const std::optional<Folders>& listed) {
        const auto is_stored = [&](const std::string& path) {
            return !listed || listed->at(std::string(parent_path(path))).contains(std::string(base_name(path)));
        };
        std::unordered_set<std::string> failed;
        std::ranges::transform(receipt_.failed, std::inserter(failed, failed.end()), &Failure::path);
        for (PlannedFile& file : std::views::join(job_.plan.stages)) {
            if (reported_.contains(file.path)) {
                receipt_.removed.push_back(std::move(file));
            } else if (!is_stored(whole(file.path))) {
                receipt_.versions_lost = job_.plan.versions_lost;
                failed.erase(file.path);
                receipt_.removed.push_back(std::move(file));
            } else if (!failed.contains(file.path)) {
                hold_file(receipt_.held, {"left_by_worker"_code, "the worker kept them, or did not get to them"},
                          file.path, file.bytes);
            }
        }
        // Where twins race, one fails on a file that the other has taken.
        std::erase_if(receipt_.failed, [&](const Failure& failure) {
            return !failed.contains(failure.path) && std::ranges::count(receipt_.lost, failure.path) == 0;
        });
    }

    JobPlan job_;
    const JobRun* run_;
    std::unordered_set<std::string> reported_;
    Receipt receipt_;
};

}  // namespace dredge::lake::detail
