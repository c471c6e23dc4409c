#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/merge/detail/event_time.hpp>
#include <dredge/merge/detail/typed/key_values.hpp>
#include <dredge/merge/detail/typed/unsealed.hpp>
#include <dredge/merge/policy.hpp>
#include <dredge/merge/record.hpp>

#include <algorithm>
#include <compare>
#include <optional>
#include <utility>
#include <vector>

namespace dredge {

/// The newer record always wins: Hudi's `OverwriteWithLatestMerger`.
struct CommitTime {
    using HadNoFunctions = void;
    static constexpr std::string_view strategy_id = commit_time_strategy_id;
    static constexpr MergeMode merge_mode = MergeMode::commit_time;
    static constexpr bool associative = true;
};

/// The record with the greater ordering fields wins, compared left to right; a tie goes to the newer.
///
/// A null ranks lowest in the older record, and is an error in the newer. A delete whose ordering
/// value is null or a 32-bit 0 is unconditional: it beats any older record and loses to any newer one.
/// `EventTime<>` is for Arrow rows, and takes its fields from `MergeOptions::order_by`.
template <FieldName... Names>
struct EventTime {
    using Reads = Fields<Names...>;
    static constexpr std::string_view strategy_id = event_time_strategy_id;
    static constexpr MergeMode merge_mode = MergeMode::event_time;
    /// Unconditional deletes spoil it. `Merger::can_fold` knows where they cannot.
    static constexpr bool associative = false;

    static detail::merging::EventTimeFacts<EventTime, Names...> decide(detail::merging::AskFacts /*question*/);

    static constexpr Verdict decide(const auto& older, const auto& newer) {
        if (is_unconditional_delete(older)) {
            return newer.is_delete() ? Verdict::older : Verdict::newer;
        }
        if (is_unconditional_delete(newer)) {
            return Verdict::newer;
        }
        if constexpr (sizeof...(Names) == 1 &&
                      (detail::merging::are_integers<decltype(older[field<Names>]), decltype(newer[field<Names>])> &&
                       ...)) {
            return ((older[field<Names>] > newer[field<Names>]) && ...) ? Verdict::older : Verdict::newer;
        }
        std::weak_ordering order = std::weak_ordering::equivalent;
        for_each_name(newer, [&](const auto& name) {
            const auto& incoming = newer[name];
            if (is_null(incoming) && newer.has(name)) {
                detail::merging::throw_null_ordering(name.name);
            }
            if (std::is_eq(order)) {
                order = compare_values(older[name], incoming);
            }
        });
        return std::is_gt(order) ? Verdict::older : Verdict::newer;
    }

private:
    template <class Row>
    static constexpr void for_each_name(const Row& row, const auto& visit) {
        if constexpr (sizeof...(Names) > 0) {
            (visit(field<Names>), ...);
        } else {
            static_assert(Row::record_type == RecordType::arrow_row, "EventTime needs the name of an ordering field");
            std::ranges::for_each(row.order_by(), visit);
        }
    }

    static constexpr bool is_unconditional_delete(const auto& row) {
        if (!row.is_delete()) {
            return false;
        }
        int count = 0;
        bool has_null = false;
        bool has_sentinel = false;
        for_each_name(row, [&](const auto& name) {
            ++count;
            has_null = has_null || !row.has(name) || is_null(row[name]);
            has_sentinel = detail::merging::is_ordering_sentinel(row[name]);
        });
        return has_null || (has_sentinel && count == 1);
    }
};

/// The record's own `newer.combine(older)` decides, and deletes the key by giving an empty optional:
/// Hudi's `HoodieAvroRecordMerger`. The function may take the settings as a second parameter.
/// Records that were given as rvalues reach it as rvalues, if it takes those.
template <HanaRecord Record>
struct OwnCombine {
    using Struct = Record;
    using Reads = detail::merging::FieldsOf<Record>;
    static constexpr std::string_view strategy_id = payload_strategy_id;

