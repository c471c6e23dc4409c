#pragma once

#include <dredge/merge.hpp>

#include "core_models.hpp"

namespace pin {

// A user's records and policies. Never add a member to one.

struct OwnRecord {
    BOOST_HANA_DEFINE_STRUCT(OwnRecord, (std::string, id), (std::int64_t, ts), (std::optional<std::int64_t>, total));
};

struct OwnNarrowRecord {
    BOOST_HANA_DEFINE_STRUCT(OwnNarrowRecord, (std::string, id), (std::int64_t, ts));
};

struct OwnSettings {
    std::int64_t floor;
};

struct OwnCombiningRecord {
    BOOST_HANA_DEFINE_STRUCT(OwnCombiningRecord, (std::string, id));

    std::optional<OwnCombiningRecord> combine(const OwnCombiningRecord& older) const;
    OwnCombiningRecord pre_combine(const OwnCombiningRecord& older) const;
};

struct OwnRecordWithSettings {
    BOOST_HANA_DEFINE_STRUCT(OwnRecordWithSettings, (std::string, id));

    std::optional<OwnRecordWithSettings> combine(const OwnRecordWithSettings& older, const OwnSettings& settings) const;
    OwnRecordWithSettings pre_combine(const OwnRecordWithSettings& older, const OwnSettings& settings) const;
};

/// Every member of a policy is optional.
struct OwnEmptyPolicy {};

/// Has every member, and uses all that a row offers.
struct OwnPolicy {
    using Reads = Fields<"ts">;
    static constexpr std::string_view strategy_id = "11111111-2222-3333-4444-555555555555";
    static constexpr MergeMode merge_mode = MergeMode::custom;
    static constexpr DeleteMarker delete_marker{"id", "gone"};
    static constexpr bool associative = true;

    static Verdict decide(const auto& older, const auto& newer) {
        if (newer.is_delete() || !older.has(field<"ts">)) {
            return Verdict::newer;
        }
        return older[field<"ts">] > newer[field<"ts">] ? Verdict::older : Verdict::combine;
    }

    static auto combine(const auto& name, const auto& older, const auto& newer) {
        return is_null(newer[name]) ? older[name] : newer[name];
    }

    static bool should_flush(const auto& row) { return row[field<"ts">] > 0; }
};

struct OwnPolicyWithSettings {
    using Reads = Fields<"ts">;

    static Verdict decide(const auto& /*older*/, const auto& newer, const OwnSettings& settings) {
        return newer[field<"ts">] < settings.floor ? Verdict::older : Verdict::combine;
    }

    static auto combine(const auto& name, const auto& /*older*/, const auto& newer, const OwnSettings& /*settings*/) {
        return newer[name];
    }

    static bool should_flush(const auto& row, const OwnSettings& settings) { return row[field<"ts">] > settings.floor; }
};

/// Hands its work to the built-in strategies and rules.
struct OwnDelegatingPolicy {
    using Reads = Fields<"ts">;

    static Verdict decide(const auto& older, const auto& newer) { return EventTime<"ts">::decide(older, newer); }

    static auto combine(const auto& name, const auto& older, const auto& newer) {
        rule::Sum<"ts">::combine(field<"ts">, older, newer);
        rule::Min<"ts">::combine(name, older, newer);
        rule::Max<"ts">::combine(name, older, newer);
        rule::First<"ts">::combine(name, older, newer);
        rule::Last<"ts">::combine(name, older, newer);
        rule::LastNonNull<"ts">::combine(name, older, newer);
        rule::SequenceGroup<"ts">::combine(name, older, newer);
        return PerField<rule::Max<"ts">>::combine(name, older, newer);
    }
};

static_assert(HanaRecord<OwnRecord>);
static_assert(MergePolicy<OwnEmptyPolicy> && MergePolicy<OwnPolicy> && MergePolicy<OwnPolicyWithSettings>);

}  // namespace pin
