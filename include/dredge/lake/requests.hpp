#pragma once

#include <dredge/lake/jobs.hpp>
#include <dredge/lake/sweep_options.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// What a `Session` is asked, and what it answers.
namespace dredge::lake {

/// Which tables to work on: those under a root, those of the session's catalog, or both.
struct Scope {
    std::optional<std::string> root{};
    /// Patterns, as in `FindOptions`.
    std::vector<std::string> include{};
    std::vector<std::string> exclude{};
    std::optional<std::string> in_namespace{};
    std::vector<std::string> data_locations{};
};

/// What to do with a plan. By default it is only returned.
struct Intent {
    bool apply = false;
    bool trash = false;
    std::optional<std::string> save_plan{};  ///< A path or a URL.
};

struct JobRequest {
    Intent intent{};
    /// Whatever a table under this root needs is kept, and the table's data there may be deleted.
    std::optional<std::string> lake{};
    std::vector<std::string> data_locations{};
    /// Gives `stop` and `progress`. It is called just before the job runs; until then, ending the process is harmless.
    std::function<ApplyOptions()> on_start{};
};

/// It has a receipt if the job was applied, and otherwise a plan.
struct JobOutcome {
    std::optional<JobPlan> plan{};
    std::optional<JobReceipt> receipt{};
    std::string trash_run{};  ///< Empty unless files went to the trash.
};

struct SweepRequest {
    Intent intent{};
    /// Its `threads`, `jobs`, `workers` and `trash_run` are the session's to set. Its `progress` is of the planning.
    SweepOptions options{};
    std::function<void(std::size_t, std::size_t)> apply_progress{};
    /// Without this, plans that are applied keep only the count and the size of their files, which halves the memory.
    bool keeps_planned_files = true;
    /// The folder for the receipts of applied sweeps. With a policy file and a root, the default is `history_folder`
    /// there.
    std::optional<std::string> history{};
    /// Makes a failure of a pattern that matches nothing, of a skipped table or job, and of one that cannot be read.
    bool is_strict = false;
};

struct SweepOutcome {
    std::vector<TablePlan> plans{};
    std::vector<TableReceipt> receipts{};
    std::string run{};  ///< Empty unless the plans were applied.
    bool trashed = false;
    bool cancelled = false;
    Time started{};
    Time finished{};
    /// Of the whole sweep, as whole sentences.
    std::vector<std::string> notices{};
    /// What ended it before any table was changed. Only a stored receipt and the metrics have one: `sweep` throws it.
    std::optional<Error> error{};
    std::size_t unmatched_patterns = 0;
    std::size_t unlisted_folders = 0;
    /// Why a strict sweep has failed, beyond its tables' own failures.
    std::vector<std::string> strict_failures{};

    /// Of the tables.
    [[nodiscard]] std::size_t count(Outcome outcome) const {
        return static_cast<std::size_t>(run.empty() ? std::ranges::count(plans, outcome, &TablePlan::outcome)
                                                    : std::ranges::count(receipts, outcome, &TableReceipt::outcome));
    }

    /// The worst of them.
    [[nodiscard]] Outcome outcome() const {
        if (error || cancelled || unlisted_folders != 0 || !strict_failures.empty()) {
            return error ? outcome_of(*error) : Outcome::failed;
        }
        using enum Outcome;
        for (const Outcome each : {failed, refused, done, planned, deferred, nothing_to_do, skipped}) {
            if (count(each) != 0) {
                return each;
            }
        }
        return nothing_to_do;
    }

    [[nodiscard]] bool ok() const {
        const Outcome whole = outcome();
        return whole != Outcome::failed && whole != Outcome::refused;
    }

    /// What was deleted, but for that which the trash or the store still holds.
    [[nodiscard]] std::uint64_t freed_bytes() const {
        std::uint64_t total = 0;
        for (const TableReceipt& table : receipts) {
            total += table.freed_bytes(trashed);
        }
        return total;
    }
};

struct TraceRequest {
    std::string where{};  ///< A WHERE clause that compares plain columns with constants.
    /// The table's files under this root may be read, and a table there that needs one is named as its holder.
    std::optional<std::string> lake{};
    std::vector<std::string> data_locations{};
    /// Added to the commands for a catalog's table, as in {"--catalog", url}.
    std::vector<std::string> catalog_arguments{};
    std::function<void(std::size_t, std::size_t)> progress{};
};

inline void respell(JobOutcome& outcome, const Spelling& spelling) {
    spelling.apply_to(outcome.plan);
    spelling.apply_to(outcome.receipt);
}

inline void respell(SweepOutcome& outcome, const Spelling& spelling) {
    spelling.apply_to(outcome.plans);
    spelling.apply_to(outcome.receipts);
    spelling.apply_to(outcome.notices);
    spelling.apply_to(outcome.error);
    spelling.apply_to(outcome.strict_failures);
}

}  // namespace dredge::lake
