#pragma once

#include <dredge/merge/detail/typed/policy_calls.hpp>
#include <dredge/merge/detail/typed/struct_row.hpp>

#include <string_view>

namespace dredge::detail::merging {

/// The signs that a member or a field of `Policy` is misspelt.
template <class Policy, class Record, class Settings>
class PolicyFaults {
public:
    /// Calls `report(law, name)` for each. `name` is the field or the member concerned, or empty.
    static constexpr void each(const auto& report) {
        check_fields(report, Reads<Policy>{});
        check_markers(report);
        if constexpr (has_fields<Record, Reads<Policy>>) {
            check_members(report);
        }
    }

    static constexpr bool any() {
        bool found = false;
        each([&](std::string_view /*law*/, std::string_view /*name*/) { found = true; });
        return found;
    }

    /// Whether a merge of two `Record`s compiles.
    static constexpr bool can_merge() {
        bool can = true;
        each([&](std::string_view law, std::string_view /*name*/) {
            can = can && law != reads_fields && law != markers_fit && law != can_be_called;
        });
        return can;
    }

private:
    using Row = StructRow<Policy, Record>;
    using Name = typename Row::SomeName;

    static constexpr std::string_view reads_fields = "each name in Reads is a field of the record";
    static constexpr std::string_view markers_fit = "each delete marker is a value of its field";
    static constexpr std::string_view can_be_called = "each function can be called with these settings";

    template <FieldName... Names>
    static constexpr void check_fields([[maybe_unused]] const auto& report, Fields<Names...> /*reads*/) {
        ((has_field<Record, Names> ? void() : report(reads_fields, Field<Names>::name)), ...);
    }

    static constexpr void check_markers(const auto& report) {
        any_marker<Policy>([&]<class Marker>(Marker /*marker*/) {
            if constexpr (has_field<Record, Marker::name>) {
                using Type = NonNull<MemberType<Record, Marker::name>>;
                const bool is_truth =
                    Marker::text == "true" || Marker::text == "false" || Marker::text == "1" || Marker::text == "0";
                if (!Marker::template suits<Type> || (Marker::is_own && std::same_as<Type, bool> && !is_truth)) {
                    report(markers_fit, Marker::marker.field);
                }
            } else if (Marker::is_own) {
                report("each delete marker is a field of the record", Marker::marker.field);
            }
            return false;
        });
    }

    static constexpr PolicyMembers members() {
        return {.decide = Decides<Policy, Row, Row, Settings>,
                .combine = Combines<Policy, Row, Row, Settings>,
                .should_flush = FiltersFlushes<Policy, Row, Settings>,
                .can_fold = JudgesFolds<Policy, Row, Settings>,
                .delete_marker = !own_markers<Policy>.empty()};
    }

    static constexpr void check_members(const auto& report) {
        constexpr PolicyMembers has = members();
        const auto require = [&](bool holds, std::string_view law, std::string_view name) {
            if (!holds) {
                report(law, name);
            }
        };
        require(!has.decide || CallsDecide<Policy, Row, Row, Settings> || CallsDecide<Policy, Row, Row>, can_be_called,
                "decide");
        require(!has.combine || CallsCombine<Policy, Name, Row, Row, Settings> || CallsCombine<Policy, Name, Row, Row>,
                can_be_called, "combine");
        require(!has.should_flush || CallsShouldFlush<Policy, Row, Settings> || CallsShouldFlush<Policy, Row>,
                can_be_called, "should_flush");
        require(!has.can_fold || CallsCanFold<Policy, Row, Row, Settings> || CallsCanFold<Policy, Row, Row>,
                can_be_called, "can_fold");

        if constexpr (!has.decide && !has.combine && !has.should_flush && !MergesStructs<Policy>) {
            const bool says_what_it_is =
                merge_mode_of<Policy> == MergeMode::commit_time || requires { Policy::defines; };
            require(has.delete_marker || says_what_it_is,
                    "the policy has decide, combine, should_flush or a delete marker", "");
            for (const std::string_view name : Reads<Policy>::names) {
                const bool is_marker =
                    position_of(MarkerFields<Policy>::names, name) < MarkerFields<Policy>::names.size();
                require(is_marker, "the policy has a function that can read each name in Reads", name);
            }
        }
        if constexpr (requires { Policy::defines; }) {
            constexpr std::string_view law = "the policy has the members that it defines, and no others";
            constexpr PolicyMembers meant = Policy::defines;
            require(has.decide == meant.decide, law, "decide");
            require(has.combine == meant.combine, law, "combine");
            require(has.should_flush == meant.should_flush, law, "should_flush");
            require(has.can_fold == meant.can_fold, law, "can_fold");
            require(has.delete_marker || !meant.delete_marker, law, "delete_marker");
        }
    }
};

}  // namespace dredge::detail::merging
