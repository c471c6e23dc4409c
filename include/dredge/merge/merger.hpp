#pragma once

#include <dredge/merge/detail/typed/folding.hpp>
#include <dredge/merge/detail/typed/misuse.hpp>
#include <dredge/merge/detail/typed/pair.hpp>
#include <dredge/merge/detail/typed/result_type.hpp>
#include <dredge/merge/policy.hpp>
#include <dredge/merge/record.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// Hudi's `HoodieRecordMerger`, resolved at compile time. It holds no state.
///
/// `older` is the earlier in commit order, whatever its event time. `settings` is any value, and
/// reaches those of the policy's functions that take it. A record given as an rvalue is moved from
/// and never copied, so it may be move-only. If a policy's function throws, neither record has changed,
/// unless a record's own `combine` or `pre_combine` took it as an rvalue.
template <MergePolicy Policy>
class Merger {
    template <class Record>
    using Plain = std::remove_cvref_t<Record>;
    using Markers = detail::merging::MarkerFields<Policy>;

public:
    /// Merges two whole records. An empty result deletes the key.
    ///
    /// Records of two types are matched by name, and a field that the winner lacks comes from the loser.
    /// The result is the older's type if that holds all the newer's fields but its delete markers, else
    /// the newer's if that holds the older's, else a made-up Hana struct with the fields of both.
    template <HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
    [[nodiscard]] static constexpr auto merge(Older&& older, Newer&& newer, const Settings& settings = {})
        -> std::optional<detail::merging::Joined<Plain<Older>, Plain<Newer>, Markers>> {
        return merge_whole<false, Older, Newer, Markers>(older, newer, settings);
    }

    /// Like `merge`, but a delete that wins is returned, so that it can go on to beat older records.
    /// The result is empty only where a record's own function gave nothing.
    template <HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
    [[nodiscard]] static constexpr auto merge_keeping_deletes(Older&& older, Newer&& newer,
                                                              const Settings& settings = {})
        -> std::optional<detail::merging::Joined<Plain<Older>, Plain<Newer>>> {
        return merge_whole<true, Older, Newer, Fields<>>(older, newer, settings);
    }

    /// Merges `newer` into `stored`, and touches only what changes. They are structs of which `stored`
    /// holds every field but the delete markers, or two `Partial`s.
    ///
    /// After `deleted`, `stored` is the delete. After `erased` it must be discarded: a record's own
    /// function gave nothing, or a delete won whose marker `stored` has no field for.
    template <class Stored, class Newer, class Settings = NoSettings>
    static constexpr KeyState merge_into(Stored& stored, Newer&& newer, const Settings& settings = {}) {
        using namespace detail::merging;
        using Reader = United<StructOf<Stored>, StructOf<Newer>>;
        static_assert(!std::is_const_v<Stored>, "merge_into writes to its first argument");
        if constexpr (Misused<Policy, Reader>) {
            Misuse<Policy, Reader>{};
        } else if constexpr (!holds<StructOf<Stored>, StructOf<Newer>, Markers>) {
            require_held<StructOf<Stored>, StructOf<Newer>, Markers>();
        } else {
            require_all_described<StructOf<Stored>, StructOf<Newer>>();
            constexpr bool keeps_deletes = holds<StructOf<Stored>, StructOf<Newer>>;
            return PairOf<Policy, Reader, Stored, Newer, Settings>(stored, newer, settings)
                .template merge_in_place<keeps_deletes>();
        }
        return KeyState::erased;
    }

    /// Says which record wins, and changes neither. The winner may be a delete. `combine` means that
    /// neither does, and that only a merge gives the result; nor does a winner include what it would
    /// borrow from a loser of another type.
    template <HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
    [[nodiscard]] static constexpr Verdict decide(const Older& older, const Newer& newer,
                                                  const Settings& settings = {}) {
        using namespace detail::merging;
        using Reader = United<Older, Newer>;
        if constexpr (Misused<Policy, Reader>) {
            Misuse<Policy, Reader>{};
            return Verdict::newer;
        } else {
            return PairOf<Policy, Reader, const Older&, const Newer&, Settings>(older, newer, settings).verdict();
        }
    }

