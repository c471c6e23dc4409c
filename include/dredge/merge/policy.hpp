#pragma once

#include <dredge/merge/field.hpp>
#include <dredge/merge/mode.hpp>

#include <string_view>
#include <type_traits>

namespace dredge {

/// A merge strategy: an empty class with any of these static members. The defaults make the newer
/// record win. `StrictMergePolicy` and `testing::check_merge_laws` check a model.
///
/// - `using Reads = Fields<...>` lists the fields that it names.
/// - `decide(older, newer)` gives a `Verdict`. The default is `combine` if there is a `combine`.
///   Deletes are never combined: if either row is one, `combine` means `newer`.
/// - `combine(name, older, newer)` gives the value of the field `name` in a combined record, which
///   must fit that field. If it gives `older[name]` or `newer[name]` by reference, that is moved.
/// - `should_flush(row)` is false for a merged record that is to be dropped as if deleted.
/// - `associative` claims that (a·b)·c is a·(b·c) for any three records, deletes included.
/// - `can_fold(b, c)` claims the same for these two and any a, where it does not hold for all.
/// - `strategy_id`, `merge_mode`, `delete_marker`, and `defines` for the strict checks.
///   Any other member of a built-in strategy is internal.
///
/// Each function may take the caller's settings as a last parameter. A row offers `row[name]`,
/// `row.has(name)` and `row.is_delete()`. A field that a partial row lacks reads as the other row's,
/// so that it ties, and it is copied from that row without a call to `combine`.
template <class Policy>
concept MergePolicy = std::is_class_v<Policy> && std::is_empty_v<Policy>;

/// What a rule makes of two versions of a key. "Older" is earlier in commit order.
enum class Verdict { older, newer, combine };

/// What a merge leaves of a key.
enum class KeyState : unsigned char {
    live,
    deleted,  ///< Its record is a delete, which still competes by its ordering value.
    erased,   ///< It has no record at all, and so nothing to compete with.
};

enum class RecordType { hana_struct, arrow_row };

/// Stands in for run-time settings where the caller has none.
struct NoSettings {};

/// A record is a delete if it has `field`, and that holds `value`; or, without a value, `true`.
/// For an integer or an enum, `value` is the number in decimal.
struct DeleteMarker {
    std::string_view field;
    std::string_view value{};
};

/// The members that a policy means to have. As `override` does, a `defines` of this type lets the
/// strict checks tell a misspelt member from one that was left out.
struct PolicyMembers {
    bool decide = false;
    bool combine = false;
    bool should_flush = false;
    bool can_fold = false;
    bool delete_marker = false;
};

}  // namespace dredge
