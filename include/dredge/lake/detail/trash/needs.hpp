#pragma once

#include <dredge/delta/needs.hpp>
#include <dredge/iceberg/needs.hpp>
#include <dredge/lake/detail/trash/layout.hpp>
#include <dredge/lake/jobs/open_table.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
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
        const OpenTable table(table_, threads_);
        const bool is_delta = table_.format == RootKind::delta;
        const std::string state = is_delta ? table.as_delta().fingerprint() : table.as_iceberg().fingerprint();
        if (!state.empty() && state == state_) {
            return {};
        }
        const NeedsTest is_needed =
            is_delta ? delta::needs_test(table.as_delta(), now_) : iceberg::needs_test(table.as_iceberg(), threads_);
        state_ = state;
        std::vector<File> needed;
        for (const RunContents& run : runs_) {
            for (const PlannedFile& file : run.files) {
                if (is_needed({.path = file.path, .time = run.time, .retention = run.retention})) {
                    needed.push_back({&run, &file});
                }
            }
        }
        return needed;
    }

private:
    Table table_;
    std::span<const RunContents> runs_;
    Time now_;
    std::size_t threads_;
    std::string state_;
};

}  // namespace dredge::lake::detail
