#pragma once

#include <dredge/codec/detail/meaning/respelling.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/merge/detail/plan.hpp>
#include <dredge/merge/files.hpp>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace dredge {

DREDGE_INLINE FileMerge& FileMerge::add(const AnyFs& fs, std::string_view path) {
    Parts parts = read_parts(fs, path, row_options());
    if (inputs_.empty() && parts.streams.empty()) {
        throw Error(ErrorKind::invalid_argument, path, "the base is empty, and so has no columns");
    }
    if (inputs_.empty() && parts.streams.size() > 1) {
        parts.streams = {chain_streams(std::string(path), std::move(parts.streams), options_.merge.threads)};
    }
    columns_ = detail::common_fields(parts.streams, columns_);
    inputs_.insert(inputs_.end(), parts.streams.begin(), parts.streams.end());
    paths_.emplace_back(detail::without_final_slashes(path));
    progress_->total += parts.bytes;
    ++added_;
    return *this;
}

DREDGE_INLINE FileMerge& FileMerge::add(const BatchStream& rows) {
    const auto next = [rows, stop = options_.stop] {
        return stop.stop_requested() ? throw Error(ErrorKind::cancelled, "", "stopped; nothing was written")
                                     : rows.next();
    };
    inputs_.emplace_back(rows.name(), rows.schema(), next);
    columns_ = detail::common_fields({&rows, 1}, columns_);
    ++added_;
    return *this;
}

DREDGE_INLINE BatchStream FileMerge::rows() const {
    return options_.merge.order_by.empty() ? rows(Merger<CommitTime>{}) : rows(Merger<EventTime<>>{});
}

/// On a day without changes, whose files are all empty, no input need have the markers.
DREDGE_INLINE MergeOptions FileMerge::merge_options() const {
    MergeOptions options = options_.merge;
    const auto is_excused = [&](const std::string& marker) {
        return inputs_.size() == 1 && added_ > 1 && !detail::columnar::find_column(*inputs_.front().schema(), marker);
    };
    std::erase_if(options.deleted_when, [&](const DeletedWhen& marker) { return is_excused(marker.column); });
    if (options.deleted_column && is_excused(*options.deleted_column)) {
        options.deleted_column.reset();
    }
    return options;
}

DREDGE_INLINE RowOptions FileMerge::row_options() const {
    const auto on_progress = [state = progress_, report = options_.progress,
                              stop = options_.stop](std::uint64_t bytes) {
        if (stop.stop_requested()) {
            throw Error(ErrorKind::cancelled, "", "stopped; nothing was written");
        }
        const std::scoped_lock lock(state->mutex);
        state->done = std::min(state->done + bytes, state->total);
        if (report) {
            report(state->done, state->total);
        }
    };
    return {.like = arrow::schema(columns_),
            .keys = options_.merge.key,
            .delimiter = options_.delimiter,
            .marks_absences = options_.merge.partial && !inputs_.empty(),
            .threads = options_.merge.threads,
            .on_progress = on_progress};
}

}  // namespace dredge
