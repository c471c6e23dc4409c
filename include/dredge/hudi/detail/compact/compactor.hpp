#pragma once

#include <dredge/hudi/detail/clean/cleaner.hpp>
#include <dredge/hudi/detail/compact/execution.hpp>

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

/// One preview or run of `compact`.
class Compactor {
public:
    /// `service` and `options` must outlive it.
    Compactor(Service& service, std::shared_ptr<const columnar::Rule> rule, const CompactOptions& options)
        : service_(&service), rule_(std::move(rule)), options_(&options) {
        report_.notices = service.notices();
    }

    CompactionReport preview() && {
        plan();
        for (const Compaction& compaction : compactions_) {
            std::vector<NewBase> estimates;
            for (const Operation& operation : compaction.operations) {
                // Avro rows are some four times the size of compressed columns.
                estimates.push_back(
                    {.file = {.path = "",
                              .bytes = std::max(operation.slice.base_bytes(), operation.slice.log_bytes() / 4),
                              .instant = ""}});
            }
            record(compaction, estimates);
        }
        if (!report_.groups.empty()) {
            Service::note_refusal(report_.notices, [&] {
                require_turns();
                service_->zone();
            });
        }
        if (would_drop()) {
            report_.notices.emplace_back("Hudi's metadata table would be deleted.");
        }
        return std::move(report_);
    }

    CompactionReport run() && {
        report_.applied = true;
        require_turns();
        plan();
        if (!compactions_.empty()) {
            // A clock that is wrong must show before anything is changed.
            service_->new_instant();
        }
        std::optional<Error> error;
        dredge::detail::contain(error, service_->path(), [&] { carry_out(); });
        if (error && error->kind() == ErrorKind::cancelled) {
            report_.cancelled = true;
        } else if (error) {
            report_.errors.push_back(*error);
        }
        return std::move(report_);
    }

private:
    [[nodiscard]] const TableState& state() const { return service_->state(); }
    [[nodiscard]] bool has_metadata_table() const { return !metadata_indexes_of(state().config()).empty(); }

    void require_turns() const {
        const Writers& writers = service_->writers();
        service_->require_turns();
        if (!writers.are_stopped && options_->drop_metadata_table) {
            throw Error(ErrorKind::refused, service_->path(),
                        "the metadata table can be dropped only with the writers stopped, and option `no_writers`");
        }
        if (!writers.are_stopped && !writers.only_schedule) {
            throw Error(ErrorKind::refused, service_->path(),
                        "a writer that runs compactions would take Dredge's for a failed one of its own; add option "
                        "`writers_only_schedule` if they only schedule them, or stop them and add option `no_writers`");
        }
    }

    /// All of the timeline on which a plan depends.
    [[nodiscard]] std::vector<std::string> instants_but_cleans() const {
        std::vector<std::string> names;
        for (const InstantFile& file : state().instant_files) {
            if (file.instant.action != "clean") {
                names.push_back(file.name);
            }
        }
        return names;
    }

    void plan() {
        report_.held.clear();
        report_.errors.clear();
        planned_on_ = instants_but_cleans();
        compactions_ = planner_.emplace(*service_, rule_, *options_, inspections_, report_).plan();
    }

    [[nodiscard]] bool must_schedule() const { return !compactions_.empty() && compactions_.front().instant.empty(); }

    /// A drop that was cut short leaves files that nothing reads.
    [[nodiscard]] bool would_drop() const {
        if (!options_->drop_metadata_table || has_metadata_table()) {
            return options_->drop_metadata_table && !compactions_.empty();
        }
        return !list_folder(service_->fs(), join_path(service_->path(), metadata_table_folder)).empty();
    }

    void carry_out() {
        if (would_drop()) {
            drop();
        }
        if (options_->drop_metadata_table && !has_metadata_table()) {
            complete_own_clean();
        }
        while (!schedule_and_execute()) {
            service_->reload();
            plan();
        }
        remove_spent_markers();
    }

    /// False if it has withdrawn its own plan.
    bool schedule_and_execute() {
        bool is_own = false;
        if (must_schedule()) {
            service_->exclusively([&] { is_own = schedule(); });
        }
        const bool may_withdraw = is_own && service_->writers().are_stopped;
        return std::ranges::all_of(compactions_, [&](const Compaction& each) { return execute(each, may_withdraw); });
    }

    void drop() {
        service_->exclusively([&] {
            service_->catch_up();
            require_no_metadata_table(*service_, true);
            drop_metadata_table(service_->fs(), service_->path());
        });
        report_.notices.emplace_back(
            "Hudi's metadata table was deleted. The next writer that has it on builds it again.");
        service_->catch_up();
    }

    void complete_own_clean() {
        const std::vector<PublishedClean> cleans = read_pending_cleans(service_->fs(), state());
        if (cleans.empty() || !std::ranges::all_of(cleans, &PublishedClean::is_dredges)) {
            return;
        }
        // With nothing approved it deletes nothing, and completes the clean only if that has no file left.
        const Plan nothing;
        const CleanOptions no_policy;
        const Receipt receipt = Cleaner(*service_, no_policy, {.approved = &nothing}).run();
        if (!receipt.failed.empty()) {
            throw Error(ErrorKind::io, service_->path(), receipt.failed.front().error);
        }
        report_.notices.push_back(
            "The clean " + cleans.front().instant.time +
            (receipt.held.empty() ? " was completed." : " still has files to delete; run it again."));
    }

