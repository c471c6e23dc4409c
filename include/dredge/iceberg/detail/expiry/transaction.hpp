#pragma once

#include <dredge/iceberg/detail/expiry/planner.hpp>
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

    [[nodiscard]] State load() const { return load_table(table_.fs(), table_.catalog(), table_.name()); }

    [[nodiscard]] static RetryRules retry_rules(const State& base) {
        const PropertyReader properties = properties_of(base.state());
        RetryRules rules;
        rules.retries = properties.count("commit.retry.num-retries").value_or(rules.retries);
        rules.backoff.first =
            Duration{properties.count("commit.retry.min-wait-ms").value_or(rules.backoff.first.count())};
        return rules;
    }

    bool prepare(const State& handle, std::int64_t attempt) {
        const Table& base = handle.state();
        Plan empty = start_plan(handle, options_->surroundings, options_->read.threads);
        require_certain(base);
        if (approved_ != nullptr) {
            require_approval_for(base.root(), base.metadata().uuid, *approved_);
        }
        const Retention retention = RetentionRules(base, *options_, clock_.now(), approved_).decide();
        // A table that commits faster than it can be planned would win every race. From the third
        // attempt the last plan stands if the rules still allow it; its guard reads the new commits.
        if (attempt >= 2 && planned_->plan.root == base.root() && is_part_of(expiry_, retention.expiry)) {
            expiry_.time = retention.expiry.time;
            base_plan_on(base, planned_->plan);
        } else {
            planned_ = ExpiryPlanner(handle.fs(), base, retention, *options_, std::move(empty)).run();
            expiry_ = retention.expiry;
        }
        return !expiry_.empty();
    }

    [[nodiscard]] CommitResult send(const State& base) const {
        return base.catalog().update(base.name(), base.state(), to_commit(expiry_, base.state().metadata()));
    }

    [[nodiscard]] bool has_landed(const State& base, const State& now) const {
        require_same_table(base.state(), now.state());
        return iceberg::has_landed(to_commit(expiry_, base.state().metadata()), now.state().metadata());
    }

    /// `base` is the state on which it landed.
    Receipt delete_files(const State& base, const ApplyOptions& options) && {
        Receipt receipt = apply_guarded(base, std::move(*planned_), options);
        receipt.versions_lost = expiry_.snapshot_ids;  // The commit lost them, whatever was deleted.
        return receipt;
    }

private:
    TableHandle table_;
    AnyClock clock_;
    const ExpiryOptions* options_;
    const Plan* approved_;
    std::optional<GuardedPlan> planned_;
    Expiry expiry_;
};

}  // namespace dredge::iceberg::detail
