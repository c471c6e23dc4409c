#pragma once

#include <dredge/iceberg/expire.hpp>
#include <dredge/lake/detail/find/patterns.hpp>
#include <dredge/lake/detail/policy/validation.hpp>
#include <dredge/lake/jobs/runner.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// A job with the options that a policy gives it on one table.
struct ScheduledJob {
    AnyJob job;
    std::vector<Setting> settings{};  ///< Those options, under the names that its plans use.
};

inline std::string shown_value(const std::string& key, const JsonValue& value) {
    if (value.is_array()) {
        return value.empty() ? "none" : joined(words_in(value), ", ");
    }
    if (value.is_number() && is_size_key(key)) {
        return format_bytes(value.get<std::uint64_t>());
    }
    return value.is_string() ? value.get<std::string>() : value.dump();
}

/// The rules of a policy that apply to one table, laid over each other. `policy` must outlive it.
class TablePolicy {
public:
    TablePolicy(const Policy& policy, const Table& table, std::string_view root)
        : policy_(&policy), format_(table.format) {
        jobs_ = {names_of(standard_jobs()), "default"};
        std::optional<PolicyValue> own_jobs;
        for (const PolicyRule& rule : policy.rules) {
            const auto applies = [&](const std::string& pattern) { return matches(pattern, table, root); };
            if (rule.match.empty() || std::ranges::any_of(rule.match, applies)) {
                take(rule, own_jobs);
            }
        }
        if (policy.only_jobs) {
            std::vector<std::string> names = *policy.only_jobs;
            std::erase_if(names, [&](const std::string& name) { return own_jobs && !lists(own_jobs->value, name); });
            jobs_ = {names, own_jobs ? "given for this run, within " + own_jobs->origin : "given for this run"};
        } else if (find("trash_retention") != nullptr && !jobs_.value.empty()) {
            jobs_.value.push_back("empty-trash");
        }
    }

    /// Null if no rule sets it.
    [[nodiscard]] const PolicyValue* find(std::string_view key) const {
        const auto found = values_.find(key);
        return found == values_.end() ? nullptr : &found->second;
    }

    [[nodiscard]] const std::string& origin_of_jobs() const { return jobs_.origin; }

    /// In their order, and still without the policy's options.
    [[nodiscard]] std::vector<AnyJob> jobs() const {
        std::vector<AnyJob> chosen;
        std::ranges::copy_if(policy_->jobs, std::back_inserter(chosen), [&](const AnyJob& job) {
            return job.format() == format_ && lists(jobs_.value, job.name());
        });
        return chosen;
    }

    /// How far back the table's versions stay, whatever the table says.
    [[nodiscard]] Duration least_retention() const {
        const bool never_expires =
            format_ == RootKind::iceberg && (find("keep_last") != nullptr || !lists(jobs_.value, Expire::name));
        return never_expires
                   ? Duration::max()
                   : std::max(age("retention").value_or(Duration{}), age("min_retention").value_or(Duration{}));
    }

    /// The value that `job` gets for a key. Nothing if the table's own setting, or the default, stands.
    [[nodiscard]] std::optional<PolicyValue> value_for(const std::string& key, const OpenTable& table) const {
        std::optional<PolicyValue> given = find(key) != nullptr ? std::optional(*find(key)) : std::nullopt;
        if (key != "retention" && key != "log_retention") {
            return given;
        }
        // A vacuum cannot keep to a retention that reaches back further than the log.
        for (const std::string_view floor : {"min_retention", key == "log_retention" && !given ? "retention" : ""}) {
            if (const auto least = age(floor);
                least && *least > (given ? length_of(*given) : own_retention(key, table).length)) {
                // Unless forced, a cleanup keeps the last day anyway, and refuses to be asked for less.
                const bool keeps_a_day = key == "log_retention" && find(key) == nullptr && !is_forced(key);
                given = {format_duration(keeps_a_day ? std::max<Duration>(*least, std::chrono::days{1}) : *least),
                         std::string(floor) + " in " + find(floor)->origin};
            }
        }
        return given;
    }

    [[nodiscard]] static OwnRetention own_retention(const std::string& key, const OpenTable& table) {
        if (table.entry().format == RootKind::iceberg) {
            return iceberg::snapshot_retention(table.as_iceberg().state());
        }
        return key == "retention" ? table.as_delta().file_retention() : table.as_delta().log_retention();
    }

