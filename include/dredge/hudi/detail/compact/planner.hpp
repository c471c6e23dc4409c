#pragma once

#include <dredge/hudi/detail/compact/inspection.hpp>
#include <dredge/hudi/detail/compact/metadata_table.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

struct Compaction {
    std::string instant{};  ///< Empty until it is scheduled.
    std::vector<Operation> operations{};
};

/// Throws `refused` if a write that began before `instant` has not completed, and could not after the compaction.
/// Only from version 8 does such a write's log join the new slice. And a writer without a lock, which rolls back failed
/// writes as it starts, fails if a later commit has completed.
inline void require_no_earlier_write(const Service& service, const std::vector<PendingWork>& pending,
                                     const std::string& instant) {
    for (const PendingWork& work : pending) {
        if (work.is_write() && (instant.empty() || work.instant.time < instant) &&
            (service.state().config().version == 6 || !service.joins_lock())) {
            throw Error(ErrorKind::refused, service.path(),
                        describe(work.instant) + " has not completed; let Hudi finish it or roll it back first");
        }
    }
}

struct Inspection {
    bool has_changes = false;
    bool depends_on_release = false;
    std::optional<Error> error{};
};

/// By `Merging::key_of`, so that a plan which is made again looks only at the groups that have changed.
using Inspections = std::map<std::string, Inspection>;

/// Chooses what to compact. Writers log against a plan once it is published, so each group is inspected before one
/// names it.
class CompactionPlanner {
public:
    /// What is held goes into `report`. All must outlive it.
    CompactionPlanner(const Service& service, std::shared_ptr<const columnar::Rule> rule, const CompactOptions& options,
                      Inspections& inspections, CompactionReport& report)
        : service_(&service),
          rule_(std::move(rule)),
          options_(&options),
          inspections_(&inspections),
          report_(&report),
          pending_(read_pending_work(service.fs(), service.state())) {
        if (options.only_groups) {
            approved_.emplace(options.only_groups->begin(), options.only_groups->end());
        }
    }

    /// The pending compactions as far as they can be run, or else at most one new one.
    std::vector<Compaction> plan() {
        std::vector<Compaction> compactions;
        if (pending_instants(state(), "compaction").empty()) {
            if (std::vector<Operation> operations = choose_operations(); !operations.empty()) {
                compactions.push_back({.operations = std::move(operations)});
            }
            return compactions;
        }
        for (const PendingWork& work : pending_) {
            if (work.instant.action != "compaction") {
                continue;
            }
            Compaction compaction = adopt(work);
            if (compaction.operations.size() != work.slices.size()) {
                report_->errors.emplace_back(ErrorKind::refused, plan_path_of(state(), work.instant),
                                             "a compaction completes whole or not at all, so this one stays pending "
                                             "while a group of it is held");
                break;
            }
            compactions.push_back(std::move(compaction));
        }
        return compactions;
    }

    /// It is there once `plan` has given a compaction.
    [[nodiscard]] const Merging& merging() const { return merging_.value(); }

private:
    [[nodiscard]] const TableState& state() const { return service_->state(); }

    void prepare(const std::string& instant) {
        merging_.emplace(service_->fs(), state().table, rule_, *options_);
        require_no_metadata_table(*service_, options_->drop_metadata_table);
        require_no_earlier_write(*service_, pending_, instant);
    }

    void hold(const Operation& operation, const Reason& reason) const {
        dredge::detail::hold(report_->held, reason, operation.bytes(), files_of(operation.slice).size());
    }

    Compaction adopt(const PendingWork& work) {
        prepare(work.instant.time);
        std::vector<Operation> operations;
        for (const PlannedSlice& slice : work.slices) {
            operations.push_back(operation_for(state(), work.instant.time, slice));
        }
        return {work.instant.time, fit_among(std::move(operations), true)};
    }

    std::vector<Operation> choose_operations() {
        std::vector<Operation> possible = possible_operations(state(), pending_, report_->held);
        if (possible.empty()) {
            return possible;
        }
        prepare("");
        std::vector<Operation> chosen;
        std::uint64_t budget = options_->max_rewrite.value_or(UINT64_MAX);
        for (Operation& operation : fit_among(std::move(possible), false)) {
            if (operation.bytes() > budget) {
                hold(operation, {"over_budget"_code, "option `max_rewrite` leaves them for a later run"});
            } else {
                budget -= operation.bytes();
                chosen.push_back(std::move(operation));
            }
        }
        return chosen;
    }

    [[nodiscard]] Inspection inspect(const Operation& operation) const {
        Inspection inspection;
        dredge::detail::contain(inspection.error, join_path(service_->path(), operation.name()), [&] {
            if (const FileGroup* listed = find_group(state().table, operation.group)) {
                require_files(state().table, *listed, true);
            }
            if (const auto known = inspections_->find(merging().key_of(operation)); known != inspections_->end()) {
                inspection = known->second;
                return;
            }
            inspection.has_changes = inspect_slice(merging(), operation.slice);
            inspection.depends_on_release = merging().depends_on_release(operation.slice);
        });
        return inspection;
    }

    /// Holds the others. A plan that `is_published` needs a base even for a group with nothing to merge.
    std::vector<Operation> fit_among(std::vector<Operation> operations, bool is_published) {
        std::erase_if(operations, [&](const Operation& operation) {
            const bool is_approved = !approved_ || approved_->contains(operation.name());
            if (!is_approved) {
                hold(operation, dredge::detail::unapproved_reason());
            }
            return !is_approved;
        });
        std::vector<Inspection> found(operations.size());
        dredge::detail::parallel_for(found.size(), merging().groups_at_once(),
                                     [&](std::size_t i) { found[i] = inspect(operations[i]); });
        dredge::detail::require_not_stopped();
        std::vector<Operation> fit;
        for (std::size_t i = 0; Operation& operation : operations) {
            const Inspection& inspection = (*inspections_)[merging().key_of(operation)] = found[i++];
            const std::string group = "the file group " + dredge::detail::in_quotes(operation.name());
            if (inspection.error) {
                hold(operation, {"not_rewritten"_code, group + " cannot be compacted: " + inspection.error->what()});
                report_->errors.push_back(*inspection.error);
            } else if (inspection.depends_on_release) {
                hold(operation, {"depends_on_release"_code, "Hudi 0.x and 1.x read other rows from " + group +
                                                                "; say which reads the table with option `read_by`"});
            } else if (inspection.has_changes || is_published) {
                fit.push_back(std::move(operation));
            }
        }
        return fit;
    }

    const Service* service_;
    std::shared_ptr<const columnar::Rule> rule_;
    const CompactOptions* options_;
    Inspections* inspections_;
    CompactionReport* report_;
    std::vector<PendingWork> pending_;
    std::optional<std::set<std::string>> approved_;
    std::optional<Merging> merging_;
};

}  // namespace dredge::hudi::detail
