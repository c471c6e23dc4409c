#pragma once

#include <dredge/lake/detail/sweep/lake_view.hpp>
#include <dredge/lake/tables.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

/// What the other tables of a lake need, for a cleaner that runs on one table. A sweep makes its own.
class Neighbourhood {
public:
    /// Reads the metadata of every other table in `lake`'s sight. Of `table` it takes the path and the
    /// format, and the name if it is in a catalog. It need not lie in the lake.
    template <Clock C>
    Neighbourhood(const C& clock, const Lake& lake, Table table, std::size_t threads = 0)
        : view_(view_of(lake, std::move(table))),
          now_(clock.now()),
          threads_(threads),
          claims_(view_.read_claims({}, nullptr, now_, threads)) {}

    /// For the job's options.
    [[nodiscard]] Surroundings surroundings(Job job) const {
        Surroundings result = view_.surroundings(0, job, claims_);
        add_notices(*claims_, result.notices);
        return result;
    }

    /// Call it after the job, with the file system that the job ran on. It reads the tables that have
    /// changed meanwhile. A file that went and that one now needs is brought back from the trash, or
    /// else listed as `lost`.
    void look_again(const AnyFs& fs, Receipt& receipt) const {
        if (!receipt.removed.empty() || !receipt.failed.empty()) {
            const auto claims = view_.read_claims({}, claims_.get(), now_, threads_);
            view_.recover(0, *claims, fs, receipt);
            add_notices(*claims, receipt.notices);
        }
    }

private:
    static void add_notices(const detail::Claims& claims, std::vector<std::string>& notices) {
        for (const detail::Needs& needs : claims.tables()) {
            std::string notice = detail::LakeView::notice_of(needs);
            if (!notice.empty() && std::ranges::count(notices, notice) == 0) {
                notices.push_back(std::move(notice));
            }
        }
    }

    static detail::LakeView view_of(const Lake& lake, Table table) {
        table.sight = lake.sight ? lake.sight : std::make_shared<Sight>(Sight{.tables = lake.tables});
        return detail::LakeView({&table, 1});
    }

    detail::LakeView view_;
    Time now_;
    std::size_t threads_;
    std::shared_ptr<const detail::Claims> claims_;
};

}  // namespace dredge::lake