    template <class Older, class Newer>
    static constexpr std::optional<Record> merge_structs(Older&& older, Newer&& newer, const auto& settings) {
        if constexpr (requires { std::forward<Newer>(newer).combine(std::forward<Older>(older), settings); }) {
            return std::forward<Newer>(newer).combine(std::forward<Older>(older), settings);
        } else if constexpr (requires { std::as_const(newer).combine(std::as_const(older), settings); }) {
            return std::as_const(newer).combine(std::as_const(older), settings);
        } else if constexpr (requires { std::forward<Newer>(newer).combine(std::forward<Older>(older)); }) {
            return std::forward<Newer>(newer).combine(std::forward<Older>(older));
        } else {
            return std::as_const(newer).combine(std::as_const(older));
        }
    }
};

/// The record's own `newer.pre_combine(older)` gives the record to keep, which may be a delete:
/// Hudi's `HoodiePreCombineAvroRecordMerger`. The function may take the settings as a second parameter.
template <HanaRecord Record>
struct PreCombine {
    using Struct = Record;
    using Reads = detail::merging::FieldsOf<Record>;
    static constexpr std::string_view strategy_id = payload_strategy_id;

    template <class Older, class Newer>
    static constexpr auto merge_structs(Older&& older, Newer&& newer, const auto& settings) {
        if constexpr (requires { std::forward<Newer>(newer).pre_combine(std::forward<Older>(older), settings); }) {
            return std::forward<Newer>(newer).pre_combine(std::forward<Older>(older), settings);
        } else if constexpr (requires { std::as_const(newer).pre_combine(std::as_const(older), settings); }) {
            return std::as_const(newer).pre_combine(std::as_const(older), settings);
        } else if constexpr (requires { std::forward<Newer>(newer).pre_combine(std::forward<Older>(older)); }) {
            return std::forward<Newer>(newer).pre_combine(std::forward<Older>(older));
        } else {
            return std::as_const(newer).pre_combine(std::as_const(older));
        }
    }
};

/// `Policy`, except that `full_outer_merge` keeps both records, or only the newer if that is a delete.
/// Over `PreCombine` it is Hudi's `HoodieMetadataRecordMerger`. The records must agree in `Keys`.
template <MergePolicy Policy, FieldName... Keys>
struct KeepBoth : detail::merging::Extending<Policy> {
    template <class Older, class Newer, class Record = std::remove_cvref_t<Older>>
    static constexpr std::vector<Record> keep_both(Older&& older, Newer&& newer, bool is_delete) {
        static_assert(std::same_as<Record, std::remove_cvref_t<Newer>>,
                      "records that are both kept must be of one type");
        std::vector<Record> kept;
        if constexpr (!detail::merging::has_fields<Record, Fields<Keys...>>) {
            detail::merging::MissingField<Record, Fields<Keys...>>{};
        } else if (!is_delete) {
            if (!(detail::merging::same_key(get<Keys>(older), get<Keys>(newer)) && ...)) {
                detail::fail(ErrorKind::invalid_argument, "the two records have different keys");
            }
            kept.reserve(2);
            kept.push_back(std::forward<Older>(older));
        }
        kept.push_back(std::forward<Newer>(newer));
        return kept;
    }
};

/// `Policy`, with one more way to mark a delete: the field `Name` holds `Marker`, or is true.
/// `Marker` is text, a letter, an integer or an enumerator. The markers of `Policy` still count.
template <MergePolicy Policy, FieldName Name, detail::merging::MarkerValue Marker = "">
struct DeleteWhen : detail::merging::Extending<Policy> {
    using Reads = detail::merging::UnionOf<detail::merging::Reads<Policy>, Fields<Name>>;
    using NumberMarkedFields = detail::merging::UnionOf<typename detail::merging::NumberMarked<Policy>::type,
                                                        std::conditional_t<Marker.is_number, Fields<Name>, Fields<>>>;
    static constexpr DeleteMarker delete_marker{Name.view(), Marker.view()};
    static constexpr auto inner_markers = detail::merging::own_markers<Policy>;
    /// A delete ends what `combine` has gathered, so the grouping matters.
    static constexpr bool associative = detail::merging::ClaimsAssociative<Policy> &&
                                        !detail::merging::NamesCombine<Policy> && !detail::merging::Sealed<Policy>;
};

}  // namespace dredge
