#pragma once

#include <dredge/lake/jobs.hpp>
#include <dredge/lake/sweep_options.hpp>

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
    /// Its `threads`, `jobs` and `trash_run` are the session's to set. Its `progress` is of the planning.
    SweepOptions options{};
    std::function<void(std::size_t, std::size_t)> apply_progress{};
    /// Without this, plans that are applied keep only the count and the size of their files, which halves the memory.
    bool keeps_planned_files = true;
};

struct SweepOutcome {
    std::vector<TablePlan> plans{};
    std::vector<TableReceipt> receipts{};
    std::string run{};  ///< Empty unless the plans were applied.
    bool trashed = false;
    bool cancelled = false;

    /// What was deleted, but for that which the trash or the store still holds.
    [[nodiscard]] std::uint64_t freed_bytes() const {
        std::uint64_t total = 0;
        for (const TableReceipt& table : receipts) {
            total += table.freed_bytes(trashed);
        }
        return total;
    }
};

inline void respell(JobOutcome& outcome, const Spelling& spelling) {
    spelling.apply_to(outcome.plan);
    spelling.apply_to(outcome.receipt);
}

inline void respell(SweepOutcome& outcome, const Spelling& spelling) {
    spelling.apply_to(outcome.plans);
    spelling.apply_to(outcome.receipts);
}

}  // namespace dredge::lake
