#pragma once

#include <dredge/lake/detail/sweep/setbacks.hpp>
#include <dredge/table/detail/file_kinds.hpp>

#include <algorithm>
#include <queue>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace dredge::lake::detail {

/// Shares the files that may be deleted among the tables' cleaners. The largest come first, as far as each plan's
/// stages allow.
class DeleteBudget {
public:
    DeleteBudget(std::span<TablePlan> plans, std::uint64_t files) : plans_(plans), left_(files) {}

    void spend() && {
        std::uint64_t wanted = 0;
        for (const TablePlan& table : plans_) {
            wanted += table.file_count();
        }
        if (wanted <= left_) {
            return;
        }
        for (TablePlan& table : plans_) {
            for (JobPlan& job : table.jobs) {
                if (job.file_count() != 0) {
                    claimants_.push_back({&table, &job, units_of(job)});
                }
            }
        }
        choose();
        for (const Claimant& claimant : claimants_) {
            settle(claimant);
        }
    }

private:
    /// Files that go together or not at all.
    struct Unit {
        std::vector<const PlannedFile*> files{};
        std::uint64_t bytes = 0;
        std::size_t stage = 0;
        bool is_chosen = false;

        [[nodiscard]] std::uint64_t bytes_per_file() const { return bytes / files.size(); }
    };

    struct Claimant {
        TablePlan* table;
        JobPlan* job;
        std::vector<Unit> units;
        std::size_t next = 0;
        /// Once a unit is passed over, no later stage may start.
        std::size_t last_stage = SIZE_MAX;
    };

    static std::vector<Unit> units_of(const JobPlan& job) {
        auto* const own_rule = job.definition->traits().unit_of;
        std::vector<Unit> units;
        std::unordered_map<std::string, std::size_t> positions;
        for (std::size_t stage = 0; stage < job.plan.stages.size(); ++stage) {
            for (const PlannedFile& file : job.plan.stages[stage]) {
                const std::string key = own_rule != nullptr ? own_rule(file.path) : without_companion(file.path);
                const auto [position, is_new] = positions.try_emplace(key, units.size());
                Unit& unit = is_new ? units.emplace_back() : units[position->second];
                unit.files.push_back(&file);
                unit.bytes += file.bytes;
                unit.stage = own_rule != nullptr ? 0 : stage;
            }
        }
        std::ranges::stable_sort(units, [](const Unit& left, const Unit& right) {
            return left.stage != right.stage ? left.stage < right.stage
                                             : left.bytes_per_file() > right.bytes_per_file();
        });
        return units;
    }

    void choose() {
        const auto gains_less = [](const Claimant* left, const Claimant* right) {
            return left->units[left->next].bytes_per_file() < right->units[right->next].bytes_per_file();
        };
        std::priority_queue<Claimant*, std::vector<Claimant*>, decltype(gains_less)> waiting(gains_less);
        for (Claimant& claimant : claimants_) {
            waiting.push(&claimant);
        }
        while (!waiting.empty() && left_ != 0) {
            Claimant& claimant = *waiting.top();
            waiting.pop();
            Unit& unit = claimant.units[claimant.next++];
            unit.is_chosen = unit.files.size() <= left_;
            left_ -= unit.is_chosen ? unit.files.size() : 0;
            claimant.last_stage = unit.is_chosen ? claimant.last_stage : unit.stage;
            if (claimant.next < claimant.units.size() && claimant.units[claimant.next].stage <= claimant.last_stage) {
                waiting.push(&claimant);
            }
        }
    }

    static void settle(const Claimant& claimant) {
        Plan& plan = claimant.job->plan;
        std::unordered_set<std::string> left_out;
        std::uint64_t bytes = 0;
        for (const Unit& unit : claimant.units) {
            for (const PlannedFile* file : unit.is_chosen ? std::span<const PlannedFile* const>{} : unit.files) {
                left_out.insert(file->path);
                bytes += file->bytes;
            }
        }
        if (left_out.empty()) {
            return;
        }
        defer(*claimant.table, claimant.job->name(), "max_deleted_files", left_out.size(), bytes);
        const Reason reason = claimant.table->setbacks.back().reason;
        hold_back(plan,
                  [&](std::string_view path) { return left_out.contains(std::string(path)) ? reason : Reason{}; });
        claimant.job->is_provisional = false;
        if (plan.file_count() == 0) {
            plan.versions_lost.clear();
            plan.refs_lost.clear();
            plan.changes_metadata = false;
        }
    }

    std::span<TablePlan> plans_;
    std::uint64_t left_;
    std::vector<Claimant> claimants_;
};

}  // namespace dredge::lake::detail
