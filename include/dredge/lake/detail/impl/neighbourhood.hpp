#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/jobs/numbered.hpp>
#include <dredge/lake/detail/sweep/lake_view.hpp>
#include <dredge/lake/neighbourhood.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

inline void add_notices(const Claims& claims, std::vector<std::string>& notices) {
    for (const Needs& needs : claims.tables()) {
        std::string notice = LakeView::notice_of(needs);
        if (!notice.empty() && std::ranges::count(notices, notice) == 0) {
            notices.push_back(std::move(notice));
        }
    }
}

}  // namespace detail

DREDGE_INLINE Neighbourhood::Neighbourhood(Time now, const Lake& lake, Table table, std::size_t threads)
    : now_(now), threads_(threads) {
    table.sight = lake.sight ? lake.sight : std::make_shared<Sight>(Sight{.tables = lake.tables});
    view_ = std::make_shared<detail::LakeView>(std::span<const Table>(&table, 1));
    claims_ = view_->read_claims({}, nullptr, now, threads);
}

DREDGE_INLINE Surroundings Neighbourhood::surroundings(const JobTraits& job) const {
    Surroundings result = view_->surroundings(0, job, claims_);
    detail::add_notices(*claims_, result.notices);
    return result;
}

DREDGE_INLINE Surroundings Neighbourhood::surroundings(Job job) const {
    return surroundings(detail::numbered_job(job).traits());
}

DREDGE_INLINE void Neighbourhood::look_again(const AnyFs& fs, Receipt& receipt) const {
    if (!receipt.removed.empty() || !receipt.failed.empty()) {
        const auto claims = view_->read_claims({}, claims_.get(), now_, threads_);
        view_->recover(0, *claims, fs, receipt);
        detail::add_notices(*claims, receipt.notices);
    }
}

}  // namespace dredge::lake
