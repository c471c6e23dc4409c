#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/writing/group_encoder.hpp>
#include <dredge/codec/detail/writing/stored_schema.hpp>

#include <deque>
#include <future>
#include <memory>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// Cuts a stream into row groups. Where, depends on nothing but its batches.
class RowGroups {
public:
    explicit RowGroups(const BatchStream& batches)
        : next_(in_small_batches(batches)), stored_(batches), waiting_(next_()) {}

    [[nodiscard]] bool is_done() const { return !waiting_; }
    [[nodiscard]] const StoredSchema& stored() const { return stored_; }
    /// Of the last group.
    [[nodiscard]] std::uint64_t taken_bytes() const { return taken_bytes_; }

    std::vector<Batch> take() {
        // A row group is held whole. A small one lets the next reuse its memory instead of faulting in more.
        constexpr std::uint64_t most_bytes = std::uint64_t{32} << 20U;
        constexpr std::int64_t most_rows = std::int64_t{1} << 20U;
        std::vector<Batch> group;
        taken_bytes_ = 0;
        for (std::int64_t rows = 0; waiting_ && taken_bytes_ < most_bytes && rows < most_rows; waiting_ = next_()) {
            stored_.admit(*waiting_);
            taken_bytes_ += bytes_of(*waiting_);
            rows += waiting_->num_rows();
            group.push_back(std::move(waiting_));
        }
        return group;
    }

private:
    BatchCursor next_;
    StoredSchema stored_;
    Batch waiting_;
    std::uint64_t taken_bytes_ = 0;
};

/// Each row group is encoded on a thread of its own, while the caller's gathers the next and writes the last.
inline std::uint64_t write_parquet_to(const std::shared_ptr<arrow::io::OutputStream>& output, const StorageFault& fault,
                                      std::string_view path, const BatchStream& batches, std::size_t threads,
                                      const ParquetStyle& style = {}) {
    // `batches` is read outside it, so that what a policy throws is not blamed on this file.
    const auto guarded = [&](auto action) { return fault.explain(path, action); };
    const GroupEncoder encoder = guarded([&] { return GroupEncoder(batches.schema(), path, style); });
    FileAssembly file = guarded([&] { return FileAssembly(output, encoder.columns(), encoder.properties()); });
    RowGroups groups(batches);
    const Executor executor = Executor::current(threads);
    const std::size_t wanted = threads != 0 ? threads : executor.limit(Work::computing);
    const Executor::Team team = executor.team(Work::computing, wanted);
    std::deque<std::pair<Executor::Reservation, std::future<ReadyGroup>>> encoding;
    std::uint64_t rows = 0;
    while (!groups.is_done()) {
        std::vector<Batch> group = groups.take();
        Executor::Reservation memory = executor.reserve(groups.taken_bytes());
        // Nothing follows the last group, so its columns may have the threads.
        auto encode = [&encoder, group = std::move(group), helpers = groups.is_done() ? wanted : 1]() mutable {
            return encoder.encode(std::move(group), helpers);
        };
        encoding.emplace_back(std::move(memory), team.start(std::move(encode)));
        while (encoding.size() >= (groups.is_done() || !executor.has_spare_memory() ? 1 : team.size())) {
            guarded([&] {
                const ReadyGroup ready = encoding.front().second.get();
                file.add_row_group(ready.rows, ready.chunks);
                rows += static_cast<std::uint64_t>(ready.rows);
            });
            encoding.pop_front();
        }
    }
    guarded([&] { file.finish(style.footer ? style.footer() : groups.stored().footer()); });
    return rows;
}

}  // namespace dredge::detail
