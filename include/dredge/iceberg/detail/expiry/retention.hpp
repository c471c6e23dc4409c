#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>
#include <dredge/iceberg/options.hpp>

#include <optional>
#include <ranges>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

// Which snapshots and refs an expiry keeps. It reads no files.
namespace dredge::iceberg::detail {

struct Retention {
    Expiry expiry{};
    /// The current snapshot first, then in the order of the rules that keep them.
    std::vector<const Snapshot*> kept{};
    /// What keeps each; empty for the current snapshot.
    std::vector<Reason> reasons{};
    std::vector<Setting> settings{};
    std::vector<std::string> notices{};
    RemoveUnused unused{};

    [[nodiscard]] bool changes_nothing() const { return expiry.empty() && unused.empty(); }
};

class RetentionRules {
public:
    struct Rule {
        std::int64_t value = 0;
        std::string origin{};
    };

    static Rule max_age_of(const Table& table, std::optional<Duration> given) {
        return resolve(table, given ? std::optional{given->count()} : std::nullopt, "max-snapshot-age-ms",
                       Duration{std::chrono::days{5}}.count());
    }

    RetentionRules(const Table& table, const ExpiryOptions& options, Time now, const Plan* approved)
        : metadata_(&table.metadata()),
          now_(now),
          least_age_(options.min_retention),
          named_(options.snapshot_ids.begin(), options.snapshot_ids.end()),
          approved_(approved) {
        if (options.keep_last.value_or(1) < 1 || options.older_than.value_or(Duration{}) < Duration{}) {
            throw Error(ErrorKind::invalid_argument, "",
                        "option `keep_last` must be at least 1, and option `older_than` not negative");
        }
        max_age_ = at_least_the_floor(max_age_of(table, options.older_than));
        min_count_ = resolve(table, options.keep_last, "min-snapshots-to-keep", 1);
        max_ref_age_ = at_least_the_floor(resolve(table, std::nullopt, "max-ref-age-ms", unlimited));
        for (const Snapshot& snapshot : metadata_->snapshots) {
            by_id_.emplace(snapshot.id, &snapshot);
        }
        if (approved != nullptr) {
            approved_ids_.insert(approved->versions_lost.begin(), approved->versions_lost.end());
        }
    }

    Retention decide() && {
        result_.expiry.time = now_;
        result_.settings = {{"max snapshot age", shown_age(max_age_), max_age_.origin},
                            {"min snapshots to keep", std::to_string(min_count_.value), min_count_.origin},
                            {"max ref age", shown_age(max_ref_age_), max_ref_age_.origin}};
        if (const auto main = metadata_->refs.find("main"); main != metadata_->refs.end()) {
            keep_ref(main->first, main->second);
        }
        for (const auto& [name, ref] : metadata_->refs) {
            if (name != "main" && !drops_ref(name, ref)) {
                keep_ref(name, ref);
            }
        }
        // Java keeps these too. They may be staged writes that are about to be published.
        const std::string staged =
            "snapshots on no branch, newer than " + shown_age(max_age_) + " (" + max_age_.origin + ")";
        for (const Snapshot& snapshot : metadata_->snapshots) {
            if (!on_a_ref_.contains(snapshot.id) && is_within(snapshot, max_age_)) {
                keep(snapshot, {"within_retention"_code, staged});
            }
        }
        expire_the_rest();
        look_for_checkpoints();
        return std::move(result_);
    }

private:
    static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

    static Rule resolve(const Table& table, std::optional<std::int64_t> option, const char* key, std::int64_t usual) {
        if (option) {
            return {*option, "given for this run"};
        }
        const std::string name = std::string("history.expire.") + key;
        const auto value = properties_of(table).count(name);
        return value ? Rule{*value, "table property " + name} : Rule{usual, "default"};
    }

    [[nodiscard]] Rule at_least_the_floor(Rule age) const {
        const bool is_too_short = least_age_ > Duration{} && age.value < least_age_.count();
        return is_too_short ? Rule{least_age_.count(), "the minimum retention"} : std::move(age);
    }

    [[nodiscard]] Rule own_or(std::optional<Duration> own, const Rule& general) const {
        return own ? at_least_the_floor({own->count(), "the ref's own setting"}) : general;
    }

