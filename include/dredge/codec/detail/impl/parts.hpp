#pragma once

#include <dredge/codec/detail/meaning/pandas_index.hpp>
#include <dredge/codec/detail/parquet_reader.hpp>
#include <dredge/codec/detail/partitions.hpp>
#include <dredge/codec/detail/text/csv_reader.hpp>
#include <dredge/codec/parts.hpp>
#include <dredge/core/detail/linkage.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

namespace detail {

enum class PartFormat { parquet, csv, json_lines };

inline PartFormat format_of(std::string_view path) {
    const std::string name = lower_case(base_name(path));
    const auto ends_with_any = [&](std::initializer_list<std::string_view> endings) {
        return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
    };
    if (ends_with_any({".gz", ".zst", ".bz2", ".zip", ".xlsx", ".xls", ".txt", ".avro", ".orc"}) &&
        name.find(".parquet") == std::string::npos) {
        throw Error(ErrorKind::unsupported, path,
                    "only Parquet and uncompressed .csv, .tsv and .jsonl files can be read");
    }
    if (ends_with_any({".csv", ".tsv"})) {
        return PartFormat::csv;
    }
    return ends_with_any({".jsonl", ".ndjson", ".json"}) ? PartFormat::json_lines : PartFormat::parquet;
}

/// A small Parquet file is held whole while it is open, so one of many waits closed.
inline BatchStream read_parquet_part(const AnyFs& fs, const PartFile& part, const RowOptions& options, bool is_alone) {
    const auto open = [fs, part, options] {
        const auto file = std::make_shared<ParquetFile>(fs, part.path, part.bytes);
        return with_range_index(read_parquet_file(file, options),
                                value_in(file->metadata().key_value_metadata(), pandas_key),
                                file->metadata().num_rows());
    };
    BatchStream first = open();
    if (is_alone) {
        return first;
    }
    return {part.path, first.schema(), lazily([open, schema = first.schema()]() -> BatchCursor {
                const BatchStream rows = open();
                if (!rows.schema()->Equals(*schema, true)) {
                    throw Error(ErrorKind::conflict, rows.name(), "the file changed while it was being read");
                }
                return [rows] { return rows.next(); };
            })};
}

}  // namespace detail

DREDGE_INLINE Parts read_parts(const AnyFs& fs, std::string_view path, const RowOptions& options) {
    using namespace detail;
    const arrow::FieldVector like = options.like ? options.like->fields() : arrow::FieldVector();
    const std::vector<PartFile> files = find_parts(fs, path, partitions_named_in(path, like));
    const auto partitions = partition_rows(files, like, path);
    // Spark leaves a part of no bytes for a task that had no rows.
    const auto is_csv = [&](const PartFile& file) {
        return format_of(file.path) == PartFormat::csv && (file.bytes > 0 || file.path == path);
    };
    CsvFiles csv(options);
    for (const PartFile& file : files) {
        if (is_csv(file)) {
            csv.survey({fs, file.path});
        }
    }
    std::vector<std::optional<BatchStream>> opened(files.size());
    parallel_for(files.size(), options.threads, [&](std::size_t i) {
        const PartFile& file = files[i];
        if (is_csv(file)) {
            opened[i] = csv.open({fs, file.path});
        } else if (format_of(file.path) == PartFormat::json_lines) {
            opened[i] = read_json_lines(fs, file.path, options);
        } else if (format_of(file.path) == PartFormat::parquet) {
            opened[i] = read_parquet_part(fs, file, options, files.size() == 1);
        }
    });
    Parts parts;
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (const auto& rows = opened[i]; rows && rows->schema()->num_fields() > 0) {
            parts.streams.push_back(with_partition(*rows, *partitions->Slice(static_cast<std::int64_t>(i), 1)));
            parts.bytes += files[i].bytes;
        }
    }
    return parts;
}

}  // namespace dredge
