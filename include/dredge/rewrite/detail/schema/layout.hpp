#pragma once

#include <dredge/rewrite/detail/schema/nodes.hpp>
#include <dredge/rewrite/detail/writing/summary.hpp>
#include <dredge/rewrite/table_files.hpp>

#include <arrow/type.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace dredge::rewrite::detail {

/// A field that lies in no list, map or variant, and where it is stored.
struct Placement {
    const sql::Field* field = nullptr;
    std::vector<std::string> stored_path{};
    std::size_t leaf = 0;    ///< Its first.
    std::int16_t level = 0;  ///< The definition level from which it is not null.
};

/// The Parquet schema of a table's new files. Types are stored as Spark and deltalake store them.
class Layout {
public:
    enum class Names { stored, as_shown };

    /// Where `example` has a column as required, as the table has, so will this, and their pages can be copied.
    /// Variants are laid out as in `example` too. It may be null. `table` must outlive this.
    Layout(const TableFiles& table, const parquet::SchemaDescriptor* example, Names names = Names::stored)
        : table_(&table), names_(names) {
        const auto root = example != nullptr ? std::optional(NodeView(*example->group_node())) : std::nullopt;
        schema_.Init(GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes_for(table.fields, root)));
        for (int i = 0; i < schema_.num_columns(); ++i) {
            leaves_.push_back({LeafForm::of(*schema_.Column(i)), ranking_of(*schema_.Column(i))});
            leaf_fields_.push_back(field_of(*schema_.Column(i)->schema_node()));
        }
        std::size_t next_leaf = 0;
        place_children(NodeView(*schema_.group_node()), {}, next_leaf);
    }
    Layout(const Layout&) = delete;
    Layout& operator=(const Layout&) = delete;
    ~Layout() = default;

    [[nodiscard]] const TableFiles& table() const { return *table_; }
    [[nodiscard]] const parquet::SchemaDescriptor& schema() const { return schema_; }
    [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }
    [[nodiscard]] const std::vector<Placement>& placements() const { return placements_; }

    /// Null inside a variant.
    [[nodiscard]] const sql::Field* field_of(const Node& node) const {
        const auto found = fields_.find(&node);
        return found == fields_.end() ? nullptr : found->second;
    }

    [[nodiscard]] const sql::Field* field_of(std::size_t leaf) const { return leaf_fields_[leaf]; }

    [[nodiscard]] bool is_top_level(std::size_t leaf) const {
        return schema_.Column(static_cast<int>(leaf))->schema_node()->parent() == schema_.group_node();
    }

    [[nodiscard]] const Placement& placement_of(const std::vector<std::string>& stored_path) const {
        const auto found = std::ranges::find(placements_, stored_path, &Placement::stored_path);
        if (found == placements_.end()) {
            throw Error(ErrorKind::invalid_argument, "", "files hold no column " + in_quotes(joined(stored_path, ".")));
        }
        return *found;
    }

    [[nodiscard]] std::optional<NodeView> find_in(const NodeView& record, const sql::Field& field) const {
        if (!table_->matches_ids || !table_->has_aliases || record.is_in_file_with_ids()) {
            return record.field(field.stored_name, table_->matches_ids ? field.id : std::nullopt);
        }
        for (const NodeView& child : record.children()) {
            if (std::ranges::count(field.aliases, child.node().name()) != 0) {
                return child;
            }
        }
        return std::nullopt;
    }

