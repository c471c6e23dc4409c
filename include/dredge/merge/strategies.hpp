#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/merge/policy.hpp>
#include <dredge/merge/record.hpp>

#include <algorithm>
#include <compare>
#include <optional>
#include <vector>

namespace dredge {
namespace detail::merging {

/// Hudi writes a 32-bit 0 as the ordering value of a delete that has none.
template <class T>
constexpr bool is_ordering_sentinel(const T& value) {
    if constexpr (requires { value.is_int32(); }) {
        return value.is_int32() && value == 0;
    } else if constexpr (std::same_as<NonNull<T>, std::int32_t>) {
        return value == 0;
    } else {
        return false;
    }
}

[[noreturn]] inline void throw_null_ordering(std::string_view name) {
    throw Error(ErrorKind::invalid_argument, "",
                "the ordering field " + in_quotes(name) + " is null in the newer record; give it a value");
}

}  // namespace detail::merging

/// The newer record always wins: Hudi's `OverwriteWithLatestMerger`.
struct CommitTime {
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
    /// Except with unconditional deletes.
    static constexpr bool associative = true;

    static constexpr Verdict decide(const auto& older, const auto& newer) {
        if (is_unconditional_delete(older)) {
            return newer.is_delete() ? Verdict::older : Verdict::newer;
        }
        if (is_unconditional_delete(newer)) {
            return Verdict::newer;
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
template <HanaRecord Record>
struct OwnCombine {
    using Struct = Record;
    using Reads = detail::merging::FieldsOf<Record>;
    static constexpr std::string_view strategy_id = payload_strategy_id;

    static constexpr std::optional<Record> merge_structs(const Record& older, const Record& newer,
                                                         const auto& settings) {
        if constexpr (requires { newer.combine(older, settings); }) {
            return newer.combine(older, settings);
        } else {
            return newer.combine(older);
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

    static constexpr std::optional<Record> merge_structs(const Record& older, const Record& newer,
                                                         const auto& settings) {
        if constexpr (requires { newer.pre_combine(older, settings); }) {
            return newer.pre_combine(older, settings);
        } else {
            return newer.pre_combine(older);
        }
    }
};

/// `Policy`, except that `full_outer_merge` keeps both records, or only the newer if that is a delete.
/// Over `PreCombine` it is Hudi's `HoodieMetadataRecordMerger`. The records must agree in `Keys`.
template <MergePolicy Policy, FieldName... Keys>
struct KeepBoth : Policy {
    using KeepsBoth = void;

    template <class Record>
    static constexpr std::vector<Record> full_outer_merge(const Record& older, const Record& newer, bool is_delete) {
        if (is_delete) {
            return {newer};
        }
        if (((get<Keys>(older) != get<Keys>(newer)) || ...)) {
            throw Error(ErrorKind::invalid_argument, "", "the two records have different keys");
        }
        return {older, newer};
    }
};

/// `Policy`, with one more way to mark a delete: the field `Name` holds the text `Marker`, or is true.
template <MergePolicy Policy, FieldName Name, FieldName Marker = "">
struct DeleteWhen : Policy {
    using Reads = detail::merging::UnionOf<detail::merging::Reads<Policy>, Fields<Name>>;
    static constexpr DeleteMarker delete_marker{Name.view(), Marker.view()};
};

}  // namespace dredge
