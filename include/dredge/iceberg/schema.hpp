#pragma once

#include <dredge/iceberg/transform.hpp>
#include <dredge/table/sql/schema.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dredge::iceberg {

using sql::Column;
using sql::Schema;

struct PartitionField {
    std::int32_t id = 0;
    std::string name{};
    std::int32_t source_id = 0;
    Transform transform{};
    Type type{};  ///< Of the partition value.
};

struct PartitionSpec {
    std::int32_t id = 0;
    std::vector<PartitionField> fields{};

    [[nodiscard]] bool is_partitioned() const {
        return std::ranges::any_of(
            fields, [](const PartitionField& field) { return field.transform.kind != Transform::Kind::none; });
    }
};

struct SortField {
    std::int32_t source_id = 0;
    Transform transform{};
    bool is_descending = false;
    bool has_nulls_last = false;
};

/// The order that a table asks of its writers. The one with id 0 has no fields.
struct SortOrder {
    std::int32_t id = 0;
    std::vector<SortField> fields{};
};

/// A partition value as people know it: "1992-02" for a month, not 265.
[[nodiscard]] inline std::string format_value(const PartitionField& field, const Value& value) {
    using detail::floor_divide;
    const auto* count = std::get_if<std::int64_t>(&value);
    if (count == nullptr || !std::in_range<std::int32_t>(*count)) {
        return format_value(field.type, value);
    }
    if (field.transform.kind == Transform::Kind::year) {
        return std::to_string(1970 + *count);
    }
    if (field.transform.kind == Transform::Kind::month) {
        const auto years = floor_divide<std::int64_t>(*count, 12);
        return std::to_string(1970 + years) + "-" + detail::zero_padded(*count - (years * 12) + 1, 2);
    }
    if (field.transform.kind == Transform::Kind::hour) {
        const auto days = floor_divide<std::int64_t>(*count, 24);
        return detail::format_temporal(TypeKind::date, days) + "-" + detail::zero_padded(*count - (days * 24), 2);
    }
    return format_value(field.type, value);
}

}  // namespace dredge::iceberg
