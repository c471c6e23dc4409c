#pragma once

#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/codec/detail/parquet_file.hpp>

#include <parquet/column_reader.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace dredge::detail {

/// What the INT96 values of a file need from the 64 bits that they are read into.
struct Int96Needs {
    std::string nanoseconds;  ///< A column that has some, or empty.
    std::string far_days;     ///< A column with a day that nanoseconds do not reach, or empty.

    void scan(parquet::Int96Reader& reader) {
        constexpr std::int64_t unix_epoch_day = 2'440'588;
        constexpr std::int64_t days_in_reach = 106'750;
        constexpr std::int64_t block = 4096;
        std::vector<parquet::Int96> values(block);
        std::vector<std::int16_t> definitions(block);
        std::vector<std::int16_t> repetitions(block);
        while (reader.HasNext()) {
            std::int64_t count = 0;
            reader.ReadBatch(block, definitions.data(), repetitions.data(), values.data(), &count);
            for (const parquet::Int96& value : std::span(values).first(static_cast<std::size_t>(count))) {
                std::int64_t in_day = 0;
                std::memcpy(&in_day, &value, sizeof in_day);
                if (in_day % 1000 != 0 && nanoseconds.empty()) {
                    nanoseconds = reader.descr()->path()->ToDotString();
                }
                if (std::abs(static_cast<std::int32_t>(value.value[2]) - unix_epoch_day) > days_in_reach &&
                    far_days.empty()) {
                    far_days = reader.descr()->path()->ToDotString();
                }
            }
        }
    }
};

/// The unit that holds every INT96 value of `file` exactly. Microseconds reach the common 9999-12-31,
/// and are all that Spark has; the INT96 columns of any other writer are read through to find out.
inline arrow::TimeUnit::type int96_unit(const ParquetFile& file) {
    const parquet::FileMetaData& footer = file.metadata();
    if (footer.created_by().starts_with("parquet-mr") &&
        !value_in(footer.key_value_metadata(), spark_version_key).empty()) {
        return arrow::TimeUnit::MICRO;
    }
    Int96Needs needs;
    for (int column = 0; column < footer.num_columns(); ++column) {
        const bool is_int96 = footer.schema()->Column(column)->physical_type() == parquet::Type::INT96;
        for (int group = 0; is_int96 && group < footer.num_row_groups(); ++group) {
            const auto reader = file.open_columns();
            needs.scan(static_cast<parquet::Int96Reader&>(*reader->RowGroup(group)->Column(column)));
        }
    }
    if (!needs.nanoseconds.empty() && !needs.far_days.empty()) {
        throw Error(ErrorKind::unsupported, file.path(),
                    "the INT96 column " + in_quotes(needs.nanoseconds) + " has nanoseconds, and " +
                        in_quotes(needs.far_days) +
                        " a day outside the years 1678 to 2261; no 64-bit timestamp holds both");
    }
    return needs.nanoseconds.empty() ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO;
}

}  // namespace dredge::detail
