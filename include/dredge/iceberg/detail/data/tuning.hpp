#pragma once

#include <dredge/iceberg/detail/metadata/settings.hpp>
#include <dredge/rewrite/recipe.hpp>

#include <charconv>
#include <string>

// The table's `write.parquet.*` properties, with Java's defaults.
namespace dredge::iceberg::detail {

inline std::string codec_of(const Table& table) {
    return properties_of(table).word("write.parquet.compression-codec").value_or("gzip");
}

inline rewrite::ColumnTuning column_tuning(const Table& table, const std::string& name) {
    const PropertyReader properties = properties_of(table);
    rewrite::ColumnTuning tuning{
        .has_bloom_filter = properties.flag("write.parquet.bloom-filter-enabled.column." + name).value_or(false),
        .most_bloom_bytes = positive_property(table, "write.parquet.bloom-filter-max-bytes").value_or(1U << 20U),
        .has_statistics = properties.flag("write.parquet.stats-enabled.column." + name).value_or(true)};
    const std::string key = "write.parquet.bloom-filter-fpp.column." + name;
    if (const auto text = properties.word(key)) {
        double& share = tuning.bloom_false_share;
        const char* const end = text->data() + text->size();
        if (text->empty() || std::from_chars(text->data(), end, share).ptr != end || !(share > 0 && share < 1)) {
            properties.refuse(key, in_quotes(*text) + " is not a number between 0 and 1");
        }
    }
    return tuning;
}

inline rewrite::Tuning tuning_of(const Table& table) {
    constexpr int gzip_level = 6;
    constexpr const char* level_key = "write.parquet.compression-level";
    rewrite::Tuning tuning{
        .compression_level = codec_of(table) == "gzip" ? std::optional(gzip_level) : std::nullopt,
        .row_group_bytes = positive_property(table, "write.parquet.row-group-size-bytes").value_or(128U << 20U),
        .page_bytes = positive_property(table, "write.parquet.page-size-bytes").value_or(UINT64_MAX),
        .page_rows = positive_property(table, "write.parquet.page-row-limit").value_or(UINT64_MAX),
        .dictionary_bytes = positive_property(table, "write.parquet.dict-size-bytes").value_or(UINT64_MAX)};
    if (const auto level = properties_of(table).number(level_key)) {
        tuning.compression_level = static_cast<int>(std::clamp<std::int64_t>(*level, -100, 100));
    }
    tuning.columns.emplace();
    for (const Column& column : table.metadata().schema(table.metadata().current_schema_id)->columns) {
        tuning.columns->emplace(column.id, column_tuning(table, column.name()));
    }
    return tuning;
}

}  // namespace dredge::iceberg::detail
