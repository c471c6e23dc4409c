#pragma once

#include <dredge/iceberg/detail/reach/live_files.hpp>
#include <dredge/lake/detail/sweep/read_needs.hpp>
#include <dredge/lake/detail/trash/layout.hpp>

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::lake::detail {

/// Finds the files in a table's trash that the table needs after all, as it does after a restore
/// that raced with the run.
class TrashNeeds {
public:
    struct File {
        const RunContents* run;
        const PlannedFile* file;
    };

    TrashNeeds(Table table, std::span<const RunContents> runs, Time now, std::size_t threads)
        : table_(std::move(table)), runs_(runs), now_(now), threads_(threads) {}

    /// Nothing if the table has not changed since the last call. Throws if it cannot be read.
    std::vector<File> read() {
        const Access access = table_.open();
        return table_.format == RootKind::delta ? read_delta(access.fs) : read_iceberg(access);
    }

private:
    std::vector<File> read_delta(const AnyFs& fs) {
        namespace internals = delta::detail;
        const internals::Log<AnyFs> log(fs, table_.path, threads_);
        if (!state_.empty() && state_of(log) == state_) {
            return {};
        }
        const internals::Replay latest = internals::replay_for_history(log);
        internals::LoggedFiles files(log, latest, now_);
        if (files.unreadable_pending_commit()) {
            throw Error(*files.unreadable_pending_commit());
        }
        std::unordered_set<std::string_view> names_elsewhere;
        files.index().for_each([&](const internals::LoggedFile& file) {
            if (file.is_live && file.location.place != internals::Place::inside) {
                names_elsewhere.insert(base_name(file.location.path));
            }
        });
        const Time tables_cutoff = retention_cutoff_of(table_.path, latest.metadata(), now_);
        state_ = state_of(log);
        return select([&](const RunContents& run, const std::string& path) {
            // A journal without a retention shows only that removals before the run were accounted for.
            const Time cutoff = run.retention ? time_before(now_, *run.retention)
                                              : std::max(tables_cutoff, run.time.value_or(Time::min()));
            const internals::LoggedFile* logged = files.index().find(path);
            return (logged != nullptr && logged->is_needed(cutoff)) || names_elsewhere.contains(base_name(path));
        });
    }

    std::vector<File> read_iceberg(const Access& access) {
        const iceberg::Table table = access.catalog.load(access.name);
        if (state_of(table) == state_) {
            return {};
        }
        // The run itself checked the totals, or was told not to.
        iceberg::detail::LiveFiles live({.threads = threads_, .check_totals = false});
        live.add_table(access.fs, table);
        state_ = state_of(table);
        return select([&](const RunContents& /*run*/, const std::string& path) { return live.protects(path); });
    }

    template <class IsNeeded>
    [[nodiscard]] std::vector<File> select(IsNeeded is_needed) const {
        std::vector<File> needed;
        for (const RunContents& run : runs_) {
            for (const PlannedFile& file : run.files) {
                if (is_needed(run, file.path)) {
                    needed.push_back({&run, &file});
                }
            }
        }
        return needed;
    }

    Table table_;
    std::span<const RunContents> runs_;
    Time now_;
    std::size_t threads_;
    std::string state_;
};

}  // namespace dredge::lake::detail
