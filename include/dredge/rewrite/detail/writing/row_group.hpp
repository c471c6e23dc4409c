#pragma once

#include <dredge/rewrite/detail/pass.hpp>
#include <dredge/rewrite/detail/sorting/records.hpp>

#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// Writes one row group of decoded rows: up to `most_rows`, or until it is full. Returns how many it took.
/// `next(rows)` gives a batch of at least one row and at most that many.
template <class Next>
std::uint64_t encode_row_group(Pass& pass, std::span<const ChunkSettings> settings, std::uint64_t most_rows,
                               Next next) {
    const std::vector<Leaf>& leaves = pass.layout().leaves();
    std::vector<HeldChunk> held(leaves.size());
    std::deque<ChunkEncoder> encoders;
    for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
        encoders.emplace_back(leaves[leaf], settings[leaf], held[leaf].sink());
    }
    std::uint64_t rows = 0;
    for (std::uint64_t bytes = 0; rows < most_rows && bytes < pass.encoded_group_bytes();) {
        require_not_stopped();
        const RowBatch& batch = next(most_rows - rows);
        parallel_for(leaves.size(), pass.task().options.threads,
                     [&](std::size_t leaf) { encoders[leaf].add(batch.leaves[leaf]); });
        rows += batch.rows;
        bytes = 0;
        for (const ChunkEncoder& encoder : encoders) {
            bytes += encoder.bytes();
        }
    }
    std::vector<ChunkSource> chunks;
    for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
        chunks.push_back(held[leaf].source(std::move(encoders[leaf]).finish()));
    }
    pass.series().add_row_group(rows, chunks);
    return rows;
}

}  // namespace dredge::rewrite::detail
