#pragma once

#include <dredge/table/detail/filter/predicate.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

// Partition summaries, partition values and column statistics all come down to an Extent, so one
// function decides for every stage of pruning.
namespace dredge::sql::detail {

/// What is known of a set of values. By default, nothing.
struct Extent {
    bool may_have_null = true;
    bool may_have_nan = true;
    /// Values other than null and NaN. The bounds are of these alone, and null where unknown.
    bool may_have_others = true;
    Value lower{};
    Value upper{};

    [[nodiscard]] bool has_bounds() const { return !is_null(lower) && !is_null(upper); }
    void forget_bounds() { lower = upper = Value{}; }
};

inline Extent extent_of(const Value& only) {
    Extent extent{.may_have_null = is_null(only), .may_have_nan = is_nan(only)};
    extent.may_have_others = !extent.may_have_null && !extent.may_have_nan;
    if (extent.may_have_others) {
        extent.lower = extent.upper = only;
    }
    return extent;
}

/// Less in SQL's order or in Java's, where -0.0 comes before 0.0.
inline bool may_precede(const Value& left, const Value& right) {
    const auto* left_number = std::get_if<double>(&left);
    if (left_number != nullptr && left == right) {
        return std::signbit(*left_number) && !std::signbit(std::get<double>(right));
    }
    return left < right;
}

inline bool bounds_may_start_with(const Extent& extent, std::string_view prefix) {
    const auto start = [&](const Value& bound) {
        return std::string_view(std::get<std::string>(bound)).substr(0, prefix.size());
    };
    return (is_null(extent.lower) || start(extent.lower) <= prefix) &&
           (is_null(extent.upper) || start(extent.upper) >= prefix);
}

/// Whether a value between the bounds could pass.
inline bool bounds_may_match(const Predicate& test, const Extent& extent) {
    const Value& lower = extent.lower;
    const Value& upper = extent.upper;
    const std::vector<Value>& values = test.values;
    switch (test.op) {
        case Op::less: return is_null(lower) || may_precede(lower, values[0]);
        case Op::at_most: return is_null(lower) || lower <= values[0];
        case Op::greater: return is_null(upper) || may_precede(values[0], upper);
        case Op::at_least: return is_null(upper) || upper >= values[0];
        case Op::in: {
            const auto first = is_null(lower) ? values.begin() : std::lower_bound(values.begin(), values.end(), lower);
            return first != values.end() && (is_null(upper) || *first <= upper);
        }
        case Op::not_in: {
            const bool is_constant = extent.has_bounds() && lower == upper && lower != Value(0.0);
            return !is_constant || !std::binary_search(values.begin(), values.end(), lower);
        }
        case Op::starts_with: return bounds_may_start_with(extent, std::get<std::string>(values[0]));
        case Op::not_starts_with: {
            const auto has_prefix = [&](const Value& bound) {
                return !is_null(bound) && std::get<std::string>(bound).starts_with(std::get<std::string>(values[0]));
            };
            return !has_prefix(lower) || !has_prefix(upper);
        }
        default: return test.op == Op::not_null || test.op == Op::not_nan;
    }
}

/// NaN is above every number. Null passes no comparison in SQL, but it passes the negative ones in
/// Iceberg's own logic, so files are kept for readers of either sort.
inline bool may_match(const Predicate& test, const Extent& extent) {
    const Op op = test.op;
    const bool null_passes = op == Op::is_null || op == Op::not_in || op == Op::not_nan || op == Op::not_starts_with;
    const bool nan_passes =
        op == Op::is_nan || op == Op::not_null || op == Op::not_in || op == Op::greater || op == Op::at_least;
    return (extent.may_have_null && null_passes) || (extent.may_have_nan && nan_passes) ||
           (extent.may_have_others && bounds_may_match(test, extent));
}

/// `extent_for(test)` gives what is known of that test's subject.
template <class ExtentFor>
bool may_match_where(const Predicate& predicate, const ExtentFor& extent_for) {
    if (predicate.node == Node::test) {
        return may_match(predicate, extent_for(predicate));
    }
    const auto passes = [&](const Predicate& child) { return may_match_where(child, extent_for); };
    return predicate.node == Node::all ? std::ranges::all_of(predicate.children, passes)
                                       : std::ranges::any_of(predicate.children, passes);
}

/// Whether two sets could share a value, with null equal to null as in an equality delete.
inline bool may_overlap(const Extent& left, const Extent& right) {
    const auto is_below = [](const Extent& low, const Extent& high) {
        return !is_null(low.upper) && !is_null(high.lower) && low.upper < high.lower;
    };
    return (left.may_have_null && right.may_have_null) || (left.may_have_nan && right.may_have_nan) ||
           (left.may_have_others && right.may_have_others && !is_below(left, right) && !is_below(right, left));
}

}  // namespace dredge::sql::detail