    /// Throws `refused` for an age below its minimum that the policy does not force.
    [[nodiscard]] ScheduledJob schedule(const AnyJob& job, const OpenTable& table) const {
        JsonValue changes = JsonValue::object();
        std::vector<std::pair<KeyedOption, std::string>> origins;
        const bool takes_force = job.options().contains("force");
        for (const KeyedOption& keyed : keyed_options(job)) {
            if (takes_force && is_forced(keyed.key)) {
                changes["force"] = true;
            }
            if (const std::optional<PolicyValue> given = value_for(keyed.key, table)) {
                require_minimum_age(keyed.key, *given, table);
                changes[keyed.option] = given->value;
                origins.emplace_back(keyed, given->origin);
            }
        }
        ScheduledJob scheduled{job.with_options(changes)};
        const JsonValue options = scheduled.job.options();
        for (const auto& [keyed, origin] : origins) {
            scheduled.settings.push_back({keyed.in_plans.empty() ? keyed.key : keyed.in_plans,
                                          shown_value(keyed.key, options.at(keyed.option)), origin});
        }
        return scheduled;
    }

private:
    static bool lists(const JsonValue& list, std::string_view word) {
        return std::ranges::count(words_in(list), word) != 0;
    }

    static Duration length_of(const PolicyValue& given) { return OptionCodec<Duration>::read(given.value); }

    void take(const PolicyRule& rule, std::optional<PolicyValue>& own_jobs) {
        for (const auto& entry : rule.values) {
            std::erase_if(values_, [&](const auto& earlier) { return are_rivals(entry.first, earlier.first); });
            values_.insert_or_assign(entry.first, entry.second);
            if (entry.first == "jobs") {
                jobs_ = entry.second;
                own_jobs = rule.match.empty() ? std::nullopt : std::optional(entry.second);
            }
        }
    }

    [[nodiscard]] std::optional<Duration> age(std::string_view key) const {
        return find(key) != nullptr ? std::optional(length_of(*find(key))) : std::nullopt;
    }

    [[nodiscard]] bool is_forced(std::string_view key) const {
        return find("force") != nullptr && lists(find("force")->value, key);
    }

    void require_minimum_age(const std::string& key, const PolicyValue& given, const OpenTable& table) const {
        if (std::ranges::count(forceable_keys, key) == 0 || is_forced(key)) {
            return;
        }
        const bool goes_by_table = key == "retention";
        const OwnRetention least = goes_by_table ? own_retention(key, table) : OwnRetention{std::chrono::days{1}};
        if (length_of(given) < least.length) {
            const std::string minimum =
                goes_by_table ? "the table's " + format_duration(least.length) + " (" + least.origin + ")" : "24 hours";
            throw Error(ErrorKind::refused, table.path(),
                        key + " is " + format_duration(length_of(given)) + " (" + given.origin + "), which is below " +
                            minimum + "; add force = [\"" + key +
                            "\"] if no reader or writer can still need those files");
        }
    }

    const Policy* policy_;
    RootKind format_;
    std::map<std::string, PolicyValue, std::less<>> values_;
    PolicyValue jobs_;
};

/// For a `LakeView`. `policy` may be null.
inline auto least_retention_under(std::shared_ptr<const Policy> policy) {
    return [policy = std::move(policy)](const Table& table, std::string_view root) {
        return policy ? TablePolicy(*policy, table, root).least_retention() : Duration{};
    };
}

/// Gives a plan's or a receipt's settings the origins that its job could not know.
inline void credit_policy(std::vector<Setting>& settings, std::span<const Setting> from_policy) {
    for (const Setting& given : from_policy) {
        const auto shown = std::ranges::find(settings, given.name, &Setting::name);
        (shown == settings.end() ? settings.emplace_back() : *shown) = given;
    }
}

/// A sentence for each pattern that matches none of the tables in sight.
inline std::vector<std::string> unmatched_rules(const Policy& policy, const Lake& lake) {
    std::vector<std::string> notices;
    for (const PolicyRule& rule : policy.rules) {
        for (const std::string& pattern : rule.match) {
            if (matches_none(pattern, lake.sight ? lake.sight->tables : lake.tables,
                             lake.sight ? lake.sight->root : "")) {
                notices.push_back("The pattern " + in_quotes(pattern) +
                                  (rule.origin.empty() ? "" : " (" + rule.origin + ")") + " matches no table.");
            }
        }
    }
    return notices;
}

}  // namespace dredge::lake::detail
