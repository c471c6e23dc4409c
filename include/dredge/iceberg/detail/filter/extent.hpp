#pragma once

#include <dredge/iceberg/detail/filter/predicate.hpp>
#include <dredge/iceberg/detail/manifests/entry_reader.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

// Partition summaries, partition values and column statistics all come down to an Extent, so one
// function decides for every stage of pruning.
namespace dredge::iceberg::detail {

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

/// Java orders UUIDs as two signed longs, and others as bytes. This keeps what both agree on.
inline void widen_uuid_bounds(Extent& extent) {
    if (!extent.has_bounds()) {
        extent.forget_bounds();
        return;
    }
    auto& lower = std::get<std::string>(extent.lower);
    auto& upper = std::get<std::string>(extent.upper);
    if (((lower[0] ^ upper[0]) & 0x80) != 0) {
        extent.forget_bounds();
    } else if (lower != upper) {
        std::fill(lower.begin() + 8, lower.end(), '\x00');
        std::fill(upper.begin() + 8, upper.end(), '\xff');
    }
}

inline void set_bounds(Extent& extent, const Type& type, std::optional<std::string_view> lower,
                       std::optional<std::string_view> upper) {
    extent.lower = lower ? decode_value(type, *lower).value_or(Value{}) : Value{};
    extent.upper = upper ? decode_value(type, *upper).value_or(Value{}) : Value{};
    if (type.kind == TypeKind::uuid) {
        widen_uuid_bounds(extent);
    }
    if (is_nan(extent.lower) || is_nan(extent.upper)) {
        extent = {.may_have_null = extent.may_have_null};
    } else if (extent.has_bounds() && extent.upper < extent.lower) {
        extent.forget_bounds();
    }
}

inline Extent extent_of(const StatisticsView& column, const Type& type) {
    const bool is_all_null = column.values > 0 && column.nulls == column.values;
    const bool is_all_nan = column.values > 0 && column.nans == column.values;
    Extent extent{.may_have_null = column.nulls != 0,
                  .may_have_nan = is_floating(type.kind) && column.nans != 0 && !is_all_null,
                  .may_have_others = !is_all_null && !is_all_nan};
    set_bounds(extent, type, column.lower, column.upper);
    return extent;
}

/// Java's integer truncation wraps round at the smallest values, and then gives no multiple of the width.
inline void forget_wrapped_bounds(Extent& extent, const PartitionField& field) {
    const auto* upper = std::get_if<std::int64_t>(&extent.upper);
    if (field.transform.kind == Transform::Kind::truncate && upper != nullptr &&
        *upper % field.transform.parameter != 0) {
        extent.forget_bounds();
    }
}

inline Extent extent_of(const Value& partition, const PartitionField& field) {
    Extent extent{.may_have_null = is_null(partition), .may_have_nan = is_nan(partition)};
    extent.may_have_others = !extent.may_have_null && !extent.may_have_nan;
    if (extent.may_have_others) {
        extent.lower = extent.upper = partition;
        forget_wrapped_bounds(extent, field);
    }
    return extent;
}

inline Extent extent_of(const PartitionSummary& summary, const PartitionField& field) {
    // Missing bounds mean "nothing else" only if there is a null or a NaN to explain them.
    const bool is_explained = summary.has_null || summary.has_nan.value_or(false);
    Extent extent{.may_have_null = summary.has_null,
                  .may_have_nan = is_floating(field.type.kind) && summary.has_nan.value_or(true),
                  .may_have_others = summary.lower || summary.upper || !is_explained};
    set_bounds(extent, field.type, summary.lower, summary.upper);
    forget_wrapped_bounds(extent, field);
    // Some writers cut a long upper bound to 16 bytes without rounding it up.
    if (field.type.kind == TypeKind::string && !is_null(extent.upper) && summary.upper->size() >= 16) {
        std::get<std::string>(extent.upper) += '\xff';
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

}  // namespace dredge::iceberg::detail
