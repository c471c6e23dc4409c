#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/expiry/planner.hpp>
#include <dredge/iceberg/options.hpp>

#include <algorithm>
#include <optional>
#include <string_view>
#include <thread>
#include <unordered_set>
#include <utility>

namespace dredge::iceberg {
namespace detail {

inline bool has_landed(const Expiry& expiry, const Metadata& now) {
    const std::unordered_set<std::int64_t> expired(expiry.snapshot_ids.begin(), expiry.snapshot_ids.end());
    return std::ranges::none_of(now.snapshots,
                                [&](const Snapshot& snapshot) { return expired.contains(snapshot.id); }) &&
           std::ranges::none_of(expiry.refs, [&](const std::string& ref) { return now.refs.contains(ref); });
}

/// Whether all that `earlier` would remove may still be removed.
inline bool is_part_of(const Expiry& earlier, const Expiry& later) {
    const std::unordered_set<std::int64_t> allowed(later.snapshot_ids.begin(), later.snapshot_ids.end());
    return earlier.refs == later.refs &&
           std::ranges::all_of(earlier.snapshot_ids, [&](std::int64_t id) { return allowed.contains(id); });
}

template <FileSystem Fs, Catalog C>
class ExpiryRun {
public:
    ExpiryRun(const Fs& fs, const C& catalog, std::string_view name, const ExpiryOptions& options,
              const ApplyOptions& apply_options)
        : fs_(&fs), catalog_(&catalog), name_(name), options_(&options), apply_options_(&apply_options) {}

    Receipt run(const std::function<Time()>& now) && {
        for (std::int64_t attempt = 0;; ++attempt) {
            const Table base = catalog_->load(name_);
            Plan empty = start_plan(*fs_, base, options_->surroundings, options_->read.threads);
            require_certain(base);
            if (apply_options_->approved != nullptr) {
                require_approval_for(base.root(), base.metadata().uuid, *apply_options_->approved);
            }
            const std::int64_t retries = count_property(base, "commit.retry.num-retries").value_or(4);
            const std::int64_t first_wait_ms = count_property(base, "commit.retry.min-wait-ms").value_or(100);
            plan(base, now(), attempt, std::move(empty));
            if (apply_options_->stop.stop_requested()) {
                throw Error(ErrorKind::cancelled, base.root(), "stopped before the commit; nothing was changed");
            }
            if (expiry_.empty() || commit(base)) {
                Receipt receipt = apply_guarded(*fs_, *catalog_, name_, base, std::move(*planned_), *apply_options_);
                receipt.versions_lost = expiry_.snapshot_ids;  // The commit lost them, whatever was deleted.
                return receipt;
            }
            if (attempt >= retries) {
                throw Error(ErrorKind::conflict, base.root(),
                            "other writers committed first, " + counted(attempt + 1, "time") +
                                " in a row; nothing was changed, so run it again");
            }
            constexpr std::int64_t longest_wait_ms = 60'000;
            const std::int64_t wait_ms = std::min(first_wait_ms, longest_wait_ms)
                                         << std::min<std::int64_t>(attempt, 20);
            std::this_thread::sleep_for(Duration{std::min(wait_ms, longest_wait_ms)});
        }
    }

private:
    void plan(const Table& base, Time now, std::int64_t attempt, Plan empty) {
        const Retention retention = RetentionRules(base, *options_, now, apply_options_->approved).decide();
        // A table that commits faster than it can be planned would win every race. From the third
        // attempt the last plan stands if the rules still allow it; its guard reads the new commits.
        if (attempt >= 2 && planned_->plan.root == base.root() && is_part_of(expiry_, retention.expiry)) {
            expiry_.time = now;
            base_plan_on(base, planned_->plan);
            return;
        }
        planned_ = ExpiryPlanner<Fs>(*fs_, base, retention, *options_, std::move(empty)).run();
        expiry_ = retention.expiry;
    }

    /// False after a conflict. Whatever the catalog replies, only a reload proves that a commit landed.
    [[nodiscard]] bool commit(const Table& base) const {
        std::optional<Error> failure;
        try {
            catalog_->commit(name_, base, expiry_);
        } catch (const Error& error) {
            const ErrorKind kind = error.kind();
            if (kind != ErrorKind::conflict && kind != ErrorKind::unknown_outcome && kind != ErrorKind::io) {
                throw;
            }
            failure = error;
        }
        const Table now = reload_after_commit(base);
        require_same_table(base, now);
        if (has_landed(expiry_, now.metadata())) {
            return true;
        }
        if (failure && failure->kind() == ErrorKind::conflict) {
            return false;
        }
        throw_unknown(base, failure ? failure->what() : "the catalog accepted it, but does not show it");
    }

    [[nodiscard]] Table reload_after_commit(const Table& base) const {
        try {
            return catalog_->load(name_);
        } catch (const Error& error) {
            throw_unknown(base, error.what());
        }
    }

    [[noreturn]] static void throw_unknown(const Table& base, const std::string& cause) {
        throw Error(ErrorKind::unknown_outcome, base.root(),
                    "nothing proves that the commit landed (" + cause + "); nothing was deleted, so run it again");
    }

    const Fs* fs_;
    const C* catalog_;
    std::string_view name_;
    const ExpiryOptions* options_;
    const ApplyOptions* apply_options_;
    std::optional<GuardedPlan> planned_;
    Expiry expiry_;
};

}  // namespace detail

/// What `expire_snapshots` would do now. It changes nothing.
///
/// `versions_lost` holds the snapshots, and `held` says which ref or setting keeps the rest of the
/// table's past. The setting "metadata file" is the state that was read.
/// Throws `refused` if another system manages the table, `gc.enabled` is false or a retention
/// property is unreadable.
template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Plan plan_expiry(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                               const ExpiryOptions& options = {}) {
    const Table table = catalog.load(name);
    Plan plan = detail::start_plan(fs, table, options.surroundings, options.read.threads);
    const detail::Retention retention = detail::RetentionRules(table, options, clock.now(), nullptr).decide();
    return detail::ExpiryPlanner<Fs>(fs, table, retention, options, std::move(plan)).run().plan;
}

/// Plans, commits, and then deletes the files that only the expired snapshots reached.
///
/// With `apply_options.approved`, it expires only snapshots in that plan's `versions_lost`. The
/// receipt's "metadata file" is the one that was current just before the commit.
///
/// When it throws, it has deleted nothing: `refused` for a guess or another table's approval,
/// `conflict` once the table's `commit.retry.num-retries` are used up, `unknown_outcome` if no
/// reload shows the commit.
template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Receipt expire_snapshots(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                       const ExpiryOptions& options = {}, const ApplyOptions& apply_options = {}) {
    return detail::ExpiryRun<Fs, C>(fs, catalog, name, options, apply_options).run([&] { return Time{clock.now()}; });
}

}  // namespace dredge::iceberg
