#pragma once

#include <dredge/hudi/detail/compact/base_writer.hpp>
#include <dredge/hudi/detail/compact/planner.hpp>

#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

/// Takes one published plan from requested to completed. Only its first and last steps need the lock.
class Execution {
public:
    /// All must outlive it.
    Execution(Service& service, const Merging& merging, const Compaction& compaction)
        : service_(&service), merging_(&merging), compaction_(&compaction), bases_(compaction.operations.size()) {}

    void start() {
        service_->exclusively([&] {
            service_->catch_up();
            const PendingWork plan = require_pending();
            if (plan.instant.state == InstantState::requested) {
                service_->publish(instant() + ".compaction.inflight", "");
            }
            remove_hudis_attempt();
        });
    }

    /// On any thread.
    void write(std::size_t operation, bool verifies) {
        bases_[operation] = BaseWriter(*merging_, compaction_->operations[operation], instant()).write(verifies);
    }

    void complete() {
        service_->exclusively([&] {
            service_->reload();
            require_standing();
            std::set<std::string> outputs;
            for (const NewBase& base : bases_) {
                outputs.insert(base.file.path);
            }
            // Hudi would take a second base of this instant for committed too.
            remove_bases([&](const std::string& path) { return !outputs.contains(path); });
            // The schema of now, since some readers take the table's from its newest commit of any kind.
            service_->complete(instant(), "commit",
                               format_compaction_commit(state().config(), schema_text_of(state().table),
                                                        compaction_->operations, bases_));
        });
    }

    /// After a failure. The files stay for the next run, unless the plan is no longer pending.
    void abandon() const {
        const auto finishing = dredge::detail::StopScope::finishing();
        dredge::detail::attempt([&] {
            service_->catch_up();
            std::ignore = require_pending();
        });
    }

    /// Only for a plan that no writer can have seen. At each step, what is left can still be run.
    void withdraw() const {
        remove_bases([](const std::string& /*path*/) { return true; });
        remove_tree(service_->fs(), service_->path(), join_path(markers_folder, instant()));
        for (const char* state_name : {".compaction.inflight", ".compaction.requested"}) {
            remove_uncommitted(service_->fs(), state().timeline_folder, {instant() + state_name});
        }
    }

    [[nodiscard]] const std::vector<NewBase>& bases() const { return bases_; }

private:
    [[nodiscard]] const std::string& instant() const { return compaction_->instant; }
    [[nodiscard]] const TableState& state() const { return service_->state(); }

    [[noreturn]] void throw_conflict(const std::string& what) const {
        throw Error(ErrorKind::conflict, service_->path(),
                    "the compaction " + instant() + " was not completed by Dredge, because " + what);
    }

    [[nodiscard]] PendingWork require_pending() const {
        const std::vector<PendingWork> pending = read_pending_work(service_->fs(), state());
        const auto own =
            std::ranges::find(pending, instant(), [](const PendingWork& work) { return work.instant.time; });
        if (own == pending.end()) {
            remove_own_bases();
            throw_conflict("another process has completed or unscheduled it");
        }
        require_no_metadata_table(*service_, false);
        require_no_earlier_write(*service_, pending, instant());
        return *own;
    }

    void require_standing() const {
        const PendingWork plan = require_pending();
        if (plan.instant.state != InstantState::inflight) {
            remove_own_bases();
            throw_conflict("a writer has rolled it back");
        }
        std::multiset<std::string> planned;
        for (const PlannedSlice& slice : plan.slices) {
            planned.insert(operation_for(state(), instant(), slice).fingerprint(state().history()));
        }
        std::set<std::pair<std::string, std::uint64_t>> stored;
        for (const NamedFile& unfinished : state().loose.unfinished) {
            stored.emplace(unfinished.file.path, unfinished.file.bytes);
        }
        for (std::size_t i = 0; i < bases_.size(); ++i) {
            const Operation& operation = compaction_->operations[i];
            if (planned.size() != bases_.size() ||
                !planned.contains(operation.fingerprint(*merging_->table().history))) {
                throw_conflict("the files of " + dredge::detail::in_quotes(operation.name()) +
                               " have changed; run again");
            }
            if (!stored.contains({bases_[i].file.path, bases_[i].file.bytes})) {
                remove_own_bases();
                throw_conflict("another process has removed " + dredge::detail::in_quotes(bases_[i].file.path));
            }
        }
    }

    /// A rollback that came before they were written has not seen them. Another run of Dredge may have committed them.
    void remove_own_bases() const {
        std::vector<std::string> paths;
        for (const NewBase& base : bases_) {
            if (!base.file.path.empty() && !state().history().claims.contains(base.file.path)) {
                paths.push_back(base.file.path);
            }
        }
        service_->confirm_turn();
        remove_uncommitted(service_->fs(), service_->path(), paths);
    }

    void remove_bases(const std::function<bool(const std::string&)>& is_unwanted) const {
        std::vector<std::string> paths;
        for (const NamedFile& named : state().loose.unfinished) {
            if (!named.is_log && named.file.instant == instant() && is_unwanted(named.file.path)) {
                paths.push_back(named.file.path);
            }
        }
        if (!paths.empty()) {
            service_->confirm_turn();
            remove_uncommitted(service_->fs(), service_->path(), paths);
        }
    }

    /// While the lists of Hudi's timeline server are there, its rollback reads those and overlooks our markers.
    void remove_hudis_attempt() const {
        const std::string markers = join_path(markers_folder, instant());
        if (service_->fs().stat(join_path(join_path(service_->path(), markers), "MARKERS.type"))) {
            remove_bases([](const std::string& /*path*/) { return true; });
            remove_tree(service_->fs(), service_->path(), markers);
        }
    }

    Service* service_;
    const Merging* merging_;
    const Compaction* compaction_;
    std::vector<NewBase> bases_;
};

}  // namespace dredge::hudi::detail
