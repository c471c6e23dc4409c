#pragma once

#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/delta/detail/actions/leaf_reader.hpp>

#include <parquet/column_scanner.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

// A reader must pass over actions that it does not know. A known one whose name is damaged must not pass for such.
namespace dredge::delta::detail {

inline bool is_known_action(const parquet::SchemaDescriptor& schema, const std::string& name) {
    const auto has = [&](std::vector<std::string> path) {
        return find_column(schema, {.path = std::move(path)}).has_value();
    };
    const auto is_spelt_alike = [&](const Leaf& leaf) {
        const std::string& known = leaf.action();
        return known.size() == name.size() &&
               std::inner_product(name.begin(), name.end(), known.begin(), 0, std::plus(), std::not_equal_to()) <= 1;
    };
    const bool names_files = has({name, "path"}) && has({name, "modificationTime"});
    return std::ranges::any_of(checkpoint_leaves(), is_spelt_alike) ||
           (names_files && !has({has({name, "sizeInBytes"}) ? "sidecar" : "add"}));
}

/// The rows in which a column's top-level field is not null.
inline std::uint64_t count_present(parquet::ColumnReader& column) {
    constexpr int batch = 1024;
    std::array<std::int16_t, batch> definitions{};
    std::array<std::int16_t, batch> repetitions{};
    std::array<parquet::ByteArray, batch> values{};  // No Parquet value is wider.
    std::uint64_t rows = 0;
    for (std::int64_t slots = 1, ignored = 0; slots != 0 && column.HasNext();) {
        slots = parquet::ScanAllValues(batch, definitions.data(), repetitions.data(),
                                       reinterpret_cast<std::uint8_t*>(values.data()), &ignored, &column);
        for (std::size_t i = 0; std::cmp_less(i, slots); ++i) {
            rows += definitions[i] != 0 && repetitions[i] == 0 ? 1 : 0;
        }
    }
    return rows;
}

inline std::uint64_t count_unknown_actions(const ParquetFile& file) {
    const parquet::SchemaDescriptor& schema = *file.metadata().schema();
    std::uint64_t rows = 0;
    file.guarded([&] {
        const auto reader = file.open_columns();
        for (int column = 0; column < schema.num_columns(); ++column) {
            const parquet::schema::Node* action = schema.GetColumnRoot(column);
            if ((column != 0 && action == schema.GetColumnRoot(column - 1)) ||
                is_known_action(schema, action->name())) {
                continue;
            }
            for (int group = 0; group < file.metadata().num_row_groups(); ++group) {
                rows += count_present(*reader->RowGroup(group)->Column(column));
            }
        }
    });
    return rows;
}

}  // namespace dredge::delta::detail
