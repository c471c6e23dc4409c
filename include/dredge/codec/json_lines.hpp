#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/json_values.hpp>
#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/text/json_reader.hpp>
#include <dredge/codec/row_options.hpp>

#include <string>
#include <vector>

namespace dredge {

/// Reads UTF-8 text with one JSON object on each line, in the forms that `write_json_lines` gives.
///
/// The file is read through now, to find its fields. A value that does not fit its type is an
/// `invalid_argument` that names its line. A file without lines has no columns.
template <FileSystem Fs>
[[nodiscard]] BatchStream read_json_lines(const Fs& fs, std::string_view path, const RowOptions& options = {}) {
    return detail::read_json_file({fs, path}, options);
}

/// Writes one JSON object for each row, publishes the file atomically, and returns the number of rows.
///
/// What JSON has no form for is a string: decimals, NaN and the infinities, dates and times in
/// ISO 8601, and bytes in Base64. A day that only a legacy calendar can tell is `refused`.
template <FileSystem Fs>
std::uint64_t write_json_lines(const Fs& fs, std::string_view path, const BatchStream& batches,
                               std::size_t threads = 0) {
    auto writer = fs.create(path, WriteMode::replace);
    const detail::BatchCursor next = detail::in_small_batches(detail::in_gregorian_calendar(batches));
    std::uint64_t rows = 0;
    for (detail::Batch batch = next(); batch;) {
        std::vector<detail::Batch> round;
        for (; batch && round.size() < detail::thread_count(threads); batch = next()) {
            rows += static_cast<std::uint64_t>(batch->num_rows());
            round.push_back(batch);
        }
        std::vector<std::string> texts(round.size());
        detail::parallel_for(round.size(), threads,
                             [&](std::size_t i) { texts[i] = detail::json_values::lines_of(*round[i]); });
        for (const std::string& text : texts) {
            writer.write(text);
        }
    }
    writer.commit();
    return rows;
}

}  // namespace dredge
