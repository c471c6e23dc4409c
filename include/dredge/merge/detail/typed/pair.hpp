#pragma once

#include <dredge/merge/detail/typed/draft.hpp>
#include <dredge/merge/detail/typed/policy_calls.hpp>
#include <dredge/merge/detail/typed/struct_row.hpp>

#include <bit>
#include <optional>
#include <type_traits>
#include <utility>

namespace dredge::detail::merging {

template <class Struct, FieldName... Names>
auto nested_among(Fields<Names...>)
    -> UnionOf<std::conditional_t<is_dotted<Names> && has_field<Struct, Names>, Fields<Names>, Fields<>>...>;

/// Whether a built-in rule picks between a value and its optional, which its `combine` can give only as a copy.
template <class Policy, class Older, class Newer, FieldName Name>
concept PicksAmongTypes = has_own_field<Older, Name> && has_own_field<Newer, Name> &&
                          !std::same_as<MemberType<Older, Name>, MemberType<Newer, Name>> && PicksOwnFields<Policy> &&
                          !std::is_void_v<typename CombineFacts<Policy>::template Picker<Field<Name>>>;

/// Two versions of a key that a policy reads as rows, and the ways to make one of them.
///
/// `Older` and `Newer` are structs or `Partial`s: plain types if they may be moved from, else constant references.
/// Its steps are inlined by force, since a call would put the pair itself in memory.
template <class Policy, class Reader, class Older, class Newer, class Settings>
class Pair {
    using OlderRecord = std::remove_cvref_t<Older>;
    using NewerRecord = std::remove_cvref_t<Newer>;
    using OlderRow = StructRow<Policy, Reader, OlderRecord, NewerRecord>;
    using NewerRow = StructRow<Policy, Reader, NewerRecord, OlderRecord>;

    /// Whether the winner has nothing to borrow from the loser, and is a `Result` as it stands.
    template <class Result>
    static constexpr bool is_whole =
        HanaRecord<Result> && std::same_as<OlderRecord, Result> && std::same_as<NewerRecord, Result>;

public:
    static constexpr bool combines = Combines<Policy, OlderRow, NewerRow, Settings>;

    constexpr Pair(std::remove_reference_t<Older>& older, std::remove_reference_t<Newer>& newer,
                   const Settings& settings)
        : older_(older), newer_(newer), settings_(settings) {}

    [[nodiscard]] constexpr Verdict verdict() const { return decide<Policy>(older_row(), newer_row(), settings_); }

    /// Empty if a delete wins, unless `KeepsDeletes`.
    template <class Result, bool KeepsDeletes>
    [[nodiscard, gnu::always_inline]] constexpr std::optional<Result> merged() const {
        const Verdict chosen = verdict();
        if constexpr (combines) {
            if (chosen == Verdict::combine) {
                return optional_of([&] { return combination<Result>(); });
            }
        }
        if constexpr (is_whole<Result> && std::same_as<Older, Newer>) {
            return alone<Result, KeepsDeletes, Older>(chosen == Verdict::older ? older_ : newer_);
        } else {
            if constexpr (!is_whole<Result>) {
                if (!has_delete()) {
                    return chosen == Verdict::older ? filled<Result, Older, Newer>(older_, newer_)
                                                    : filled<Result, Newer, Older>(newer_, older_);
                }
            }
            return chosen == Verdict::older ? alone<Result, KeepsDeletes, Older>(older_)
                                            : alone<Result, KeepsDeletes, Newer>(newer_);
        }
    }

    /// Leaves the result in the older record, and touches only the fields that change.
    /// `KeepsDeletes` says whether the older's type can hold the newer's markers.
    template <bool KeepsDeletes>
    [[gnu::always_inline]] constexpr KeyState merge_in_place() const {
        const Verdict chosen = verdict();
        if constexpr (combines) {
            if (chosen == Verdict::combine) {
                combine_in_place();
                return state_of<Policy>(older_);
            }
        }
        if constexpr (is_whole<OlderRecord>) {
            if (chosen == Verdict::newer) {
                older_ = give<Movable<Newer>>(newer_);
            }
        } else if (!has_delete()) {
            fill_in_place(chosen);
        } else if (chosen == Verdict::newer) {
            std::optional<OlderRecord> winner = alone<OlderRecord, KeepsDeletes, Newer>(newer_);
            if (!winner) {
                return KeyState::erased;
            }
            older_ = std::move(*winner);
        }
        return state_of<Policy>(older_);
    }

