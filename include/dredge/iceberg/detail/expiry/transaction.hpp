#pragma once

#include <dredge/iceberg/detail/expiry/planner.hpp>
#include <dredge/iceberg/detail/expiry/unused.hpp>
#include <dredge/table/commit.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>

namespace dredge::iceberg::detail {

/// Whether all that `earlier` would remove may still be removed.
inline bool is_part_of(const Expiry& earlier, const Expiry& later) {
    const std::unordered_set<std::int64_t> allowed(later.snapshot_ids.begin(), later.snapshot_ids.end());
    return earlier.refs == later.refs &&
           std::ranges::all_of(earlier.snapshot_ids, [&](std::int64_t id) { return allowed.contains(id); });
}

/// An expiry as a `Transaction`, with the plan of the files that may go once it has landed.
class ExpiryTransaction {
public:
    using State = TableHandle;

    /// `approved` may be null.
    ExpiryTransaction(TableHandle table, AnyClock clock, const ExpiryOptions& options, const Plan* approved)
        : table_(std::move(table)), clock_(std::move(clock)), options_(&options), approved_(approved) {}

    [[nodiscard]] State load() const { return table_.newest(); }

    [[nodiscard]] static RetryRules retry_rules(const State& base) { return retry_rules_of(base.state(), {}); }

    bool prepare(const State& handle, std::int64_t attempt) {
        const Table& base = handle.state();
        Plan empty = start_plan(handle, options_->surroundings, options_->read.threads);
        require_certain(base);
        if (approved_ != nullptr) {
            require_approval_for(base.root(), base.metadata().uuid, *approved_);
        }
        const Retention retention = decide_retention(handle, *options_, clock_.now(), approved_);
        // A table that commits faster than it can be planned would win every race. From the third
        // attempt the last plan stands if the rules still allow it; its guard reads the new commits.
        if (attempt >= 2 && planned_->plan.root == base.root() && is_part_of(expiry_, retention.expiry)) {
            expiry_.time = retention.expiry.time;
            base_plan_on(base, planned_->plan);
            const bool keeps_more = expiry_.snapshot_ids.size() != retention.expiry.snapshot_ids.size();
            unused_ = keeps_more ? RemoveUnused{} : retention.unused;
        } else {
            planned_ = ExpiryPlanner(handle.fs(), base, retention, *options_, std::move(empty)).run();
            expiry_ = retention.expiry;
            unused_ = retention.unused;
        }
        return !expiry_.empty() || !unused_.empty();
    }

    [[nodiscard]] CommitResult send(const State& base) const {
        return base.catalog().update(base.name(), base.state(), commit_on(base));
    }

    [[nodiscard]] bool has_landed(const State& base, const State& now) const {
        require_same_table(base.state(), now.state());
        return iceberg::has_landed(commit_on(base), now.state().metadata());
    }

    /// `base` is the state on which it landed.
    Receipt delete_files(const State& base, const ApplyOptions& options) && {
        Receipt receipt = apply_guarded(base, std::move(*planned_), options);
        receipt.versions_lost = expiry_.snapshot_ids;  // The commit lost them, whatever was deleted.
        return receipt;
    }

private:
    [[nodiscard]] Commit commit_on(const State& base) const {
        const Metadata& metadata = base.state().metadata();
        Commit commit = to_commit(expiry_, metadata);
        if (!unused_.empty()) {
            commit.requirements.emplace_back(RequireCurrentSchema{metadata.current_schema_id});
            commit.requirements.emplace_back(RequireDefaultSpec{metadata.default_spec_id});
            commit.updates.emplace_back(unused_);
        }
        return commit;
    }

    TableHandle table_;
    AnyClock clock_;
    const ExpiryOptions* options_;
    const Plan* approved_;
    std::optional<GuardedPlan> planned_;
    Expiry expiry_;
    RemoveUnused unused_;
};

}  // namespace dredge::iceberg::detail