    /// A plan has every log that completed before its instant, so after a write it is made again, under the lock.
    /// Returns whether it published one.
    bool schedule() {
        service_->catch_up();
        if (instants_but_cleans() != planned_on_) {
            plan();
        }
        if (!must_schedule()) {
            return false;
        }
        require_no_metadata_table(*service_, false);
        Compaction& compaction = compactions_.front();
        compaction.instant = service_->new_instant();
        const std::string name = compaction.instant + ".compaction.requested";
        service_->publish(name, format_compaction_plan(state(), compaction.operations));
        if (!service_->joins_lock()) {
            withdraw_unless_alone(name);
        }
        return true;
    }

    /// Hudi cannot open a table in which two pending plans name one group, and without a lock a second run of Dredge
    /// can publish one at the same moment. No writer is there to have logged against ours.
    void withdraw_unless_alone(const std::string& own) const {
        for (const auto& [instant, name, modified] : service_->list_timeline()) {
            if (name.ends_with(".compaction.requested") && name != own && std::ranges::count(planned_on_, name) == 0) {
                remove_uncommitted(service_->fs(), state().timeline_folder, {own});
                throw Error(ErrorKind::conflict, service_->path(),
                            describe(instant) + " was scheduled just now; run again");
            }
        }
    }

    /// False if the plan was withdrawn.
    bool execute(const Compaction& compaction, bool may_withdraw) {
        Execution execution(*service_, planner_->merging(), compaction);
        execution.start();
        try {
            if (const std::optional<Error> fault = write_bases(execution, compaction.operations)) {
                if (!may_withdraw || !withdraw_if_unseen(execution, compaction.instant)) {
                    throw Error(*fault);
                }
                return false;
            }
        } catch (const Error&) {
            execution.abandon();
            throw;
        }
        execution.complete();
        record(compaction, execution.bases());
        remove_tree(service_->fs(), service_->path(), join_path(markers_folder, compaction.instant));
        return true;
    }

    /// A group whose own data is at fault does not stop the others, and the next plan holds it. Returns one such fault.
    std::optional<Error> write_bases(Execution& execution, const std::vector<Operation>& operations) {
        const Merging& merging = planner_->merging();
        std::mutex mutex;
        std::optional<Error> fault;
        std::uint64_t done = 0;
        std::uint64_t total = 0;
        std::ranges::for_each(operations, [&](const Operation& operation) { total += operation.bytes(); });
        dredge::detail::parallel_for(operations.size(), merging.groups_at_once(), [&](std::size_t i) {
            std::optional<Error> error;
            dredge::detail::contain(error, service_->path(), [&] { execution.write(i, options_->verify); });
            if (error && (error->kind() == ErrorKind::io || error->kind() == ErrorKind::cancelled)) {
                throw Error(*error);
            }
            const std::scoped_lock lock(mutex);
            if (error) {
                fault = inspections_[merging.key_of(operations[i])].error = error;
            }
            if (options_->progress) {
                options_->progress(done += operations[i].bytes(), total);
            }
        });
        return fault;
    }

    /// So that one bad page does not hold up every other group.
    bool withdraw_if_unseen(const Execution& execution, const std::string& instant) {
        bool is_unseen = false;
        service_->exclusively([&] {
            service_->reload();
            std::vector<std::string> names = instants_but_cleans();
            std::erase_if(names, [&](const std::string& name) { return name.starts_with(instant + ".compaction."); });
            is_unseen = names == planned_on_;
            if (is_unseen) {
                execution.withdraw();
            }
        });
        return is_unseen;
    }

    /// Those of a run that was killed just after its commit.
    void remove_spent_markers() const {
        for (const FileInfo& folder : list_folder(service_->fs(), join_path(service_->path(), markers_folder))) {
            const auto is_its_plan = [&](const InstantFile& file) {
                return file.name == folder.name + ".compaction.requested";
            };
            if (state().history().is_committed(folder.name) &&
                std::ranges::any_of(state().instant_files, is_its_plan)) {
                remove_tree(service_->fs(), service_->path(), join_path(markers_folder, folder.name));
            }
        }
    }

    void record(const Compaction& compaction, const std::vector<NewBase>& bases) {
        if (!compaction.instant.empty()) {
            report_.instants.push_back(compaction.instant);
        }
        for (std::size_t i = 0; i < bases.size(); ++i) {
            const Operation& operation = compaction.operations[i];
            rewrite::GroupReport group{
                .partition = operation.group.first,
                .reason = dredge::detail::counted(operation.slice.logs.size(), "log") + " to merge",
                .outputs = std::vector(report_.applied ? 1 : 0, bases[i].file.path),
                .files_out = 1,
                .bytes_in = operation.bytes(),
                .bytes_out = bases[i].file.bytes,
                .rows_purged = bases[i].deleted};
            std::ranges::transform(files_of(operation.slice), std::back_inserter(group.inputs), &DataFile::path);
            report_.add_group(std::move(group));
            report_.file_groups.push_back(operation.name());
        }
    }

    Service* service_;
    std::shared_ptr<const columnar::Rule> rule_;
    const CompactOptions* options_;
    CompactionReport report_;
    Inspections inspections_;
    std::optional<CompactionPlanner> planner_;
    std::vector<Compaction> compactions_;
    std::vector<std::string> planned_on_;
};

}  // namespace dredge::hudi::detail