    /// A delete neither lends nor borrows, so the winner stands alone.
    template <class Result, bool KeepsDeletes, class Winner>
    [[gnu::always_inline]] static constexpr std::optional<Result> alone(std::remove_reference_t<Winner>& winner) {
        if (!KeepsDeletes && row_of<Policy, Reader>(winner, winner).is_delete()) {
            return std::nullopt;
        }
        if constexpr (std::same_as<std::remove_cvref_t<Winner>, Result>) {
            return std::optional<Result>(std::in_place, give<Movable<Winner>>(winner));
        } else {
            return filled<Result, Winner, Winner>(winner, winner);
        }
    }

private:
    [[nodiscard]] constexpr OlderRow older_row() const { return {older_, newer_}; }
    [[nodiscard]] constexpr NewerRow newer_row() const { return {newer_, older_}; }
    [[nodiscard]] constexpr bool has_delete() const { return older_row().is_delete() || newer_row().is_delete(); }

    /// The winner, with the fields that it lacks from the loser.
    template <class Result, class Winner, class Loser>
    [[gnu::always_inline]] static constexpr std::optional<Result> filled(std::remove_reference_t<Winner>& winner,
                                                                         std::remove_reference_t<Loser>& loser) {
        if constexpr (HanaRecord<Result> && std::same_as<std::remove_cvref_t<Winner>, Result>) {
            return std::optional<Result>(std::in_place, give<Movable<Winner>>(winner));
        } else {
            using Struct = StructOf<Result>;
            auto fields = draft<Struct>(reading(row_of<Policy, Reader>(winner, loser)), FieldsOf<Struct>{});
            return optional_of([&] { return assembled<Result, Winner, Loser>(fields, winner, loser); });
        }
    }

    template <class Row>
    static constexpr auto reading(Row row) {
        return [row](auto name) -> decltype(auto) { return row[name]; };
    }

    /// Members that Hana does not describe come from the winner, or from the loser if only that is whole.
    template <class Result, class Winner, class Loser>
    [[gnu::always_inline]] static constexpr Result assembled(auto& fields, auto& winner, auto& loser) {
        const auto led_by_winner = [&] {
            return fields.make(values_of(give<Movable<Winner>>(winner)), values_of(give<Movable<Loser>>(loser)));
        };
        const auto led_by_loser = [&] {
            return fields.make(values_of(give<Movable<Loser>>(loser)), values_of(give<Movable<Winner>>(winner)));
        };
        if constexpr (is_partial<Result>) {
            constexpr auto field_count = static_cast<int>(FieldsOf<Reader>::names.size());
            const bool winner_leads = is_built_by_braces<Reader> || std::countr_one(winner.present) >= field_count ||
                                      std::countr_one(loser.present) < field_count;
            return {winner_leads ? led_by_winner() : led_by_loser(), winner.present | loser.present};
        } else if constexpr (std::same_as<std::remove_cvref_t<Winner>, Result>) {
            return led_by_winner();
        } else {
            return led_by_loser();
        }
    }

    template <FieldName Name>
    constexpr decltype(auto) combined_field(Field<Name> name) const {
        if constexpr (is_partial<OlderRecord>) {
            using Combined = decltype(combine<Policy>(name, older_row(), newer_row(), settings_));
            using Stored = decltype(newer_row()[name]);
            const bool is_in_both = older_row().has(name) && newer_row().has(name);
            if constexpr (std::same_as<Combined, Stored>) {
                return is_in_both ? combine<Policy>(name, older_row(), newer_row(), settings_) : newer_row()[name];
            } else {
                using Member = std::remove_cvref_t<Stored>;
                return is_in_both
                           ? converted<Member>(combine<Policy>(name, older_row(), newer_row(), settings_), Name.view())
                           : Member(newer_row()[name]);
            }
        } else if constexpr (PicksAmongTypes<Policy, OlderRecord, NewerRecord, Name>) {
            using Rule = typename CombineFacts<Policy>::template Picker<Field<Name>>;
            return either(Rule::keeps_older(name, older_row(), newer_row()), older_row()[name], newer_row()[name]);
        } else if constexpr (has_field<OlderRecord, Name> && has_field<NewerRecord, Name>) {
            return combine<Policy>(name, older_row(), newer_row(), settings_);
        } else {
            return newer_row()[name];
        }
    }

