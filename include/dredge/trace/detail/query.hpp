#pragma once

#include <dredge/table/detail/filter/extent.hpp>
#include <dredge/table/detail/filter/row_test.hpp>
#include <dredge/table/sql/field.hpp>
#include <dredge/table/sql/filter.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace dredge::trace::detail {

using namespace dredge::detail;
using sql::detail::Node;
using sql::detail::Op;
using sql::detail::Predicate;

/// One way in which files may store a column.
struct StoredColumn {
    std::vector<std::string> path{};
    std::optional<std::int32_t> id{};
    bool is_dropped = false;
};

/// A column of the filter.
struct TracedColumn {
    std::vector<std::string> path{};
    sql::Field field{};
    /// As it is now, and as each dropped column of its name was.
    std::vector<StoredColumn> stored{};
    bool is_partition = false;

    [[nodiscard]] bool is_named(std::span<const std::string> other, bool by_shown_name) const {
        return (by_shown_name && is_same_path(path, other)) ||
               std::ranges::any_of(stored, [&](const StoredColumn& each) { return is_same_path(each.path, other); });
    }

    [[nodiscard]] static bool is_same_path(std::span<const std::string> left, std::span<const std::string> right) {
        return std::ranges::equal(left, right, [](const std::string& one, const std::string& other) {
            return std::ranges::equal(one, other, {}, to_lower, to_lower);
        });
    }

    /// Nothing if the text is not of its type.
    [[nodiscard]] std::optional<sql::Value> parse(std::string_view text) const {
        auto converted = sql::detail::try_convert({.text = std::string(text)}, field.type);
        return converted ? std::optional(std::move(converted->value)) : std::nullopt;
    }
};

/// The filter without the tests that `keeps` rejects. Nothing if none is left.
template <class Keeps>
std::optional<Predicate> only_tests(const Predicate& predicate, const Keeps& keeps) {
    if (predicate.node == Node::test) {
        return keeps(predicate) ? std::optional(predicate) : std::nullopt;
    }
    Predicate kept{.node = predicate.node};
    for (const Predicate& child : predicate.children) {
        if (auto own = only_tests(child, keeps)) {
            kept.children.push_back(std::move(*own));
        }
    }
    return kept.children.empty() ? std::nullopt : std::optional(std::move(kept));
}

template <class Passes>
bool holds(const Predicate& predicate, const Passes& passes) {
    if (predicate.node == Node::test) {
        return passes(predicate);
    }
    const auto child_holds = [&](const Predicate& child) { return holds(child, passes); };
    return predicate.node == Node::all ? std::ranges::all_of(predicate.children, child_holds)
                                       : std::ranges::any_of(predicate.children, child_holds);
}

/// Whether a value that passes it says something of a matching row. "Not 5" does not.
constexpr bool is_positive(Op op) {
    return op != Op::not_in && op != Op::is_null && op != Op::not_null && op != Op::is_nan && op != Op::not_nan &&
           op != Op::not_starts_with;
}

/// A filter, bound to every schema that a table has had. Its tests' subjects are positions in `columns`.
class Query {
public:
    /// `schemas` start with the current one. Throws `invalid_argument` for a filter that does not fit.
    Query(const sql::Filter& filter, std::span<const std::vector<sql::Field>> schemas) {
        for (std::size_t i = 0; i < schemas.size(); ++i) {
            add_columns(schemas[i], {}, {}, i == 0);
        }
        sql::Schema all;
        for (const TracedColumn& column : known_) {
            all.columns.push_back({static_cast<std::int32_t>(all.columns.size()), column.path, column.field.type});
        }
        predicate_ = sql::detail::bind_for_rows(filter.expression(), all);
        renumber(predicate_);
        if (columns_.empty()) {
            throw Error(ErrorKind::invalid_argument, "",
                        "the filter must compare a column, as in email = 'ada@example.com'");
        }
        known_.clear();
    }

    [[nodiscard]] const Predicate& predicate() const { return predicate_; }
    [[nodiscard]] const std::vector<TracedColumn>& columns() const { return columns_; }
    [[nodiscard]] std::vector<TracedColumn>& columns() { return columns_; }
    [[nodiscard]] const TracedColumn& column_of(const Predicate& test) const {
        return columns_[static_cast<std::size_t>(test.subject)];
    }

    /// Without an AND, a value that passes one test is a matching row's, wherever it stands.
    [[nodiscard]] bool is_simple() const { return is_simple_; }

private:
    void add_columns(std::span<const sql::Field> fields, const std::vector<std::string>& path,
                     const std::vector<std::string>& stored_path, bool is_current) {
        for (const sql::Field& field : fields) {
            std::vector<std::string> own = path;
            own.push_back(field.name);
            std::vector<std::string> stored = stored_path;
            stored.push_back(field.stored_name);
            if (field.shape == sql::Shape::record) {
                add_columns(field.children, own, stored, is_current);
            }
            // A column that was only renamed is known by its new name.
            if (!identities_.insert(field.id ? std::to_string(*field.id) : "." + joined(stored, ".")).second) {
                continue;
            }
            auto column = std::ranges::find(known_, own, &TracedColumn::path);
            column = column != known_.end() ? column : known_.insert(column, {own, field});
            column->stored.push_back({stored, field.id, !is_current});
            for (const std::string& alias : field.aliases) {
                stored.back() = alias;
                column->stored.push_back({stored, field.id, !is_current});
            }
        }
    }

    void renumber(Predicate& predicate) {
        is_simple_ = is_simple_ && (predicate.node != Node::all || predicate.children.size() < 2);
        for (Predicate& child : predicate.children) {
            renumber(child);
        }
        if (predicate.node != Node::test) {
            return;
        }
        const TracedColumn& column = known_[static_cast<std::size_t>(predicate.subject)];
        if (column.field.shape != sql::Shape::primitive || column.field.type.kind == sql::TypeKind::other) {
            throw Error(ErrorKind::invalid_argument, "",
                        in_quotes(joined(column.path, ".")) + " is not a plain column; name a field of it");
        }
        auto position = std::ranges::find(columns_, column.path, &TracedColumn::path);
        position = position != columns_.end() ? position : columns_.insert(position, column);
        predicate.subject = static_cast<std::int32_t>(position - columns_.begin());
    }

    std::vector<TracedColumn> known_;
    std::set<std::string> identities_;
    std::vector<TracedColumn> columns_;
    Predicate predicate_;
    bool is_simple_ = true;
};

}  // namespace dredge::trace::detail
