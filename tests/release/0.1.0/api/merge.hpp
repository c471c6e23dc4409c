#pragma once

#include <dredge/merge.hpp>
#include <dredge/testing/merge_laws.hpp>

#include "merge_models.hpp"

namespace pin {

PIN_FIELDS(DeleteMarker, FIELD(field, std::string_view), FIELD(value, std::string_view));

// Tables store these.
static_assert(event_time_strategy_id == "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5");
static_assert(commit_time_strategy_id == "ce9acb64-bde0-424c-9b91-f6ebba25356d");
static_assert(payload_strategy_id == "00000000-0000-0000-0000-000000000000");
static_assert(custom_strategy_id == "1897ef5f-18bc-4557-939c-9d6a8afd1519");

static_assert(FieldName("ts").view() == "ts" && FieldName<3>("ts").letters[0] == 't');
static_assert(Field<"ts">::name == "ts");
static_assert(std::same_as<decltype(field<"ts">), const Field<"ts">>);
static_assert(Fields<"id", "ts">::names[1] == "ts");

using OwnRules = PerField<rule::Sum<"total">, rule::SequenceGroup<"ts", "id">>;
using OwnDeletes = DeleteWhen<CommitTime, "id", "gone">;

template <class... Rules>
constexpr bool all_read_ts = (std::same_as<typename Rules::Reads, Fields<"ts">> && ...);

static_assert(all_read_ts<rule::Sum<"ts">, rule::Min<"ts">, rule::Max<"ts">, rule::First<"ts">, rule::Last<"ts">,
                          rule::LastNonNull<"ts">, rule::SequenceGroup<"ts">>);

// Only the members that `MergePolicy` lists are public in a strategy.
static_assert(CommitTime::strategy_id == commit_time_strategy_id);
static_assert(CommitTime::merge_mode == MergeMode::commit_time && CommitTime::associative);
static_assert(EventTime<"ts">::strategy_id == event_time_strategy_id);
static_assert(EventTime<"ts">::merge_mode == MergeMode::event_time);
static_assert(std::same_as<EventTime<"ts", "id">::Reads, Fields<"ts", "id">>);
static_assert(OwnCombine<OwnCombiningRecord>::strategy_id == payload_strategy_id);
static_assert(PreCombine<OwnCombiningRecord>::strategy_id == payload_strategy_id);
static_assert(std::same_as<OwnCombine<OwnCombiningRecord>::Reads, Fields<"id">>);
static_assert(std::same_as<PreCombine<OwnCombiningRecord>::Reads, Fields<"id">>);
static_assert(std::same_as<OwnDeletes::Reads, Fields<"id">>);
// The release claimed both, and deletes disprove both. The members stay.
static_assert(std::same_as<decltype(EventTime<"ts">::associative), const bool>);
static_assert(std::same_as<decltype(OwnRules::associative), const bool>);
static_assert(std::same_as<OwnRules::Reads, Fields<"total", "ts", "id">>);
static_assert(OwnDeletes::delete_marker.value == "gone");
static_assert(DeleteWhen<CommitTime, "deleted">::delete_marker.value.empty());

PIN_FIELDS(Partial<OwnRecord>, FIELD(values, OwnRecord), FIELD(present, std::uint64_t));

inline void merge_values(OwnRecord& record, Partial<OwnRecord>& partial) {
    enumerators({MergeMode::event_time, MergeMode::commit_time, MergeMode::custom});
    enumerators({Verdict::older, Verdict::newer, Verdict::combine});
    enumerators({RecordType::hana_struct, RecordType::arrow_row});
    static_assert(to_string(MergeMode::custom) == "CUSTOM");

    returns<bool>(is_null(record.total));
    returns<std::weak_ordering>(compare_values(record.total, number));
    returns<std::int64_t>(add_values(number, number));
    returns<std::optional<std::int64_t>>(add_values(record.total, number));
    returns<std::int64_t&>(get<"ts">(record));
    returns<const std::int64_t&>(get<"ts">(given<OwnRecord>()));

    returns<Partial<OwnRecord>>(Partial<OwnRecord>::whole(record));
    returns<bool>(given<Partial<OwnRecord>>().has<"ts">());
    returns<Partial<OwnRecord>&>(partial.set<"ts">(number));
}

/// `settings` is one value or none.
template <class Policy, class Record>
void whole_merges(const Record& record, const auto&... settings) {
    using Tested = Merger<Policy>;
    using Records = std::vector<Record>;
    returns<std::optional<Record>>(Tested::merge(record, record, settings...));
    returns<std::optional<Record>>(Tested::merge_keeping_deletes(record, record, settings...));
    returns<Records>(Tested::full_outer_merge(record, record, settings...));
    returns<bool>(Tested::should_flush(record, settings...));
    returns<bool>(Tested::is_delete(record));
    returns<std::vector<std::string_view>>(Tested::mandatory_fields());
    returns<std::vector<std::string_view>>(Tested::mandatory_fields(given<std::span<const std::string>>()));
    returns<std::string_view>(Tested::strategy_id());
    returns<MergeMode>(Tested::merge_mode());
    static_assert(Tested::template record_type<Record>() == RecordType::hana_struct);

    returns<Records>(apply_changes<"id">(Tested{}, given<Records>(), given<Records>(), settings...));
    returns<Records>(fold_by_key<"id">(Tested{}, given<Records>(), settings...));
    returns<Names>(testing::check_merge_laws<Policy>(given<Records>(), settings...));
}

template <class Policy>
void all_merges(const auto&... settings) {
    using Tested = Merger<Policy>;
    const auto& record = given<OwnRecord>();
    const auto& narrow = given<OwnNarrowRecord>();
    const auto& partial = given<Partial<OwnRecord>>();
    whole_merges<Policy>(record, settings...);
    returns<std::optional<OwnRecord>>(Tested::template partial_merge<OwnRecord>(record, narrow, settings...));
    returns<std::optional<Partial<OwnRecord>>>(Tested::partial_merge(partial, partial, settings...));
    returns<std::size_t>(Tested::full_outer_merge(record, narrow, settings...).size());
}

inline void merge_policies(const OwnRecord& record, const OwnSettings& settings) {
    all_merges<OwnEmptyPolicy>();
    all_merges<OwnPolicy>();
    all_merges<OwnPolicyWithSettings>(settings);
    all_merges<EventTime<"ts">>(NoSettings{});
    whole_merges<OwnDelegatingPolicy>(record);
    whole_merges<OwnDeletes>(record);
    whole_merges<KeepBoth<CommitTime, "id">>(record);
    whole_merges<OwnRules>(record);
    whole_merges<PerField<rule::Min<"total">, rule::Max<"ts">, rule::First<"id">>>(record);
    whole_merges<PerField<rule::Last<"id", "ts">, rule::LastNonNull<"total">>>(record);
    whole_merges<OwnCombine<OwnCombiningRecord>>(given<OwnCombiningRecord>());
    whole_merges<PreCombine<OwnCombiningRecord>>(given<OwnCombiningRecord>());
    whole_merges<OwnCombine<OwnRecordWithSettings>>(given<OwnRecordWithSettings>(), settings);
    whole_merges<PreCombine<OwnRecordWithSettings>>(given<OwnRecordWithSettings>(), settings);
}

}  // namespace pin
