#pragma once

#include <dredge/delta/detail/actions/checkpoint_leaves.hpp>
#include <dredge/delta/detail/actions/json_actions.hpp>
#include <dredge/delta/detail/checkpoint/leaf_values.hpp>

#include <span>
#include <vector>

namespace dredge::delta::detail {

/// Rows of a checkpoint, with an entry in `columns` for each leaf. A leaf whose entry has no slots
/// is null in every row.
struct CheckpointRows {
    std::size_t count = 0;
    std::vector<LeafValues> columns;
};

/// Splits actions in their JSON form into the columns of `checkpoint_leaves()`.
class Shredder {
public:
    Shredder() { rows_.columns.resize(checkpoint_leaves().size()); }

    /// Throws simdjson's error for a field of the wrong type.
    void add(simdjson::dom::element line) {
        const std::string* action_name = nullptr;
        std::optional<simdjson::dom::element> action;
        auto column = rows_.columns.begin();
        for (const Leaf& leaf : checkpoint_leaves()) {
            if (action_name == nullptr || *action_name != leaf.action()) {
                action_name = &leaf.action();
                action = member(line, leaf.action());
            }
            if (action) {
                pad(leaf, *column);
                add_field(leaf, *action, *column);
            }
            ++column;
        }
        ++rows_.count;
    }

    CheckpointRows finish() && {
        for (std::size_t i = 0; i < rows_.columns.size(); ++i) {
            if (!rows_.columns[i].definition.empty()) {
                pad(checkpoint_leaves()[i], rows_.columns[i]);
            }
        }
        return std::move(rows_);
    }

private:
    /// Fills in the nulls for the rows of other actions since this leaf last had one.
    void pad(const Leaf& leaf, LeafValues& column) {
        std::size_t& filled = filled_rows_[static_cast<std::size_t>(&column - rows_.columns.data())];
        column.definition.resize(column.definition.size() + rows_.count - filled);
        column.repetition.resize(leaf.repeats() ? column.definition.size() : 0);
        filled = rows_.count + 1;
    }

    static void add_slot(const Leaf& leaf, int level, bool starts_row, LeafValues& column) {
        column.definition.push_back(static_cast<std::int16_t>(level));
        if (leaf.repeats()) {
            column.repetition.push_back(starts_row ? 0 : 1);
        }
    }

    static void add_value(const Leaf& leaf, simdjson::dom::element value, bool starts_row, LeafValues& column) {
        add_slot(leaf, leaf.value_level() - (value.is_null() ? 1 : 0), starts_row, column);
        if (value.is_null()) {
            return;
        }
        if (leaf.type == parquet::Type::BOOLEAN) {
            column.numbers.push_back(value.get_bool().value() ? 1 : 0);
        } else if (leaf.type != parquet::Type::BYTE_ARRAY) {
            column.numbers.push_back(value.get_int64().value());
        } else if (value.is_string()) {
            column.add_text(value.get_string().value());
        } else {
            column.add_text(simdjson::minify(value));
        }
        if (leaf.type == parquet::Type::INT32 && !std::in_range<std::int32_t>(column.numbers.back())) {
            throw simdjson::simdjson_error(simdjson::NUMBER_OUT_OF_RANGE);
        }
    }

    static void add_field(const Leaf& leaf, simdjson::dom::element field, LeafValues& column) {
        for (std::size_t depth = 1; depth < leaf.path.size(); ++depth) {
            const auto child = member(field, leaf.path[depth]);
            if (!child) {
                add_slot(leaf, static_cast<int>(depth), true, column);
                return;
            }
            field = *child;
        }
        const std::size_t slots_before = column.definition.size();
        const auto is_first = [&] { return column.definition.size() == slots_before; };
        if (leaf.shape == LeafShape::single) {
            add_value(leaf, field, true, column);
        } else if (leaf.shape == LeafShape::list_item) {
            for (const simdjson::dom::element item : simdjson::dom::array(field)) {
                add_value(leaf, item, is_first(), column);
            }
        } else {
            for (const auto [key, value] : simdjson::dom::object(field)) {
                if (leaf.shape == LeafShape::map_value) {
                    add_value(leaf, value, is_first(), column);
                } else {
                    add_slot(leaf, leaf.value_level(), is_first(), column);
                    column.add_text(key);
                }
            }
        }
        if (is_first()) {
            add_slot(leaf, leaf.field_level(), true, column);
        }
    }

    CheckpointRows rows_;
    std::vector<std::size_t> filled_rows_ = std::vector<std::size_t>(checkpoint_leaves().size());
};

}  // namespace dredge::delta::detail
