#pragma once

#include <dredge/lake/health.hpp>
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
};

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
#endif
