#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/delta/detail/features.hpp>
#include <dredge/delta/detail/properties.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

// Which parts of a table's folder a vacuum may touch.
namespace dredge::delta::detail {

inline constexpr std::string_view change_data_folder = "_change_data";

constexpr bool is_hidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

/// Whether a vacuum looks inside the folder `name`, a child of `parent`.
inline bool is_data_folder(std::string_view parent, std::string_view name, const Metadata& metadata) {
    if (parent.empty() && name == iceberg_mark) {
        return false;  // UniForm's, even if UniForm has since been turned off.
    }
    if (!is_hidden(name) || (parent.empty() && (name == change_data_folder || name == "_delta_index"))) {
        return true;
    }
    const auto equals = name.find('=');
    return equals != std::string_view::npos &&
           std::ranges::count(metadata.partition_columns, percent_decode(name.substr(0, equals))) != 0;
}

/// Whether a Delta writer could have made a file of this name. Others, such as a README, stay.
constexpr bool looks_like_table_data(std::string_view name) {
    const bool is_vector = name.starts_with("deletion_vector_") && name.ends_with(".bin");
    return is_vector || name.ends_with(".parquet") || name.find(".parquet#") != std::string_view::npos;
}

/// Refuses a root that another table shares. UniForm's Iceberg and Hudi metadata describe the
/// Delta table's own files, so they do not count.
inline void require_sole_owner(std::string_view table, std::span<const RootKind> kinds, const Protocol& protocol,
                               const Metadata& metadata) {
    const std::string formats =
        lower_case(Properties(table, metadata).text("delta.universalFormat.enabledFormats").value_or(""));
    const bool is_iceberg_compatible = std::ranges::any_of(
        protocol.writer_features, [](const std::string& feature) { return feature.starts_with("icebergCompat"); });
    for (const RootKind kind : kinds) {
        const bool is_uniform =
            formats.find(to_string(kind)) != std::string::npos || (kind == RootKind::iceberg && is_iceberg_compatible);
        if (kind != RootKind::delta && !is_uniform) {
            throw Error(ErrorKind::refused, table,
                        "the folder is also the root of " + in_quotes(to_string(kind)) +
                            " data, whose files a vacuum would take for orphans");
        }
    }
}

}  // namespace dredge::delta::detail
