#pragma once

#include <dredge/rewrite/detail/kinds.hpp>
#include <dredge/rewrite/detail/writing/chunk_encoder.hpp>
#include <dredge/rewrite/detail/writing/output_series.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace dredge::rewrite::detail {

/// The one that holds most of their bytes.
inline Codec codec_of(const Sources& sources) {
    std::map<Codec, std::uint64_t> bytes{{Codec::SNAPPY, 0}};
    for (const auto& source : sources) {
        for (const SourceGroup& group : source->groups()) {
            for (const SourceChunk& chunk : group.chunks) {
                bytes[chunk.codec] += chunk.place.bytes;
            }
        }
    }
    return std::ranges::max_element(bytes, {}, [](const auto& entry) { return entry.second; })->first;
}

/// What joining and sorting share: inputs of one kind come in, and a series of files goes out.
class Pass {
public:
    static constexpr std::uint64_t most_group_rows = std::uint64_t{1} << 20U;

    Pass(const Task& task, std::span<const Input> inputs, std::optional<Calendar> calendar, std::string kind)
        : task_(task),
          inputs_(inputs),
          layout_(layout_like(task.table, inputs.front())),
          feed_(inputs, *layout_, Purpose::rewriting, group_bytes(), task.options.threads),
          watch_(std::move(calendar), task.recipe.allows_shredded_variants),
          kind_(std::move(kind)) {}

    [[nodiscard]] const Task& task() const { return task_; }
    [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
    [[nodiscard]] const Layout& layout() const { return *layout_; }
    [[nodiscard]] std::uint64_t rows_purged() const { return rows_purged_; }

    /// What a row group of the output holds at most, unless it is copied. It is gathered in memory.
    [[nodiscard]] std::uint64_t group_bytes() const {
        return std::clamp<std::uint64_t>(task_.options.memory_bytes / 16, 1U << 20U, 32U << 20U);
    }

    /// The same, within what the table asks.
    [[nodiscard]] std::uint64_t encoded_group_bytes() const {
        return std::clamp<std::uint64_t>(task_.recipe.tuning.row_group_bytes, 1, group_bytes());
    }

    /// Empty at the end.
    [[nodiscard]] Sources next_sources() {
        Sources sources = feed_.next();
        for (const auto& source : sources) {
            watch_.admit(*source);
            rows_purged_ += source->deleted().size();
        }
        if (!series_) {
            const std::optional<std::string>& named = task_.recipe.codec;
            series_.emplace(task_, *layout_, named ? codec_named(*named) : codec_of(sources), kind_);
        }
        return sources;
    }

    /// After the first sources.
    [[nodiscard]] OutputSeries& series() { return series_.value(); }
    [[nodiscard]] ChunkSettings settings(std::size_t leaf) {
        const Tuning& tuning = task_.recipe.tuning;
        ChunkSettings settings{.codec = series().codec(),
                               .inherits_bloom_filter = !tuning.columns,
                               .has_digest = task_.options.verify,
                               .compression_level = tuning.compression_level};
        settings.page_slots = std::clamp<std::uint64_t>(tuning.page_rows, 1, settings.page_slots);
        settings.page_bytes = std::min<std::uint64_t>(tuning.page_bytes, settings.page_bytes);
        settings.dictionary_bytes = std::min<std::uint64_t>(tuning.dictionary_bytes, settings.dictionary_bytes);
        const sql::Field* field = layout_->field_of(leaf);
        if (tuning.columns && field != nullptr && field->id && tuning.columns->contains(*field->id)) {
            settings.column = tuning.columns->at(*field->id);
        }
        return settings;
    }

    void end_file() { series().end_file(watch_.calendar()); }

    void report_progress(std::uint64_t bytes) const {
        if (task_.options.on_progress) {
            task_.options.on_progress(bytes);
        }
    }

private:
    Task task_;
    std::span<const Input> inputs_;
    std::unique_ptr<const Layout> layout_;
    Feed feed_;
    KindWatch watch_;
    std::string kind_;
    std::optional<OutputSeries> series_;
    std::uint64_t rows_purged_ = 0;
};

}  // namespace dredge::rewrite::detail