    static std::string shown_age(const Rule& age) {
        constexpr Duration longest = std::chrono::days{100'000};
        return age.value > longest.count() ? "unlimited" : format_duration(Duration{age.value});
    }

    [[nodiscard]] bool is_within(const Snapshot& snapshot, const Rule& age) const {
        return snapshot.timestamp >= time_before(now_, Duration{age.value});
    }

    [[nodiscard]] const Snapshot* find(std::optional<std::int64_t> id) const {
        const auto found = id ? by_id_.find(*id) : by_id_.end();
        return found == by_id_.end() ? nullptr : found->second;
    }

    bool drops_ref(const std::string& name, const Ref& ref) {
        const Snapshot* head = find(ref.snapshot_id);
        const Rule max_age = own_or(ref.max_ref_age, max_ref_age_);
        if (head != nullptr && (is_within(*head, max_age) || !may_drop(name, ref))) {
            return false;
        }
        result_.expiry.refs.push_back(name);
        const std::string why = "older than " + shown_age(max_age) + "; " + max_age.origin;
        result_.settings.push_back({"expired ref", name, head != nullptr ? why : "its snapshot does not exist"});
        return true;
    }

    [[nodiscard]] bool may_drop(const std::string& name, const Ref& ref) const {
        return approved_ == nullptr || approved_ids_.contains(ref.snapshot_id) ||
               std::ranges::count(approved_->refs_lost, name) != 0;
    }

    void keep_ref(const std::string& name, const Ref& ref) {
        const std::string label = (ref.is_branch ? "branch " : "tag ") + name;
        if (named_.contains(ref.snapshot_id)) {
            throw Error(
                ErrorKind::refused, "",
                "snapshot " + std::to_string(ref.snapshot_id) + " cannot expire while " + label + " points at it");
        }
        const Snapshot* head = find(ref.snapshot_id);
        keep(*head, name == "main" ? Reason{} : Reason{"kept_by_ref"_code, label});
        on_a_ref_.insert(head->id);
        if (!ref.is_branch) {
            return;
        }
        const Rule age = own_or(ref.max_snapshot_age, max_age_);
        const Rule count =
            ref.min_snapshots_to_keep ? Rule{*ref.min_snapshots_to_keep, "the ref's own setting"} : min_count_;
        const std::string by_count = label + ": its last " +
                                     counted(static_cast<std::uint64_t>(count.value), "snapshot") + " (" +
                                     count.origin + ")";
        const std::string by_age = label + ": snapshots newer than " + shown_age(age) + " (" + age.origin + ")";
        bool is_kept = true;
        // The count of snapshots bounds the walk, in case the parents form a circle.
        for (std::int64_t depth = 0; head != nullptr && depth < std::ssize(by_id_);
             ++depth, head = find(head->parent_id)) {
            on_a_ref_.insert(head->id);
            is_kept = is_kept && (depth < count.value || is_within(*head, age));
            if (is_kept) {
                keep(*head, depth < count.value ? Reason{"kept_by_count"_code, by_count}
                                                : Reason{"within_retention"_code, by_age});
            }
        }
    }

    void keep(const Snapshot& snapshot, const Reason& reason) {
        if (!named_.contains(snapshot.id) && kept_ids_.insert(snapshot.id).second) {
            result_.kept.push_back(&snapshot);
            result_.reasons.push_back(reason);
        }
    }

    void expire_the_rest() {
        for (const Snapshot& snapshot : metadata_->snapshots) {
            if (kept_ids_.contains(snapshot.id)) {
                continue;
            }
            if (approved_ == nullptr || approved_ids_.contains(snapshot.id)) {
                result_.expiry.snapshot_ids.push_back(snapshot.id);
            } else {
                result_.kept.push_back(&snapshot);
                result_.reasons.push_back(unapproved_reason());
            }
        }
        for (const std::int64_t id : named_) {
            if (!by_id_.contains(id)) {
                result_.notices.push_back("The table has no snapshot " + std::to_string(id) + ".");
            }
        }
    }

    void look_for_checkpoints() {
        const auto has_one = [](const Snapshot* snapshot) {
            return snapshot->summary.contains("flink.max-committed-checkpoint-id");
        };
        if (std::ranges::any_of(std::views::values(by_id_), has_one) && std::ranges::none_of(result_.kept, has_one)) {
            result_.notices.emplace_back(
                "This removes the last snapshot with flink.max-committed-checkpoint-id. A Flink job that is restored "
                "afterwards cannot tell what it has committed, and may commit rows twice.");
        }
    }

    const Metadata* metadata_;
    Time now_;
    Duration least_age_;
    std::unordered_set<std::int64_t> named_;
    const Plan* approved_;
    std::unordered_set<std::int64_t> approved_ids_;
    Rule max_age_;
    Rule min_count_;
    Rule max_ref_age_;
    std::unordered_map<std::int64_t, const Snapshot*> by_id_;
    std::unordered_set<std::int64_t> on_a_ref_;
    std::unordered_set<std::int64_t> kept_ids_;
    Retention result_;
};

}  // namespace dredge::iceberg::detail
