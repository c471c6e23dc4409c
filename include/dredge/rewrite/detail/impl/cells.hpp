#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/cells.hpp>
#include <dredge/rewrite/detail/reading/row_cursor.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <memory>
#include <string>

namespace dredge::rewrite {
namespace detail {

template <class Number>
void unify_nans(std::vector<std::optional<std::string_view>>& cells) {
    static const std::string nan = sql::detail::to_little_endian(std::numeric_limits<Number>::quiet_NaN());
    for (std::optional<std::string_view>& cell : cells) {
        if (cell && std::isnan(sql::detail::from_little_endian<Number>(*cell))) {
            cell = nan;
        }
    }
}

inline void list_cells(const Slots& slots, const LeafForm& form, std::vector<std::optional<std::string_view>>& cells) {
    cells.resize(slots.count);
    for (std::size_t slot = 0, nth = 0; slot < slots.count; ++slot) {
        if (slots.definition(slot, form) == form.top_definition) {
            cells[slot].emplace(slots.values->at(nth++));
        } else {
            cells[slot].reset();
        }
    }
    if (form.type == parquet::Type::FLOAT || form.type == parquet::Type::DOUBLE) {
        form.type == parquet::Type::FLOAT ? unify_nans<float>(cells) : unify_nans<double>(cells);
    }
}

inline void read_part_cells(Part part, const std::function<void(const Cells&)>& visit) {
    constexpr std::uint64_t batch_rows = 2048;
    part.is_dropped.clear();
    part.live_rows = part.group->rows;
    const std::vector<Leaf>& leaves = part.source->layout().leaves();
    std::deque<RowCursor> cursors;
    std::vector<Slots> batch;
    for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
        cursors.emplace_back(part, leaf, std::size_t{1} << 20U);
        batch.push_back(Slots::empty(leaves[leaf].form));
    }
    Cells cells{.first_row = part.group->first_row};
    cells.columns.resize(leaves.size());
    cells.depths.resize(leaves.size());
    for (std::uint64_t left = part.live_rows; left != 0; left -= cells.rows, cells.first_row += cells.rows) {
        require_not_stopped();
        cells.rows = std::min(left, batch_rows);
        for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
            batch[leaf].clear();
            batch[leaf].values->clear();
            cursors[leaf].take(cells.rows, batch[leaf]);
            list_cells(batch[leaf], leaves[leaf].form, cells.columns[leaf]);
            cells.depths[leaf] = batch[leaf].definitions;
        }
        visit(cells);
    }
}

}  // namespace detail

DREDGE_INLINE void read_cells(const TableFiles& table, const Input& input,
                              const std::function<void(const Cells&)>& visit) {
    using namespace detail;
    const auto layout = blaming(table.root, [&] { return std::make_unique<const Layout>(table, nullptr); });
    if (std::ranges::any_of(layout->leaves(), [](const Leaf& leaf) { return leaf.form.repeats(); })) {
        throw Error(ErrorKind::invalid_argument, table.root, "a column in a list or a map has no single value");
    }
    MatchCache matches(*layout);
    const auto source = std::make_shared<const Source>(input, matches, Purpose::reading, input.bytes <= (256U << 10U));
    if (input.rows.value_or(source->rows()) != source->rows()) {
        throw Error(ErrorKind::corrupt, source->file().path(),
                    "it has " + counted(source->rows(), "row") + ", and the table says " + std::to_string(*input.rows));
    }
    for (const SourceGroup& group : source->groups()) {
        read_part_cells(Part(source, group), visit);
    }
}

}  // namespace dredge::rewrite
