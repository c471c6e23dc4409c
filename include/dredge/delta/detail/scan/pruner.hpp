#pragma once

#include <dredge/delta/detail/feature_table.hpp>
#include <dredge/delta/detail/scan/interpreter.hpp>
#include <dredge/table/detail/filter/extent.hpp>
#include <dredge/table/sql/filter.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace dredge::delta::detail {

/// Rules out files by their partition values and statistics, allowing for how writers round those.
class Pruner {
public:
    Pruner(const FileInterpreter& interpreter, const sql::Filter& filter, const Protocol& protocol)
        : interpreter_(&interpreter),
          predicate_(sql::detail::bind_filter(filter.expression(), interpreter.fields().schema, has_computed_part_)),
          parser_(interpreter.fields(), tested_ids()),
          may_be_widened_(has_feature(protocol, "typeWidening")) {}

    [[nodiscard]] bool keeps_all() const { return predicate_.is_true(); }
    [[nodiscard]] bool has_computed_part() const { return has_computed_part_; }

    [[nodiscard]] bool may_match(const FileDetails& file) const {
        std::optional<FileStatistics> statistics;
        return sql::detail::may_match_where(predicate_, [&](const sql::detail::Predicate& test) {
            const sql::Column& column = interpreter_->fields().schema.columns[static_cast<std::size_t>(test.subject)];
            if (const sql::Field* field = interpreter_->partition_field(column)) {
                const auto value = FileInterpreter::try_partition_value(file.partition_values, *field);
                return value ? sql::detail::extent_of(*value) : Extent{};
            }
            if (!statistics) {
                statistics = parser_.parse(file.stats);
            }
            return extent_of(statistics->columns[test.subject], statistics->rows, column.type);
        });
    }

private:
    using Extent = sql::detail::Extent;

    [[nodiscard]] std::vector<std::int32_t> tested_ids() const {
        std::vector<std::int32_t> ids;
        predicate_.for_each_test([&](const sql::detail::Predicate& test) { ids.push_back(test.subject); });
        return ids;
    }

    [[nodiscard]] Extent extent_of(const FileStatistics::Column& column, std::optional<std::uint64_t> rows,
                                   const sql::Type& type) const {
        const bool is_all_null = column.nulls && rows && std::cmp_equal(*column.nulls, *rows);
        // Arrow's writers leave NaN out of their bounds, and nothing in the log says who wrote a file.
        Extent extent{.may_have_null = column.nulls != 0,
                      .may_have_nan = sql::detail::is_floating(type.kind) && !is_all_null,
                      .may_have_others = !is_all_null,
                      .lower = widened(column.lower, type, -1),
                      .upper = widened(column.upper, type, 1)};
        if (extent.has_bounds() && extent.upper < extent.lower) {
            extent.forget_bounds();
        }
        return extent;
    }

    /// `side` is -1 for a lower bound, and 1 for an upper one.
    [[nodiscard]] sql::Value widened(sql::Value bound, const sql::Type& type, int side) const {
        if (auto* text = std::get_if<std::string>(&bound); text != nullptr && side > 0 && text->size() >= 32) {
            *text += '\xff';  // It may be a prefix that was not rounded up.
        } else if (auto* ticks = std::get_if<std::int64_t>(&bound);
                   ticks != nullptr && sql::detail::is_timestamp(type.kind)) {
            *ticks += side > 0 ? 999 : 0;
        } else if (auto* decimal = std::get_if<sql::Decimal>(&bound)) {
            // deltalake passes it through a double.
            decimal->unscaled += side * (std::max(decimal->unscaled, -decimal->unscaled) >> 50U);
        } else if (auto* real = std::get_if<double>(&bound); real != nullptr && std::isnan(*real)) {
            return {};
        } else if (real != nullptr && may_be_widened_ && std::abs(*real) <= std::numeric_limits<float>::max()) {
            // It may have been written as the shortest text of a float.
            const double narrow = static_cast<float>(*real);
            *real = side > 0 ? std::max(*real, narrow) : std::min(*real, narrow);
        }
        return bound;
    }

    const FileInterpreter* interpreter_;
    bool has_computed_part_ = false;
    sql::detail::Predicate predicate_;
    StatisticsParser parser_;
    bool may_be_widened_;
};

}  // namespace dredge::delta::detail
