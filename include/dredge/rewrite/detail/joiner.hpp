#pragma once

#include <dredge/rewrite/detail/pass.hpp>
#include <dredge/rewrite/detail/reading/row_cursor.hpp>
#include <dredge/rewrite/detail/writing/row_group.hpp>
#include <dredge/rewrite/detail/writing/transfer.hpp>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// Writes rows in the order in which they come. Small row groups are joined, and a large one stays by itself.
class Joiner {
public:
    explicit Joiner(Pass& pass) : pass_(&pass) {}

    void run() && {
        for (Sources sources = pass_->next_sources(); !sources.empty(); sources = pass_->next_sources()) {
            std::uint64_t bytes = 0;
            for (const auto& source : std::exchange(sources, {})) {
                bytes += source->file().bytes();
                for (Part& part : parts_of(source)) {
                    add(std::move(part));
                }
            }
            end_row_group();
            pass_->report_progress(bytes);
        }
        pass_->end_file();
    }

private:
    void add(Part part) {
        const std::uint64_t allowed_bytes = pass_->task().recipe.tuning.row_group_bytes;
        if (bytes_ + part.group->bytes > allowed_bytes) {
            end_row_group();
        }
        // Other writers overshoot a little too.
        if (part.group->bytes / 5 * 4 > allowed_bytes) {
            split(part);
            return;
        }
        const std::uint64_t most_bytes = std::min(pass_->group_bytes(), pass_->task().recipe.target_bytes);
        const bool is_large =
            part.live_rows > Pass::most_group_rows / 2 || part.group->bytes > pass_->group_bytes() / 2;
        if (is_large || rows_ + part.live_rows > Pass::most_group_rows || bytes_ >= most_bytes) {
            end_row_group();
        }
        rows_ += part.live_rows;
        bytes_ += part.group->bytes;
        parts_.push_back(std::move(part));
        if (is_large) {
            end_row_group();
        }
    }

    void split(const Part& part) {
        const std::vector<Leaf>& leaves = pass_->layout().leaves();
        std::deque<RowCursor> cursors;
        std::vector<ChunkSettings> settings;
        for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
            cursors.emplace_back(part, leaf, pass_->group_bytes() / leaves.size());
            settings.push_back(settings_for({&part, 1}, leaf, pass_->settings(leaf)));
        }
        const std::uint64_t row_bytes = 1 + (part.group->bytes / part.group->rows);
        const std::uint64_t step = std::clamp<std::uint64_t>(pass_->encoded_group_bytes() / 8 / row_bytes, 1, 4096);
        RowBatch batch(leaves);
        const auto next = [&](std::uint64_t most) -> const RowBatch& {
            batch.restart(std::min(most, step));
            for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
                cursors[leaf].take(batch.rows, batch.leaves[leaf]);
            }
            return batch;
        };
        for (std::uint64_t left = part.live_rows; left != 0;) {
            end_file_if_full();
            left -= encode_row_group(*pass_, settings, std::min(left, Pass::most_group_rows), next);
        }
    }

    void end_file_if_full() {
        if (pass_->series().bytes() >= pass_->task().recipe.target_bytes) {
            pass_->end_file();
        }
    }

    void end_row_group() {
        if (parts_.empty()) {
            return;
        }
        end_file_if_full();
        const std::vector<Part> parts = std::exchange(parts_, {});
        std::vector<ChunkSource> chunks;
        for (std::size_t leaf = 0; leaf < pass_->layout().leaves().size(); ++leaf) {
            chunks.emplace_back([&parts, leaf, settings = settings_for(parts, leaf, pass_->settings(leaf))](Sink sink) {
                return ChunkTransfer(parts, leaf, settings, std::move(sink)).run();
            });
        }
        // A row group of any size streams through, a column at a time. One that fits in memory can use more threads.
        if (std::exchange(bytes_, 0) <= pass_->group_bytes()) {
            parallel_for(chunks.size(), pass_->task().options.threads, [&](std::size_t leaf) {
                const HeldChunk held;
                chunks[leaf] = held.source(chunks[leaf](held.sink()));
            });
        }
        pass_->series().add_row_group(std::exchange(rows_, 0), chunks);
    }

    Pass* pass_;
    std::vector<Part> parts_;
    std::uint64_t rows_ = 0;
    std::uint64_t bytes_ = 0;
};

}  // namespace dredge::rewrite::detail
