#pragma once

#include <dredge/lake/health.hpp>
#include <dredge/lake/policy.hpp>
#include <dredge/lake/sweep.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

struct DoctorOptions {
    /// Added to the commands suggested for a catalog's tables, as in {"--catalog", url}.
    std::vector<std::string> catalog_arguments{};
    std::size_t threads = 0;
    /// Called after each table, one call at a time, with the tables done and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
    /// With one, what is reclaimable is what a sweep under it would delete, whatever its budget.
    std::shared_ptr<const Policy> policy{};
    /// With `rewrite_jobs()`, each Delta and Iceberg table shows what a compaction would gain.
    std::vector<AnyJob> rewrites{};
    /// These two are for `examine_lake`. The price is that of a GiB for a month, in any currency.
    std::optional<double> price{};
    bool is_strict = false;
};

/// The health of a whole lake.
struct Checkup {
    std::vector<Health> tables{};  ///< Those with the most to reclaim first.
    /// Of all under the root; without a root, of the tables' folders.
    ByteAccount account{};
    std::optional<double> price{};
    std::vector<std::string> notices{};
    /// For a strict check: each pattern that matches nothing, and each table that is skipped or cannot be read.
    std::vector<std::string> strict_failures{};

    [[nodiscard]] double monthly_cost(std::uint64_t bytes) const {
        return price.value_or(0) * static_cast<double>(bytes) / 0x1p30;
    }

    [[nodiscard]] Rewriting compaction() const {
        Rewriting all;
        for (const Health& table : tables) {
            const Rewriting own = table.compaction.value_or(Rewriting{});
            all = {all.files_in + own.files_in, all.files_out + own.files_out, all.bytes_in + own.bytes_in,
                   all.bytes_out + own.bytes_out, all.rows_purged + own.rows_purged};
        }
        return all;
    }
};

inline void respell(Checkup& checkup, const Spelling& spelling) {
    spelling.apply_to(checkup.tables);
    spelling.apply_to(checkup.account.held);
}

/// `examine`, with an account of every byte under the lake's root.
[[nodiscard]] Checkup examine_lake(const AnyClock& clock, const Lake& lake, const DoctorOptions& options = {});

/// The health of each table, those with the most to reclaim first. It changes nothing.
/// A table that cannot be read has an error in its `plan`.
[[nodiscard]] std::vector<Health> examine(const AnyClock& clock, std::span<const Table> tables,
                                          const DoctorOptions& options = {});

template <Clock C>
[[nodiscard]] std::vector<Health> examine(const C& clock, std::span<const Table> tables,
                                          const DoctorOptions& options = {}) {
    return examine(AnyClock(clock), tables, options);
}

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/doctor.hpp>

#include <memory>
#include <optional>
#endif
