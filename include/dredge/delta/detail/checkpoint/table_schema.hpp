#pragma once

#include <dredge/delta/detail/log/properties.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// A column that is not a struct.
struct TableColumn {
    std::vector<std::string> path;  ///< Physical names, which statistics and partition values use.
    std::string type;               ///< "long" or "decimal(10,2)", say. Empty for an array or a map.
    bool is_partition = false;
};

class ColumnCollector {
public:
    ColumnCollector(std::string_view table, const Metadata& metadata)
        : table_(table),
          metadata_(&metadata),
          is_mapped_(lower_case(Properties(table, metadata).text("delta.columnMapping.mode").value_or("none")) !=
                     "none") {}

    std::vector<TableColumn> collect() && {
        try {
            add_fields(nlohmann::json::parse(metadata_->schema_json), {});
        } catch (const nlohmann::json::exception& error) {
            throw Error(ErrorKind::corrupt, table_, std::string("the table's schema cannot be read: ") + error.what());
        }
        return std::move(columns_);
    }

private:
    static constexpr std::size_t deepest_struct = 200;

    void add_fields(const nlohmann::json& parent, const std::vector<std::string>& parent_path) {
        if (parent_path.size() > deepest_struct) {
            throw Error(ErrorKind::limit_exceeded, table_, "the table's schema nests more than 200 structs deep");
        }
        for (const nlohmann::json& field : parent.at("fields")) {
            const auto name = field.at("name").get<std::string>();
            const nlohmann::json& type = field.at("type");
            TableColumn column{parent_path, type.is_string() ? type.get<std::string>() : ""};
            column.path.push_back(is_mapped_ ? field.at("metadata").value("delta.columnMapping.physicalName", name)
                                             : name);
            if (type.is_object() && type.at("type") == "struct") {
                add_fields(type, column.path);
                continue;
            }
            column.is_partition = parent_path.empty() &&
                                  std::ranges::count(metadata_->partition_columns, lower_case(name), lower_case) != 0;
            columns_.push_back(std::move(column));
        }
    }

    std::string_view table_;
    const Metadata* metadata_;
    bool is_mapped_;
    std::vector<TableColumn> columns_;
};

inline std::vector<TableColumn> table_columns(std::string_view table, const Metadata& metadata) {
    return ColumnCollector(table, metadata).collect();
}

}  // namespace dredge::delta::detail