    /// Whether `merge_keeping_deletes` of the two can stand for both, whatever versions came before
    /// them. It is false where Dredge cannot tell and the policy does not say.
    template <HanaRecord Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr bool can_fold(const Record& older, const Record& newer,
                                                 const Settings& settings = {}) {
        using namespace detail::merging;
        if constexpr (Misused<Policy, Record>) {
            Misuse<Policy, Record>{};
            return false;
        } else {
            return detail::merging::can_fold<Policy>(older, newer, settings);
        }
    }

    /// Merges structs that each hold some of `Reader`'s fields: the winner's, and the rest from the
    /// loser. The result has the fields of either, in the reader's order, and is a `Reader` if that is
    /// all of them. A delete lends nothing: where the winner lacks its fields, they are blank.
    template <HanaRecord Reader, int&... OnlyDeduced, HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
        requires detail::merging::Movable<Older> || detail::merging::Movable<Newer>
    [[nodiscard]] static constexpr auto partial_merge(Older&& older, Newer&& newer, const Settings& settings = {}) {
        return merge_parts<Reader, Older, Newer>(older, newer, settings);
    }

    /// The same, where the fields that are present are known only at run time.
    template <class Older, class Newer, class Settings = NoSettings>
        requires detail::merging::is_partial<Plain<Older>> && std::same_as<Plain<Older>, Plain<Newer>>
    [[nodiscard]] static constexpr std::optional<Plain<Older>> partial_merge(Older&& older, Newer&& newer,
                                                                             const Settings& settings = {}) {
        return merge_as<Plain<Older>, detail::merging::StructOf<Older>, false, Older, Newer>(older, newer, settings);
    }

    /// A list in which every field of both records survives. By default it holds one record, with the
    /// fields of `older` and then the others of `newer`, or none if the key is deleted.
    template <int&... OnlyDeduced, HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
        requires detail::merging::Movable<Older> || detail::merging::Movable<Newer>
    [[nodiscard]] static constexpr auto full_outer_merge(Older&& older, Newer&& newer, const Settings& settings = {}) {
        return merge_outer<Older, Newer>(older, newer, settings);
    }

    /// Asked of a live merged record just before it is written. False counts as a delete.
    template <HanaRecord Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr bool should_flush(const Record& record, const Settings& settings = {}) {
        return detail::merging::should_flush<Policy>(detail::merging::row_of<Policy>(record), settings);
    }

    template <HanaRecord Record>
    [[nodiscard]] static constexpr bool is_delete(const Record& record) {
        return detail::merging::row_of<Policy>(record).is_delete();
    }

    /// What a projection must keep: `key_fields`, or `_hoodie_record_key` without any, then the
    /// fields that the policy reads, and its own delete markers. The result points into `key_fields`.
    [[nodiscard]] static constexpr std::vector<std::string_view> mandatory_fields(
        std::span<const std::string> key_fields = {}) {
        std::vector<std::string_view> names(key_fields.begin(), key_fields.end());
        if (names.empty()) {
            names.emplace_back("_hoodie_record_key");
        }
        const auto add = [&](std::string_view name) {
            if (std::ranges::find(names, name) == names.end()) {
                names.push_back(name);
            }
        };
        std::ranges::for_each(detail::merging::Reads<Policy>::names, add);
        std::ranges::for_each(detail::merging::own_markers<Policy>, add, &DeleteMarker::field);
        return names;
    }

    [[nodiscard]] static constexpr std::string_view strategy_id() { return detail::merging::strategy_id_of<Policy>; }
    [[nodiscard]] static constexpr MergeMode merge_mode() { return detail::merging::merge_mode_of<Policy>; }

    /// One merger serves both kinds of record, so it is asked about a type: a struct or an `ArrowRow`.
    template <class Record>
    [[nodiscard]] static constexpr RecordType record_type() {
        if constexpr (HanaRecord<Record>) {
            return RecordType::hana_struct;
        } else {
            return Record::record_type;
        }
    }

    // The same calls on constant records, for callers who name the record's type or give one in braces.

    template <HanaRecord Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr std::optional<Record> merge(const Record& older, const Record& newer,
                                                               const Settings& settings = {}) {
        return merge_as<Record, Record, false, const Record&, const Record&>(older, newer, settings);
    }

