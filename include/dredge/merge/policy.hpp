#pragma once

#include <dredge/merge/field.hpp>
#include <dredge/merge/mode.hpp>

#include <array>
#include <string_view>
#include <type_traits>

namespace dredge {

/// What a rule makes of two versions of a key. "Older" is earlier in commit order.
enum class Verdict { older, newer, combine };

enum class RecordType { hana_struct, arrow_row };

/// Stands in for run-time settings where the caller has none.
struct NoSettings {};

/// A record is a delete if it has `field`, and that holds `value`; or, without a value, `true`.
struct DeleteMarker {
    std::string_view field;
    std::string_view value{};
};

/// A merge strategy: an empty class with any of these static members. The defaults make the newer
/// record win. `testing::check_merge_laws` checks a model.
///
/// - `using Reads = Fields<...>` lists the fields that it names.
/// - `decide(older, newer)` gives a `Verdict`. The default is `combine` if there is a `combine`.
///   Deletes are never combined: if either row is one, `combine` means `newer`.
/// - `combine(name, older, newer)` gives the value of the field `name` in a combined record.
/// - `should_flush(row)` is false for a merged record that is to be dropped as if deleted.
/// - `strategy_id`, `merge_mode`, `delete_marker`, and `associative` to claim that law.
///   Any other member of a built-in strategy is internal.
///
/// Each function may take the caller's settings as a last parameter. A row offers `row[name]`,
/// `row.has(name)` and `row.is_delete()`. A field that a partial row lacks reads as the other row's,
/// so that it ties, and it is copied from that row without a call to `combine`.
template <class Policy>
concept MergePolicy = std::is_class_v<Policy> && std::is_empty_v<Policy>;

namespace detail::merging {

template <class Policy>
struct ReadsOf {
    using type = Fields<>;
};
template <class Policy>
    requires requires { typename Policy::Reads; }
struct ReadsOf<Policy> {
    using type = typename Policy::Reads;
};

template <class Policy>
using Reads = typename ReadsOf<Policy>::type;

/// Members are found by name, not by trying a call, so that a wrong signature or missing settings
/// is a compile error instead of a silent fall back to the default.
struct MemberNames {
    int decide, combine, should_flush;
};
template <class Policy>
struct MemberProbe : Policy, MemberNames {};

template <class Policy>
concept Decides = !requires { &MemberProbe<Policy>::decide; };
template <class Policy>
concept Combines = !requires { &MemberProbe<Policy>::combine; };
template <class Policy>
concept FiltersFlushes = !requires { &MemberProbe<Policy>::should_flush; };

/// A policy that hands whole structs to a function of their own, instead of reading rows.
template <class Policy>
concept MergesStructs = requires { typename Policy::Struct; };

template <class Policy, class Older, class Newer, class Settings>
constexpr Verdict decide(const Older& older, const Newer& newer, const Settings& settings) {
    Verdict verdict = Combines<Policy> ? Verdict::combine : Verdict::newer;
    if constexpr (requires { Policy::decide(older, newer, settings); }) {
        verdict = Policy::decide(older, newer, settings);
    } else if constexpr (Decides<Policy>) {
        verdict = Policy::decide(older, newer);
    }
    if (verdict == Verdict::combine && (!Combines<Policy> || older.is_delete() || newer.is_delete())) {
        return Verdict::newer;
    }
    return verdict;
}

template <class Policy, class Name, class Older, class Newer, class Settings>
constexpr decltype(auto) combine(const Name& name, const Older& older, const Newer& newer, const Settings& settings) {
    if constexpr (requires { Policy::combine(name, older, newer, settings); }) {
        return Policy::combine(name, older, newer, settings);
    } else {
        return Policy::combine(name, older, newer);
    }
}

template <class Policy, class Row, class Settings>
constexpr bool should_flush(const Row& row, const Settings& settings) {
    if constexpr (requires { Policy::should_flush(row, settings); }) {
        return Policy::should_flush(row, settings);
    } else if constexpr (FiltersFlushes<Policy>) {
        return Policy::should_flush(row);
    } else {
        return true;
    }
}

template <class Policy>
concept HasDeleteMarker = requires { Policy::delete_marker; };

/// Hudi's two markers, then the policy's own.
template <class Policy>
inline constexpr auto delete_markers = [] {
    std::array<DeleteMarker, HasDeleteMarker<Policy> ? 3 : 2> markers{};
    markers[0] = {"_hoodie_is_deleted", ""};
    markers[1] = {"_hoodie_operation", "D"};
    if constexpr (HasDeleteMarker<Policy>) {
        markers[2] = Policy::delete_marker;
    }
    return markers;
}();

}  // namespace detail::merging
}  // namespace dredge
