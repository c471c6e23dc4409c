#pragma once

#include <dredge/rewrite/detail/writing/summary.hpp>

#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::rewrite::detail {

/// What a footer says of a chunk, where that can be believed. Its pages can then be copied without being decoded.
struct Vouched {
    Summary whole{};
    std::vector<Summary> pages{};  ///< Their nulls and bounds, if there is a page index.
};

inline bool keeps_true_statistics(const parquet::ApplicationVersion& writer) {
    const std::string& name = writer.application_;
    const auto is_from = [&](int major, int minor) {
        return std::pair(writer.version.major, writer.version.minor) >= std::pair(major, minor);
    };
    return name == "dredge" || name == "delta-rs" || (name == "parquet-rs" && is_from(50, 0)) ||
           (name == "parquet-mr" && is_from(1, 11)) || (name == "parquet-cpp-arrow" && is_from(12, 0));
}

inline std::optional<Bounds> bounds_for(const Leaf& leaf, const std::string& lower, const std::string& upper) {
    const std::size_t width = leaf.form.width;
    const bool fits = width == Values::varying || (lower.size() == width && upper.size() == width);
    return fits && !ranks_below(leaf.ranking, upper, lower) ? std::optional(Bounds{lower, upper}) : std::nullopt;
}

inline std::vector<Summary> summaries_in(const parquet::ColumnIndex& index, const Leaf& leaf) {
    std::vector<Summary> pages;
    for (std::size_t i = 0; index.has_null_counts() && i < index.null_pages().size(); ++i) {
        Summary& page = pages.emplace_back(Summary{.nulls = static_cast<std::uint64_t>(index.null_counts()[i])});
        if (!index.null_pages()[i]) {
            page.bounds = bounds_for(leaf, index.encoded_min_values()[i], index.encoded_max_values()[i]);
        }
        if (index.null_counts()[i] < 0 || index.null_pages()[i] == page.bounds.has_value()) {
            return {};
        }
    }
    return pages;
}

/// For a chunk that is stored as `leaf` is. Null unless its figures are exact. Those of floats never are, since they
/// say nothing of NaN.
inline std::shared_ptr<const Vouched> vouched_for(parquet::ParquetFileReader& file, int group, int column,
                                                  const parquet::ColumnChunkMetaData& chunk, const Leaf& leaf) {
    const bool is_plain =
        leaf.ranking == Ranking::int32 || leaf.ranking == Ranking::int64 || leaf.ranking == Ranking::bytes;
    if (!is_plain || leaf.form.repeats() || !keeps_true_statistics(file.metadata()->writer_version()) ||
        !chunk.is_stats_set()) {
        return nullptr;
    }
    const auto stated = chunk.encoded_statistics();
    const auto slots = static_cast<std::uint64_t>(chunk.num_values());
    Vouched vouched{.whole = {.slots = slots, .rows = slots, .nulls = static_cast<std::uint64_t>(stated->null_count)}};
    if (stated->has_min && stated->has_max && stated->is_min_value_exact != false &&
        stated->is_max_value_exact != false) {
        vouched.whole.bounds = bounds_for(leaf, stated->min(), stated->max());
    }
    if (!stated->has_null_count || vouched.whole.nulls > slots ||
        vouched.whole.bounds.has_value() == (vouched.whole.nulls == slots)) {
        return nullptr;
    }
    if (chunk.GetColumnIndexLocation()) {
        const auto indexes = file.GetPageIndexReader()->RowGroup(group);
        if (const auto index = indexes ? indexes->GetColumnIndex(column) : nullptr) {
            vouched.pages = summaries_in(*index, leaf);
        }
    }
    return std::make_shared<const Vouched>(std::move(vouched));
}

}  // namespace dredge::rewrite::detail
