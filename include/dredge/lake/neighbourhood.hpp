#pragma once

#include <dredge/lake/jobs.hpp>
#include <dredge/lake/tables.hpp>

#include <cstddef>
#include <memory>
#include <utility>

namespace dredge::lake {

namespace detail {
class LakeView;
}

/// What the other tables of a lake need, for a cleaner that runs on one table. A sweep makes its own.
class Neighbourhood {
public:
    /// Reads the metadata of every other table in `lake`'s sight. Of `table` it takes the path and the
    /// format, and the name if it is in a catalog. It need not lie in the lake.
    Neighbourhood(Time now, const Lake& lake, Table table, std::size_t threads = 0);

    template <Clock C>
    Neighbourhood(const C& clock, const Lake& lake, Table table, std::size_t threads = 0)
        : Neighbourhood(Time{clock.now()}, lake, std::move(table), threads) {}

    /// For the options of a job with these traits.
    [[nodiscard]] Surroundings surroundings(const JobTraits& job) const;
    [[nodiscard]] Surroundings surroundings(Job job) const;

    /// Call it after the job, with the file system that the job ran on. It reads the tables that have
    /// changed meanwhile. A file that went and that one now needs is brought back from the trash, or
    /// else listed as `lost`.
    void look_again(const AnyFs& fs, Receipt& receipt) const;

private:
    std::shared_ptr<const detail::LakeView> view_;
    Time now_;
    std::size_t threads_;
    std::shared_ptr<const dredge::detail::Claims> claims_;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/neighbourhood.hpp>
#endif