private:
    using Example = std::optional<NodeView>;
    using Logical = parquet::LogicalType;

    parquet::schema::NodeVector nodes_for(const std::vector<sql::Field>& fields, const Example& record) {
        parquet::schema::NodeVector nodes;
        for (const sql::Field& field : fields) {
            const std::string& name = names_ == Names::stored ? field.stored_name : field.name;
            nodes.push_back(node_for(field, name, record ? find_in(*record, field) : std::nullopt));
        }
        return nodes;
    }

    NodePtr node_for(const sql::Field& field, const std::string& name, Example example, bool is_key = false) {
        const bool was_required = example && !example->node().is_optional();
        const bool is_required = is_key || (field.required && (was_required || table_->stores_strictly));
        const auto repetition = is_required ? parquet::Repetition::REQUIRED : parquet::Repetition::OPTIONAL;
        const int id = names_ == Names::stored ? field.id.value_or(-1) : -1;
        if (example && example->shape() != (field.shape == sql::Shape::variant ? sql::Shape::record : field.shape)) {
            example.reset();
        }
        const auto part = [&](std::size_t i, const char* part_name) {
            const Example inner = example ? Example(example->children()[i]) : std::nullopt;
            return node_for(field.children.at(i), part_name, inner, field.shape == sql::Shape::map && i == 0);
        };
        const auto group = [&](const parquet::schema::NodeVector& children, std::shared_ptr<const Logical> type) {
            return GroupNode::Make(name, repetition, children, std::move(type), id);
        };
        constexpr auto repeated = parquet::Repetition::REPEATED;
        NodePtr node;
        switch (field.shape) {
            case sql::Shape::nothing:
            case sql::Shape::primitive: node = primitive(field, name, repetition, id); break;
            case sql::Shape::record: node = group(nodes_for(field.children, example), nullptr); break;
            case sql::Shape::list:
                node = group({GroupNode::Make("list", repeated, {part(0, "element")})}, Logical::List());
                break;
            case sql::Shape::map:
                node =
                    group({GroupNode::Make("key_value", repeated, {part(0, "key"), part(1, "value")})}, Logical::Map());
                break;
            case sql::Shape::variant: node = group(variant_parts(example), variant_annotation(example)); break;
        }
        fields_[node.get()] = &field;
        return node;
    }

    [[nodiscard]] std::shared_ptr<const Logical> variant_annotation(const Example& example) const {
        if (table_->stores_strictly) {
            return Logical::Variant();
        }
        return example ? annotation_of(example->node()) : nullptr;
    }

    [[nodiscard]] parquet::schema::NodeVector variant_parts(const Example& example) const {
        parquet::schema::NodeVector parts;
        if (example && !example->shredding().empty()) {
            for (const NodeView& child : example->children()) {
                parts.push_back(copy_of(child.node()));
            }
            return parts;
        }
        for (const char* name : {"value", "metadata"}) {
            parts.push_back(parquet::schema::PrimitiveNode::Make(name, parquet::Repetition::REQUIRED, Logical::None(),
                                                                 parquet::Type::BYTE_ARRAY));
        }
        if (table_->stores_strictly) {
            std::ranges::reverse(parts);
        }
        return parts;
    }

    static std::shared_ptr<const Logical> annotation_of(const Node& group) {
        return group.logical_type()->is_nested() ? group.logical_type() : nullptr;
    }

    static NodePtr copy_of(const Node& node) {
        if (node.is_primitive()) {
            const auto& leaf = static_cast<const parquet::schema::PrimitiveNode&>(node);
            return parquet::schema::PrimitiveNode::Make(node.name(), node.repetition(), node.logical_type(),
                                                        leaf.physical_type(), leaf.type_length(), node.field_id());
        }
        parquet::schema::NodeVector children;
        const auto& group = static_cast<const GroupNode&>(node);
        children.reserve(static_cast<std::size_t>(group.field_count()));
        for (int i = 0; i < group.field_count(); ++i) {
            children.push_back(copy_of(*group.field(i)));
        }
        return GroupNode::Make(node.name(), node.repetition(), children, annotation_of(node), node.field_id());
    }

    static NodePtr primitive(const sql::Field& field, const std::string& name, parquet::Repetition::type repetition,
                             int id) {
        using enum sql::TypeKind;
        using Physical = parquet::Type;
        const auto make = [&](Physical::type type, const std::shared_ptr<const Logical>& logical, int length = -1) {
            return parquet::schema::PrimitiveNode::Make(name, repetition, logical, type, length, id);
        };
        if (field.shape == sql::Shape::nothing) {
            return make(Physical::INT32, Logical::Null());
        }
        const int digits = field.precision;
        switch (field.type.kind) {
            case boolean: return make(Physical::BOOLEAN, Logical::None());
            case int32: return make(Physical::INT32, digits % 32 == 0 ? Logical::None() : Logical::Int(digits, true));
            case int64: return make(Physical::INT64, Logical::None());
            case float32: return make(Physical::FLOAT, Logical::None());
            case float64: return make(Physical::DOUBLE, Logical::None());
            case date: return make(Physical::INT32, Logical::Date());
            case time: return make(Physical::INT64, Logical::Time(false, Logical::TimeUnit::MICROS));
            case timestamp:
            case timestamptz:
                return make(Physical::INT64,
                            Logical::Timestamp(field.type.kind == timestamptz, Logical::TimeUnit::MICROS));
            case timestamp_ns:
            case timestamptz_ns:
                return make(Physical::INT64,
                            Logical::Timestamp(field.type.kind == timestamptz_ns, Logical::TimeUnit::NANOS));
            case uuid: return make(Physical::FIXED_LEN_BYTE_ARRAY, Logical::UUID(), sql::detail::uuid_bytes);
            case fixed: return make(Physical::FIXED_LEN_BYTE_ARRAY, Logical::None(), digits);
            case string: return make(Physical::BYTE_ARRAY, Logical::String());
            case binary: return make(Physical::BYTE_ARRAY, Logical::None());
            case decimal:
                if (digits > 18) {
                    return make(Physical::FIXED_LEN_BYTE_ARRAY, Logical::Decimal(digits, field.type.scale),
                                arrow::DecimalType::DecimalSize(digits));
                }
                return make(digits > 9 ? Physical::INT64 : Physical::INT32, Logical::Decimal(digits, field.type.scale));
            default:
                throw Error(ErrorKind::unsupported, "", "Dredge does not know the type " + in_quotes(field.type.name));
        }
    }

    void place_children(const NodeView& record, const Placement& parent, std::size_t& next_leaf) {
        for (const NodeView& child : record.children()) {
            Placement placement{field_of(child.node()), parent.stored_path, next_leaf,
                                static_cast<std::int16_t>(parent.level + (child.node().is_optional() ? 1 : 0))};
            placement.stored_path.push_back(placement.field->stored_name);
            placements_.push_back(placement);
            if (placement.field->shape == sql::Shape::record) {
                place_children(child, placement, next_leaf);
                continue;
            }
            for (const std::size_t end = next_leaf + leaves_in(child); next_leaf < end; ++next_leaf) {
                leaves_[next_leaf].container_level = placement.level;
            }
        }
    }

    static std::size_t leaves_in(const NodeView& view) {
        std::size_t count = view.shape() == sql::Shape::primitive ? 1 : 0;
        for (const NodeView& child : view.children()) {
            count += leaves_in(child);
        }
        return count;
    }

    const TableFiles* table_;
    Names names_;
    std::unordered_map<const Node*, const sql::Field*> fields_;
    parquet::SchemaDescriptor schema_;
    std::vector<Leaf> leaves_;
    std::vector<const sql::Field*> leaf_fields_;
    std::vector<Placement> placements_;
};

}  // namespace dredge::rewrite::detail
