#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/delta/features.hpp>

#include <algorithm>
#include <string>
#include <string_view>

// Which files Delta's writers make, and where.
namespace dredge::delta::detail {

inline constexpr std::string_view change_data_folder = "_change_data";
inline constexpr std::string_view index_folder = "_delta_index";

/// Whether a vacuum looks inside the folder `name`, a child of `parent`.
inline bool is_searched_folder(std::string_view parent, std::string_view name, const Metadata& metadata) {
    if (parent.empty() && name == iceberg_mark) {
        return false;  // UniForm's, even if UniForm has since been turned off.
    }
    if (!is_hidden_name(name) || (parent.empty() && (name == change_data_folder || name == index_folder))) {
        return true;
    }
    const auto equals = name.find('=');
    return equals != std::string_view::npos &&
           std::ranges::count(metadata.partition_columns, percent_decode(name.substr(0, equals))) != 0;
}

/// Whether a Delta writer could have made a file of this name. Others, such as a README, stay.
constexpr bool looks_like_table_data(std::string_view name) {
    const bool is_vector = name.starts_with("deletion_vector_") && name.ends_with(".bin");
    const auto upload = name.rfind(".parquet#");  // delta-rs stages a file as "<name>#<number>".
    const bool is_upload = upload != std::string_view::npos && std::ranges::all_of(name.substr(upload + 9), is_digit);
    return name.ends_with(".parquet") || is_vector || is_upload || is_trino_name(name);
}

/// The data file that Databricks' "_delta_index/<path>.index.v1.parquet" describes; empty for any other path.
constexpr std::string_view indexed_file(std::string_view path) {
    const bool is_in_folder = take_prefix(path, index_folder) && take_prefix(path, "/");
    const auto suffix = is_in_folder ? path.rfind(".index.v") : std::string_view::npos;
    return suffix == std::string_view::npos ? "" : path.substr(0, suffix);
}

/// The folders into which a table's writers put new files.
class WriteLayout {
public:
    WriteLayout(std::string_view table, const Protocol& protocol, const Metadata& metadata) {
        const Properties properties(table, metadata);
        if (properties.word("delta.randomizeFilePrefixes") == "true" ||
            properties.word("delta.columnMapping.mode").value_or("none") != "none" ||
            has_feature(protocol, "deletionVectors")) {
            const std::string length = properties.word("delta.randomPrefixLength").value_or("");
            prefix_length_ = parse_integer<std::size_t>(length).value_or(2);
        }
    }

    /// Any "key=value" counts as a partition, because an overwrite can change the partitioning.
    [[nodiscard]] bool includes(std::string_view folder) const {
        return std::ranges::all_of(split(folder, '/'), [&](std::string_view part) {
            return part.empty() || part == change_data_folder || part == index_folder ||
                   part.find('=') != std::string_view::npos || is_random_prefix(part);
        });
    }

private:
    [[nodiscard]] bool is_random_prefix(std::string_view name) const {
        return name.size() == prefix_length_ &&
               std::ranges::all_of(name, [](char letter) { return is_letter(letter) || is_digit(letter); });
    }

    std::size_t prefix_length_ = 0;
};

}  // namespace dredge::delta::detail
