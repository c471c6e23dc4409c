#pragma once

#include <dredge/codec/detail/json_values.hpp>
#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/text/json_reader.hpp>
#include <dredge/codec/json_lines.hpp>
#include <dredge/core/detail/linkage.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

DREDGE_INLINE BatchStream read_json_lines(const AnyFs& fs, std::string_view path, const RowOptions& options) {
    return detail::read_json_file({fs, path}, options);
}

DREDGE_INLINE std::uint64_t write_json_lines(const AnyFs& fs, std::string_view path, const BatchStream& batches,
                                             std::size_t threads) {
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

DREDGE_INLINE RowReport sample_rows(const BatchStream& batches, std::size_t most_lines) {
    const BatchStream rows = detail::in_gregorian_calendar(batches);
    RowReport sample{.columns = rows.schema()->field_names()};
    while (const auto batch = rows.next()) {
        const auto wanted = static_cast<std::int64_t>(most_lines - sample.first_lines.size());
        const std::string text = wanted > 0 ? detail::json_values::lines_of(*batch->Slice(0, wanted)) : "";
        for (const std::string_view line : detail::split(text, '\n')) {
            if (!line.empty()) {
                sample.first_lines.emplace_back(line);
            }
        }
        sample.rows += static_cast<std::uint64_t>(batch->num_rows());
    }
    return sample;
}

}  // namespace dredge
