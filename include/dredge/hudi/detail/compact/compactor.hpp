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
            if (has_metadata_table()) {
                report_.notices.emplace_back("Hudi's metadata table would be dropped first.");
            }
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
        compactions_ = planner_.emplace(*service_, rule_, *options_, report_).plan();
    }

    [[nodiscard]] bool must_schedule() const { return !compactions_.empty() && compactions_.front().instant.empty(); }

    void carry_out() {
        if (options_->drop_metadata_table && !(compactions_.empty() && has_metadata_table())) {
            drop_and_finish_clean();
        }
        if (must_schedule()) {
            service_->exclusively([&] { schedule(); });
        }
        for (const Compaction& compaction : compactions_) {
            execute(compaction);
        }
        remove_spent_markers();
    }

    void drop_and_finish_clean() {
        service_->exclusively([&] {
            service_->catch_up();
            require_no_metadata_table(*service_, true);
            drop_metadata_table(service_->fs(), service_->path());
        });
        if (has_metadata_table()) {
            report_.notices.emplace_back(
                "Hudi's metadata table was dropped. The next writer that has it on builds it again.");
            service_->reload();
        }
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
    void schedule() {
        service_->catch_up();
        if (instants_but_cleans() != planned_on_) {
            plan();
        }
        if (!must_schedule()) {
            return;
        }
        require_no_metadata_table(*service_, false);
        Compaction& compaction = compactions_.front();
        compaction.instant = service_->new_instant();
        const std::string name = compaction.instant + ".compaction.requested";
        service_->publish(name, format_compaction_plan(state(), compaction.operations));
        if (!service_->joins_lock()) {
            withdraw_unless_alone(name);
        }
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

    void execute(const Compaction& compaction) {
        const std::vector<Operation>& operations = compaction.operations;
        Execution execution(*service_, planner_->merging(), compaction);
        execution.start();
        std::mutex mutex;
        std::uint64_t done = 0;
        std::uint64_t total = 0;
        std::ranges::for_each(operations, [&](const Operation& operation) { total += operation.bytes(); });
        dredge::detail::parallel_for(operations.size(), planner_->merging().groups_at_once(), [&](std::size_t i) {
            execution.write(i, options_->verify);
            const std::scoped_lock lock(mutex);
            if (options_->progress) {
                options_->progress(done += operations[i].bytes(), total);
            }
        });
        execution.complete();
        record(compaction, execution.bases());
        remove_tree(service_->fs(), service_->path(), join_path(markers_folder, compaction.instant));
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
    std::optional<CompactionPlanner> planner_;
    std::vector<Compaction> compactions_;
    std::vector<std::string> planned_on_;
};

}  // namespace dredge::hudi::detail
