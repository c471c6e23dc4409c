#pragma once

#include <dredge/delta/detail/checkpoint/shred.hpp>
#include <dredge/delta/detail/checkpoint/table_schema.hpp>
#include <dredge/delta/detail/checkpoint/typed_values.hpp>

#include <map>
#include <string>
#include <vector>

namespace dredge::delta::detail {

inline std::size_t leaf_index(std::string_view dotted) {
    return static_cast<std::size_t>(&leaf_named(dotted) - checkpoint_leaves().data());
}

/// `add.partitionValues_parsed` and `add.stats_parsed`: typed copies of two text fields, which a
/// table asks for with `delta.checkpoint.writeStatsAsStruct`.
class ParsedColumns {
public:
    ParsedColumns(std::string_view table, const std::vector<TableColumn>& columns) : table_(table) {
        for (const TableColumn& column : columns) {
            if (column.is_partition) {
                add_leaf({"add", "partitionValues_parsed", column.path.front()}, {}, column.type);
            }
        }
        partition_leaves_ = leaves_.size();
        add_leaf({"add", "stats_parsed", "numRecords"}, {}, "long");
        for (const std::string group : {"minValues", "maxValues", "nullCount"}) {
            for (const TableColumn& column : columns) {
                const bool has_bounds = column.type != "boolean" && column.type != "binary";
                if (!column.is_partition && (group == "nullCount" || has_bounds)) {
                    add_leaf({"add", "stats_parsed", group}, column.path, group == "nullCount" ? "long" : column.type);
                }
            }
        }
        add_leaf({"add", "stats_parsed", "tightBounds"}, {}, "boolean");
    }

    [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }

    /// Appends a column to `rows` for each of `leaves()`.
    void derive(CheckpointRows& rows) const {
        const std::size_t first = rows.columns.size();
        rows.columns.resize(first + leaves_.size());
        const std::size_t keys_index = leaf_index("add.partitionValues");
        const auto walk = [&](std::size_t i) {
            return LeafWalker(rows.columns[i], checkpoint_leaves()[i].value_level());
        };
        LeafWalker stats = walk(leaf_index("add.stats"));
        LeafWalker keys = walk(keys_index);
        LeafWalker values = walk(keys_index + 1);
        simdjson::ondemand::parser parser;
        for (LeafWalker paths = walk(leaf_index("add.path")); !paths.at_end(); paths.next(), stats.next()) {
            Row row;
            do {
                if (keys.has_value() && !values.text().value_or("").empty()) {
                    row[{"add", "partitionValues_parsed", std::string(*keys.text())}] = *values.text();
                }
                keys.next();
                values.next();
            } while (keys.in_same_row());
            if (stats.has_value()) {
                read_stats(parser, *stats.text(), row);
            }
            for (std::size_t i = 0; i < leaves_.size(); ++i) {
                LeafValues& column = rows.columns[first + i];
                column.definition.push_back(paths.has_value() ? add_field(i, row, column) : std::int16_t{0});
            }
        }
    }

private:
    using Path = std::vector<std::string>;
    using Row = std::map<Path, std::string>;

    void add_leaf(Path path, const Path& rest, std::string_view type) {
        if (auto leaf = leaf_for_type(type)) {
            path.insert(path.end(), rest.begin(), rest.end());
            deepest_ = std::max(deepest_, path.size());
            leaf->path = std::move(path);
            leaves_.push_back(std::move(*leaf));
        }
    }

    /// Statistics that do not parse are left out, which only costs a reader some skipping.
    void read_stats(simdjson::ondemand::parser& parser, std::string_view text, Row& row) const {
        const simdjson::padded_string padded(text);
        Path path{"add", "stats_parsed"};
        try {
            simdjson::ondemand::document document = parser.iterate(padded);
            flatten(document.get_object(), path, row);
        } catch (const simdjson::simdjson_error&) {
            std::erase_if(row, [](const auto& field) { return field.first[1] == "stats_parsed"; });
        }
    }

    /// Numbers stay as written, because a decimal would not survive being read as a double.
    void flatten(simdjson::ondemand::object object, Path& path, Row& row) const {
        for (simdjson::ondemand::field field : object) {
            path.emplace_back(std::string_view(field.unescaped_key()));
            const simdjson::ondemand::json_type type = field.value().type();
            if (type == simdjson::ondemand::json_type::object && path.size() < deepest_) {
                flatten(field.value().get_object(), path, row);
            } else if (type == simdjson::ondemand::json_type::string) {
                row[path] = std::string_view(field.value());
            } else if (type == simdjson::ondemand::json_type::number ||
                       type == simdjson::ondemand::json_type::boolean) {
                row[path] = trim(field.value().raw_json_token());
            }
            path.pop_back();
        }
    }

    /// Returns the field's definition level. Every struct on the way is there, though it may hold only nulls.
    std::int16_t add_field(std::size_t index, const Row& row, LeafValues& column) const {
        const Leaf& leaf = leaves_[index];
        const auto found = row.find(leaf.path);
        if (found != row.end() && add_typed_value(leaf, found->second, column)) {
            return leaf.value_level();
        }
        if (found != row.end() && index < partition_leaves_) {
            // A null here would make readers skip the file.
            throw Error(ErrorKind::unsupported, table_,
                        "the value " + in_quotes(found->second) + " of partition column " +
                            in_quotes(leaf.path.back()) + " does not fit its type");
        }
        return static_cast<std::int16_t>(leaf.value_level() - 1);
    }

    std::string table_;
    std::vector<Leaf> leaves_;
    std::size_t partition_leaves_ = 0;
    std::size_t deepest_ = 0;
};

}  // namespace dredge::delta::detail
