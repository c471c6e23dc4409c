#pragma once

#include <dredge/rewrite/detail/reading/leaf_reader.hpp>
#include <dredge/table/detail/filter/row_test.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace dredge::rewrite::detail {

/// Finds the rows of a part for which a filter is true, a column at a time.
class RowFilter {
public:
    RowFilter(const Part& part, const sql::FieldIndex& fields) : all_rows_(part), fields_(&fields) {
        all_rows_.is_dropped.clear();
    }

    [[nodiscard]] std::vector<bool> passing(const sql::detail::Predicate& predicate) const {
        if (predicate.node == sql::detail::Node::test) {
            return passing_test(predicate);
        }
        const bool needs_all = predicate.node == sql::detail::Node::all;
        std::vector<bool> result(all_rows_.group->rows, needs_all);
        for (const sql::detail::Predicate& child : predicate.children) {
            const std::vector<bool> own = passing(child);
            for (std::size_t row = 0; row < result.size(); ++row) {
                result[row] = needs_all ? result[row] && own[row] : result[row] || own[row];
            }
        }
        return result;
    }

private:
    [[nodiscard]] std::vector<bool> passing_test(const sql::detail::Predicate& test) const {
        const Layout& layout = all_rows_.source->layout();
        const Placement& place = layout.placement_of(fields_->stored_paths[static_cast<std::size_t>(test.subject)]);
        const LeafForm& form = layout.leaves()[place.leaf].form;
        const bool is_primitive = place.field->shape == sql::Shape::primitive;
        std::vector<bool> result;
        LeafReader reader(all_rows_, place.leaf);
        while (const std::optional<Slots> slots = reader.next()) {
            for (std::size_t slot = 0, nth = 0; slot < slots->count; ++slot) {
                // Of a nested column it is only asked whether it is null, so any value stands for one that is not.
                sql::Value value;
                if (slots->definition(slot, form) >= place.level) {
                    value =
                        is_primitive ? value_of(slots->values->at(slots->index_of(nth++)), form, place.field->type) : 0;
                }
                if (slots->starts_row(slot)) {
                    result.push_back(sql::detail::passes(test, value));
                }
            }
        }
        return result;
    }

    Part all_rows_;
    const sql::FieldIndex* fields_;
};

}  // namespace dredge::rewrite::detail
