#pragma once

#include <dredge/iceberg/schema.hpp>
#include <dredge/table/detail/filter/predicate.hpp>

#include <limits>
#include <optional>
#include <vector>

// Turning a filter on rows into one on partition values, which every matching row's partition passes.
namespace dredge::iceberg::detail {

/// The neighbouring value, for types that have one. Otherwise the value itself, which is safe.
inline Value stepped(const Value& value, int step) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        std::int64_t result = 0;
        return __builtin_add_overflow(*number, step, &result) ? *number : result;
    }
    const auto* decimal = std::get_if<Decimal>(&value);
    return decimal != nullptr ? Value(Decimal{decimal->unscaled + step}) : value;
}

/// The same test with no strict comparison, if it survives the transform at all.
inline std::optional<Predicate> loosened(Predicate test, const Transform& transform) {
    if (test.op == Op::in || test.op == Op::is_null || test.op == Op::not_null) {
        return test;
    }
    if (transform.kind == Transform::Kind::bucket) {
        return std::nullopt;
    }
    if (test.op == Op::less || test.op == Op::greater) {
        test.values[0] = stepped(test.values[0], test.op == Op::less ? -1 : 1);
        test.op = test.op == Op::less ? Op::at_most : Op::at_least;
    }
    if (test.op == Op::not_starts_with) {
        // "abd" is not like "abc%", though both are cut to "ab".
        const bool is_whole = apply_transform(transform, test.type, test.values[0]) == test.values[0];
        return is_whole ? std::optional{std::move(test)} : std::nullopt;
    }
    const bool survives = test.op == Op::at_most || test.op == Op::at_least || test.op == Op::starts_with;
    return survives ? std::optional{std::move(test)} : std::nullopt;
}

/// Iceberg 0.10 and earlier stored times before 1970 one period too high.
inline void allow_for_early_writers(Predicate& test) {
    for (std::size_t i = 0, count = test.values.size(); i < count; ++i) {
        const std::int64_t period = std::get<std::int64_t>(test.values[i]);
        if (period < 0 && test.op == Op::at_most) {
            test.values[i] = period + 1;
        } else if (period < 0 && test.op == Op::in) {
            test.values.emplace_back(period + 1);
        }
    }
}

inline Predicate project_test(const Predicate& test, const PartitionField& field) {
    using Kind = Transform::Kind;
    const Kind kind = field.transform.kind;
    if (kind == Kind::none || kind == Kind::unknown) {
        return {};
    }
    std::optional<Predicate> projected = kind == Kind::identity ? test : loosened(test, field.transform);
    if (!projected) {
        return {};
    }
    for (Value& value : projected->values) {
        auto partition = apply_transform(field.transform, test.type, value);
        if (!partition) {
            return {};
        }
        value = std::move(*partition);
    }
    if (kind >= Kind::year && (kind != Kind::day || test.type.kind != TypeKind::date)) {
        allow_for_early_writers(*projected);
    }
    std::sort(projected->values.begin(), projected->values.end());
    // Partition values are read as the newest type, so a date cannot meet what is now a timestamp.
    const bool is_promoted_date = test.type.kind == TypeKind::date && is_timestamp(field.type.kind);
    projected->type = field.type;
    return is_promoted_date ? Predicate{} : std::move(*projected);
}

inline Predicate project(const Predicate& predicate, const PartitionSpec& spec) {
    std::vector<Predicate> parts;
    if (predicate.node != Node::test) {
        for (const Predicate& child : predicate.children) {
            parts.push_back(project(child, spec));
        }
        return connect(predicate.node, std::move(parts));
    }
    for (std::size_t position = 0; position < spec.fields.size(); ++position) {
        if (spec.fields[position].source_id == predicate.subject) {
            parts.push_back(project_test(predicate, spec.fields[position]));
            parts.back().subject = static_cast<std::int32_t>(position);
        }
    }
    return connect(Node::all, std::move(parts));
}

}  // namespace dredge::iceberg::detail