    /// Calls `use` with the draft of the combined `Struct`.
    template <class Struct, class Use>
    [[gnu::always_inline]] constexpr auto with_combined_fields(const Use& use) const {
        using Nested = decltype(nested_among<Struct>(Reads<Policy>{}));
        using Names = UnionOf<FieldsOf<Struct>, Nested>;
        const auto value_of = [this](auto name) -> decltype(auto) { return this->combined_field(name); };
        constexpr bool borrows_nested = PicksOwnFields<Policy> && !has_overlap(Nested::names) && !Nested::names.empty();
        auto fields = draft<Struct, borrows_nested>(value_of, Names{});
        if constexpr (borrows_nested) {
            using First = decltype(values_of(give<Movable<Older>>(older_)));
            using Second = decltype(values_of(give<Movable<Newer>>(newer_)));
            auto settled = fields.template with_nested_taken<First, Second>(values_of(older_), values_of(newer_));
            return use(settled);
        } else {
            if constexpr (!PicksOwnFields<Policy>) {
                if (!fields.borrows_only_from(values_of(older_), values_of(newer_))) [[unlikely]] {
                    auto copies = draft<Struct>(with_copies(value_of, values_of(older_), values_of(newer_)), Names{});
                    return use(copies);
                }
            }
            return use(fields);
        }
    }

    template <class Result>
    [[nodiscard, gnu::always_inline]] constexpr Result combination() const {
        return with_combined_fields<StructOf<Result>>([&](auto& fields) __attribute__((always_inline)) {
            return assembled<Result, Newer, Older>(fields, newer_, older_);
        });
    }

    /// The newer record's members that Hana does not describe cannot be patched in one by one.
    static constexpr bool can_patch =
        is_built_by_braces<StructOf<OlderRecord>> || !std::same_as<OlderRecord, NewerRecord>;

    [[gnu::always_inline]] constexpr void patch(auto& fields) const {
        fields.patch(values_of(older_), values_of(give<Movable<Newer>>(newer_)));
        if constexpr (is_partial<OlderRecord>) {
            older_.present |= newer_.present;
        }
    }

    [[gnu::always_inline]] constexpr void combine_in_place() const {
        if constexpr (can_patch) {
            with_combined_fields<StructOf<OlderRecord>>([&](auto& fields)
                                                            __attribute__((always_inline)) { patch(fields); });
        } else {
            older_ = combination<OlderRecord>();
        }
    }

    [[gnu::always_inline]] constexpr void fill_in_place(Verdict chosen) const {
        using Struct = StructOf<OlderRecord>;
        if constexpr (!can_patch) {
            older_ = *(chosen == Verdict::older ? filled<OlderRecord, Older, Newer>(older_, newer_)
                                                : filled<OlderRecord, Newer, Older>(newer_, older_));
        } else if (chosen == Verdict::newer) {
            auto fields = draft<Struct>(reading(newer_row()), FieldsOf<Struct>{});
            patch(fields);
        } else if constexpr (is_partial<OlderRecord>) {
            auto fields = draft<Struct>(reading(older_row()), FieldsOf<Struct>{});
            patch(fields);
        }
    }

    std::remove_reference_t<Older>& older_;
    std::remove_reference_t<Newer>& newer_;
    const Settings& settings_;
};

/// The same for a policy that hands whole structs to a function of their own.
template <class Policy, class Older, class Newer, class Settings>
class StructPair {
public:
    static constexpr bool combines = true;

    constexpr StructPair(std::remove_reference_t<Older>& older, std::remove_reference_t<Newer>& newer,
                         const Settings& settings)
        : older_(older), newer_(newer), settings_(settings) {}

    [[nodiscard]] static constexpr Verdict verdict() { return Verdict::combine; }

    template <class Result, bool KeepsDeletes>
    [[nodiscard, gnu::always_inline]] constexpr std::optional<Result> merged() const {
        static_assert(
            std::same_as<std::remove_cvref_t<Older>, Result> && std::same_as<std::remove_cvref_t<Newer>, Result>,
            "a record's own function merges only whole records of one type");
        std::optional<Result> result =
            Policy::merge_structs(give<Movable<Older>>(older_), give<Movable<Newer>>(newer_), settings_);
        if (!KeepsDeletes && result && state_of<Policy>(*result) != KeyState::live) {
            result.reset();
        }
        return result;
    }

    template <bool KeepsDeletes>
    [[gnu::always_inline]] constexpr KeyState merge_in_place() const {
        auto result = merged<std::remove_cvref_t<Older>, true>();
        if (!result) {
            return KeyState::erased;
        }
        older_ = std::move(*result);
        return state_of<Policy>(older_);
    }

private:
    std::remove_reference_t<Older>& older_;
    std::remove_reference_t<Newer>& newer_;
    const Settings& settings_;
};

/// An argument deduced as `T&&`, as a pair takes it.
template <class T>
using Given = std::conditional_t<Movable<T>, std::remove_cvref_t<T>, const std::remove_cvref_t<T>&>;

template <class Policy, class Reader, class Older, class Newer, class Settings>
using PairOf = std::conditional_t<MergesStructs<Policy>, StructPair<Policy, Given<Older>, Given<Newer>, Settings>,
                                  Pair<Policy, Reader, Given<Older>, Given<Newer>, Settings>>;

}  // namespace dredge::detail::merging
