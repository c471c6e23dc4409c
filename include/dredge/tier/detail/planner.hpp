#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/tier/detail/extents.hpp>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

// Chooses the objects that a compaction deletes and coalesces. It only reads the index.
namespace dredge::tier::detail {

/// Bounds the memory of a plan. The next run takes the rest.
inline constexpr std::size_t max_plan_objects = 100'000;

struct Candidate {
    Pack pack;
    std::uint64_t live = 0;

    [[nodiscard]] std::uint64_t stale() const { return pack.bytes - live; }

    /// Freeing the most for each byte rewritten means having the smallest live share.
    static bool is_better(const Candidate& left, const Candidate& right) {
        return std::pair(left.live * right.pack.bytes, left.pack.id) <
               std::pair(right.live * left.pack.bytes, right.pack.id);
    }
};

struct Choice {
    std::vector<Pack> dead;
    std::vector<Candidate> partly_dead;  ///< Best first.
    std::vector<Held> held;
    /// More objects than `max_plan_objects` deserve work.
    bool is_partial = false;
};

class ObjectChooser {
public:
    ObjectChooser(int threshold_percent, const CompactionOptions& options)
        : threshold_(static_cast<std::uint64_t>(threshold_percent)), options_(&options) {}

    Choice choose(Sql& sql, Time now) && {
        survey(sql, time_before(now, options_->min_object_age));
        if (stale_ * 100 < threshold_ * total_) {
            dredge::detail::hold(
                choice_.held,
                {"below_threshold"_code, "only " + std::to_string(stale_ * 100 / total_) +
                                             "% of the offloaded data is stale, which is below the threshold"},
                stale_, stale_objects_);
            return std::move(choice_);
        }
        std::ranges::sort(candidates_, Candidate::is_better);
        auto next = candidates_.begin();
        for (; next != candidates_.end() && next->live == 0; ++next) {
            reclaim(*next);
            choice_.dead.push_back(std::move(next->pack));
        }
        const bool exceeds = stale_ * 100 > threshold_ * total_;
        for (; next != candidates_.end(); ++next) {
            consider(*next, exceeds);
        }
        if (young_.files != 0) {
            choice_.held.push_back(young_);
        }
        choice_.is_partial = dropped_candidates_ && stale_ * 100 >= threshold_ * total_ && !is_over_budget_;
        return std::move(choice_);
    }

private:
    /// One pass over a covering index.
    void survey(Sql& sql, Time created_by) {
        auto rows = sql.query(
            "SELECT id, name, bytes, stored, created, (SELECT sum(live) FROM extents WHERE tier_pack = p.id) "
            "FROM packs p WHERE on_tier AND NOT retired");
        while (rows.next()) {
            Candidate candidate{read_pack(rows), rows.size(5)};
            total_ += candidate.pack.bytes;
            if (candidate.live >= candidate.pack.bytes) {
                continue;
            }
            stale_ += candidate.stale();
            ++stale_objects_;
            if (candidate.live != 0 && options_->min_object_age > Duration{0} && rows.time(4) > created_by) {
                ++young_.files;
                young_.bytes += candidate.stale();
                continue;
            }
            candidates_.push_back(std::move(candidate));
            if (candidates_.size() == 2 * max_plan_objects) {
                keep_best();
            }
        }
        keep_best();
    }

    void keep_best() {
        if (candidates_.size() > max_plan_objects) {
            std::ranges::nth_element(candidates_, candidates_.begin() + max_plan_objects, Candidate::is_better);
            candidates_.resize(max_plan_objects);
            dropped_candidates_ = true;
        }
    }

    void consider(Candidate& candidate, bool exceeds) {
        if (!exceeds || stale_ * 100 < threshold_ * total_) {
            dredge::detail::hold(
                choice_.held,
                {"below_threshold"_code, "partly dead, but the stale share that remains is within the threshold"},
                candidate.stale());
        } else if (candidate.live > options_->max_rewrite_bytes - moved_) {
            dredge::detail::hold(choice_.held, {"over_budget"_code, "partly dead, but over the rewrite budget"},
                                 candidate.stale());
            is_over_budget_ = true;
        } else {
            moved_ += candidate.live;
            reclaim(candidate);
            choice_.partly_dead.push_back(std::move(candidate));
        }
    }

    void reclaim(const Candidate& candidate) {
        stale_ -= candidate.stale();
        total_ -= candidate.stale();
    }

    std::uint64_t threshold_;
    const CompactionOptions* options_;
    std::uint64_t total_ = 0;
    std::uint64_t stale_ = 0;
    std::uint64_t stale_objects_ = 0;
    std::uint64_t moved_ = 0;
    Held young_{.reason = "partly dead, but younger than the minimum object age", .code = "too_young"_code};
    std::vector<Candidate> candidates_;
    bool dropped_candidates_ = false;
    bool is_over_budget_ = false;
    Choice choice_;
};

struct RewriteCost {
    std::vector<std::uint64_t> new_object_bytes;
    std::uint64_t reads = 0;
};

/// Packs the live extents as `Mover` will, without reading them.
inline RewriteCost rewrite_cost(Sql& sql, const std::vector<Candidate>& objects, std::uint64_t object_bytes,
                                std::uint64_t best_read_bytes) {
    RewriteCost cost;
    std::size_t extents_in_last = 0;
    for (const Candidate& object : objects) {
        const std::vector<Extent> extents = extents_in_pack(sql, Place::tier, object.pack.id);
        for (std::span rest = extents; !rest.empty(); ++cost.reads) {
            rest = rest.subspan(run_length(rest, Place::tier, best_read_bytes));
        }
        for (const Extent& extent : extents) {
            if (cost.new_object_bytes.empty() ||
                !fits_pack(cost.new_object_bytes.back(), extents_in_last, extent.live, object_bytes)) {
                cost.new_object_bytes.push_back(0);
                extents_in_last = 0;
            }
            cost.new_object_bytes.back() += extent.live;
            ++extents_in_last;
        }
    }
    return cost;
}

}  // namespace dredge::tier::detail
