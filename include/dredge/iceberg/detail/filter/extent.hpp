#pragma once

#include <dredge/iceberg/detail/manifests/entry_reader.hpp>
#include <dredge/table/detail/filter/extent.hpp>

#include <algorithm>
#include <optional>
#include <string_view>

// What Iceberg's partition summaries, partition values and column statistics show of a file's values.
namespace dredge::iceberg::detail {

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
    const auto decode = [&](std::optional<std::string_view> bytes, Value& bound) {
        std::optional<Value> value = bytes ? decode_value(type, *bytes) : std::nullopt;
        if (const auto* number = value ? std::get_if<std::int64_t>(&*value) : nullptr) {
            bound = *number;
        } else {
            bound = std::move(value).value_or(Value{});
        }
    };
    decode(lower, extent.lower);
    decode(upper, extent.upper);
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
    Extent extent = sql::detail::extent_of(partition);
    forget_wrapped_bounds(extent, field);
    return extent;
}

/// `projected` is a filter on the spec's fields. `partition` is empty if it is not known.
inline bool may_match_partition(const Predicate& projected, std::span<const Value> partition,
                                const PartitionSpec& spec) {
    return may_match_where(projected, [&](const Predicate& test) {
        const auto position = static_cast<std::size_t>(test.subject);
        // Java sorts a null partition below every value, and plans are to equal Java's.
        const bool is_upper_limit = test.op == Op::less || test.op == Op::at_most;
        const bool is_usable = !partition.empty() && !(is_upper_limit && is_null(partition[position]));
        return is_usable ? extent_of(partition[position], spec.fields[position]) : Extent{};
    });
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

}  // namespace dredge::iceberg::detail
