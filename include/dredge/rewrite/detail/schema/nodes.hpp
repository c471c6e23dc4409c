#pragma once

#include <dredge/rewrite/detail/common.hpp>
#include <dredge/table/sql/field.hpp>

#include <parquet/schema.h>

#include <optional>
#include <ranges>
#include <sstream>
#include <string>
#include <vector>

// Reads a Parquet schema as records, lists and maps, in any of the forms that writers have used for them.
namespace dredge::rewrite::detail {

using parquet::schema::GroupNode;
using parquet::schema::Node;
using parquet::schema::NodePtr;

class NodeView {
public:
    /// `is_item` says that the node repeats, and stands here for one of its items.
    explicit NodeView(const Node& node, bool is_item = false) : node_(&node), is_item_(is_item) {}

    [[nodiscard]] const Node& node() const { return *node_; }

    /// Never `variant` or `nothing`.
    [[nodiscard]] sql::Shape shape() const {
        if (is_bare_list()) {
            return sql::Shape::list;
        }
        if (node_->is_primitive()) {
            return sql::Shape::primitive;
        }
        const bool wraps_items = group().field_count() == 1 && group().field(0)->is_repeated();
        if (wraps_items && node_->logical_type()->is_list()) {
            return sql::Shape::list;
        }
        const bool is_map =
            node_->logical_type()->is_map() || node_->converted_type() == parquet::ConvertedType::MAP_KEY_VALUE;
        return wraps_items && is_map && fields_of(*group().field(0)).size() == 2 ? sql::Shape::map : sql::Shape::record;
    }

    /// A record's fields, a list's element, or a map's key and value.
    [[nodiscard]] std::vector<NodeView> children() const {
        if (is_bare_list()) {
            return {NodeView(*node_, true)};
        }
        if (shape() != sql::Shape::list) {
            return fields_of(shape() == sql::Shape::map ? *group().field(0) : *node_);
        }
        const Node& items = *group().field(0);
        const std::vector<NodeView> inner = fields_of(items);
        const bool is_wrapper = inner.size() == 1 && !inner[0].node().is_repeated() && items.name() != "array" &&
                                items.name() != node_->name() + "_tuple";
        return is_wrapper ? inner : std::vector{NodeView(items, true)};
    }

    /// Of a record. A name matches in any case, as in Spark, unless one matches exactly.
    [[nodiscard]] std::optional<NodeView> field(const std::string& name, std::optional<std::int32_t> id) const {
        if (const int exact = id ? -1 : group().FieldIndex(name); exact >= 0) {
            return NodeView(*group().field(exact));
        }
        std::optional<NodeView> found;
        for (int i = 0; i < group().field_count(); ++i) {
            const Node& child = *group().field(i);
            if (id ? child.field_id() != *id : !std::ranges::equal(child.name(), name, {}, to_lower, to_lower)) {
                continue;
            }
            if (std::exchange(found, NodeView(child))) {
                throw Error(ErrorKind::unsupported, "", "two of its columns could be " + in_quotes(name));
            }
        }
        return found;
    }

    [[nodiscard]] bool is_in_file_with_ids() const {
        const Node* root = node_;
        while (root->parent() != nullptr) {
            root = root->parent();
        }
        const auto& columns = static_cast<const GroupNode&>(*root);
        return std::ranges::any_of(std::views::iota(0, columns.field_count()),
                                   [&](int i) { return columns.field(i)->field_id() >= 0; });
    }

    /// Of a variant: how it is shredded. Empty if it is not.
    [[nodiscard]] std::string shredding() const {
        std::ostringstream text;
        if (shape() == sql::Shape::record && field("typed_value", {})) {
            for (const NodeView& child : children()) {
                parquet::schema::PrintSchema(&child.node(), text);
            }
        }
        return text.str();
    }

private:
    [[nodiscard]] bool is_bare_list() const { return node_->is_repeated() && !is_item_ && node_->parent() != nullptr; }
    [[nodiscard]] const GroupNode& group() const { return static_cast<const GroupNode&>(*node_); }

    static std::vector<NodeView> fields_of(const Node& node) {
        std::vector<NodeView> fields;
        for (int i = 0; node.is_group() && i < static_cast<const GroupNode&>(node).field_count(); ++i) {
            fields.emplace_back(*static_cast<const GroupNode&>(node).field(i));
        }
        return fields;
    }

    const Node* node_;
    bool is_item_;
};

}  // namespace dredge::rewrite::detail