    template <HanaRecord Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr std::optional<Record> merge_keeping_deletes(const Record& older, const Record& newer,
                                                                               const Settings& settings = {}) {
        return merge_as<Record, Record, true, const Record&, const Record&>(older, newer, settings);
    }

    template <HanaRecord Reader, HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
    [[nodiscard]] static constexpr auto partial_merge(const Older& older, const Newer& newer,
                                                      const Settings& settings = {}) {
        return merge_parts<Reader, const Older&, const Newer&>(older, newer, settings);
    }

    template <class Record, class Settings = NoSettings>
    [[nodiscard]] static constexpr std::optional<Partial<Record>> partial_merge(const Partial<Record>& older,
                                                                                const Partial<Record>& newer,
                                                                                const Settings& settings = {}) {
        using Constant = const Partial<Record>&;
        return merge_as<Partial<Record>, Record, false, Constant, Constant>(older, newer, settings);
    }

    template <HanaRecord Older, HanaRecord Newer, class Settings = NoSettings>
    [[nodiscard]] static constexpr auto full_outer_merge(const Older& older, const Newer& newer,
                                                         const Settings& settings = {}) {
        return merge_outer<const Older&, const Newer&>(older, newer, settings);
    }

private:
    template <bool KeepsDeletes, class Older, class Newer, class Spared, class Settings>
    [[gnu::always_inline]] static constexpr auto merge_whole(auto& older, auto& newer, const Settings& settings) {
        using namespace detail::merging;
        using Result = Joined<Plain<Older>, Plain<Newer>, Spared>;
        using Reader = United<Plain<Older>, Plain<Newer>>;
        if constexpr (!holds<Reader, Plain<Newer>>) {
            require_held<Reader, Plain<Newer>>();
            return std::optional<Result>();
        } else {
            require_all_described<Result, Plain<Older>, Plain<Newer>>();
            return merge_as<Result, Reader, KeepsDeletes, Older, Newer>(older, newer, settings);
        }
    }

    template <class Reader, class Older, class Newer, class Settings>
    [[gnu::always_inline]] static constexpr auto merge_parts(auto& older, auto& newer, const Settings& settings) {
        using namespace detail::merging;
        if constexpr (!holds<Reader, Plain<Older>> || !holds<Reader, Plain<Newer>>) {
            require_held<Reader, std::conditional_t<holds<Reader, Plain<Older>>, Plain<Newer>, Plain<Older>>>();
            return std::optional<Reader>();
        } else {
            if constexpr (has_hidden_members<Reader>) {
                require_all_described<Reader, Plain<Older>, Plain<Newer>>();
            }
            return merge_as<Narrowed<Reader, Plain<Older>, Plain<Newer>>, Reader, false, Older, Newer>(older, newer,
                                                                                                       settings);
        }
    }

    template <class Older, class Newer, class Settings>
    static constexpr auto merge_outer(auto& older, auto& newer, const Settings& settings) {
        if constexpr (requires { Policy::keep_both(older, newer, true); }) {
            const bool drops_older = is_delete(newer);
            return Policy::keep_both(std::forward<Older>(older), std::forward<Newer>(newer), drops_older);
        } else {
            using Result = detail::merging::United<Plain<Older>, Plain<Newer>>;
            detail::merging::require_all_described<Result, Plain<Older>, Plain<Newer>>();
            std::vector<Result> list;
            if (auto merged = merge_parts<Result, Older, Newer>(older, newer, settings)) {
                list.push_back(std::move(*merged));
            }
            return list;
        }
    }

    template <class Result, class Reader, bool KeepsDeletes, class Older, class Newer, class Settings>
    [[gnu::always_inline]] static constexpr std::optional<Result> merge_as(auto& older, auto& newer,
                                                                           const Settings& settings) {
        using namespace detail::merging;
        if constexpr (Misused<Policy, Reader>) {
            Misuse<Policy, Reader>{};  // Going no further keeps this the only compile error.
            return std::nullopt;
        } else {
            return PairOf<Policy, Reader, Older, Newer, Settings>(older, newer, settings)
                .template merged<Result, KeepsDeletes>();
        }
    }
};

}  // namespace dredge
