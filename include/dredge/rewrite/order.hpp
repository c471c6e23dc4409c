#pragma once

#include <dredge/table/detail/filter/predicate.hpp>
#include <dredge/table/sql/field.hpp>

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace dredge::rewrite {

inline constexpr std::size_t most_interleaved_columns = 16;

/// One column of an order. NaN ranks above every number.
struct SortKey {
    std::vector<std::string> stored_path{};
    bool is_descending = false;
    bool has_nulls_last = false;
    /// If set, rows rank by what it gives for their values, which is an integer, a decimal or bytes. It is not given
    /// null.
    std::function<sql::Value(const sql::Value&)> transform{};
};

struct Order {
    std::vector<SortKey> keys{};
    /// Lays the rows along a curve through the columns' ranks, so that filters on any of them skip files.
    bool interleaves = false;
    /// Such as "sort by day, city", in stored names. Empty if there are no keys.
    std::string name{};
};

/// The order that the options `sort_by` and `zorder_by` name. `objection` may give a cause, such as " is special", why
/// a column cannot be in it. Throws `invalid_argument`.
[[nodiscard]] inline Order order_of(const sql::FieldIndex& fields, std::span<const std::string> sort_by,
                                    std::span<const std::string> zorder_by,
                                    const std::function<std::string(const sql::Column&)>& objection = {}) {
    using dredge::detail::joined;
    Order order{.interleaves = !zorder_by.empty()};
    if (order.interleaves && !sort_by.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "give option `sort_by` or option `zorder_by`, not both");
    }
    const char* where = order.interleaves ? "in option `zorder_by`" : "in option `sort_by`";
    std::vector<std::string> names;
    for (const std::string& name : order.interleaves ? zorder_by : sort_by) {
        const sql::Column& column = sql::detail::column_named(name, fields.schema, where);
        const std::vector<std::string>& path = fields.stored_paths[static_cast<std::size_t>(column.id)];
        const auto refuse_if = [&](bool applies, const std::string& problem) {
            if (applies) {
                throw Error(ErrorKind::invalid_argument, "",
                            where + (", " + dredge::detail::in_quotes(column.name())) + problem);
            }
        };
        const std::string cause = objection ? objection(column) : "";
        refuse_if(!cause.empty(), cause);
        refuse_if(column.repeated || column.type.kind == sql::TypeKind::other, " has no order");
        refuse_if(std::ranges::count(order.keys, path, &SortKey::stored_path) != 0, " is named twice");
        refuse_if(order.interleaves && order.keys.size() == most_interleaved_columns, " is one column too many");
        order.keys.push_back({path});
        names.push_back(joined(path, "."));
    }
    order.name = names.empty() ? "" : (order.interleaves ? "z-order by " : "sort by ") + joined(names, ", ");
    return order;
}

}  // namespace dredge::rewrite
