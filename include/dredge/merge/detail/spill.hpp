#pragma once

#include <dredge/codec/detail/scratch_file.hpp>
#include <dredge/merge/detail/chunk.hpp>

#include <arrow/compute/api_vector.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include <array>
#include <numeric>
#include <vector>

namespace dredge::detail::columnar {

/// Batches on local disk, dealt by key into buckets that can each be merged alone.
class Spill {
public:
    static constexpr std::size_t bucket_count = 32;

    /// An empty `folder` means the system's. Each `depth` deals the keys differently.
    Spill(const Layout& layout, std::string folder, std::size_t depth)
        : layout_(layout), file_(std::move(folder)), depth_(depth) {}

    /// Writes all of `inputs`. Every write must come before any read.
    void write(const InputCursor& inputs, std::size_t threads) {
        for (Input input = inputs(); input.batch;) {
            std::vector<Input> round;
            for (; input.batch && round.size() < 2 * thread_count(threads); input = inputs()) {
                round.push_back(std::move(input));
            }
            std::vector<Dealt> dealt(round.size());
            parallel_for(round.size(), threads, [&](std::size_t i) { dealt[i] = deal(std::move(round[i])); });
            for (const Dealt& each : dealt) {
                append(each);
            }
        }
    }

    [[nodiscard]] std::int64_t rows(std::size_t bucket) const { return rows_[bucket]; }
    [[nodiscard]] std::int64_t rows() const { return std::accumulate(rows_.begin(), rows_.end(), std::int64_t{0}); }

    /// The bucket's rows in the order written. The spill must outlive the cursor.
    [[nodiscard]] InputCursor read(std::size_t bucket) const {
        return [this, &pieces = pieces_[bucket], next = std::size_t{0}]() mutable {
            if (next == pieces.size()) {
                return Input{};
            }
            const Piece& piece = pieces[next++];
            const Source& source = sources_[piece.source];
            arrow::io::BufferReader bytes(
                unwrap(file_.input->ReadAt(piece.offset, piece.length), file_.folder, ErrorKind::io));
            const arrow::ipc::DictionaryMemo no_dictionaries;
            auto options = arrow::ipc::IpcReadOptions::Defaults();
            options.use_threads = false;
            return Input{unwrap(arrow::ipc::ReadRecordBatch(source.schema, &no_dictionaries, options, &bytes),
                                file_.folder, ErrorKind::io),
                         source.role, source.file};
        };
    }

private:
    struct Source {
        std::shared_ptr<arrow::Schema> schema;
        BatchRole role = BatchRole::base;
        std::string file;
    };

    struct Piece {
        std::size_t source;
        std::int64_t offset;
        std::int64_t length;
    };

    struct Dealt {
        Source source;
        std::array<std::shared_ptr<arrow::Buffer>, bucket_count> bytes{};
        std::array<std::int64_t, bucket_count> rows{};
    };

    [[nodiscard]] Dealt deal(Input input) const {
        const Chunk chunk(std::move(input), layout_);
        std::array<std::vector<std::uint32_t>, bucket_count> members;
        for (std::uint32_t row = 0; row < chunk.size(); ++row) {
            members[hash_integer(chunk.keys().hashes()[row] + depth_) % bucket_count].push_back(row);
        }
        const Input& cast = chunk.input();
        Dealt dealt{{cast.batch->schema(), cast.role, cast.file}};
        for (std::size_t bucket = 0; bucket < bucket_count; ++bucket) {
            dealt.rows[bucket] = std::ssize(members[bucket]);
            if (!members[bucket].empty()) {
                const auto rows = arrow::ArrayData::Make(arrow::uint32(), dealt.rows[bucket],
                                                         {nullptr, arrow::Buffer::Wrap(members[bucket])});
                const auto taken = unwrap(arrow::compute::Take(cast.batch, rows), cast.file, ErrorKind::unsupported);
                dealt.bytes[bucket] = unwrap(
                    arrow::ipc::SerializeRecordBatch(*taken.record_batch(), arrow::ipc::IpcWriteOptions::Defaults()),
                    cast.file, ErrorKind::unsupported);
            }
        }
        return dealt;
    }

    void append(const Dealt& dealt) {
        sources_.push_back(dealt.source);
        for (std::size_t bucket = 0; bucket < bucket_count; ++bucket) {
            if (const auto& bytes = dealt.bytes[bucket]) {
                check(file_.output->Write(bytes), file_.folder, ErrorKind::io);
                pieces_[bucket].push_back({sources_.size() - 1, size_, bytes->size()});
                rows_[bucket] += dealt.rows[bucket];
                size_ += bytes->size();
            }
        }
    }

    const Layout& layout_;
    ScratchFile file_;
    std::size_t depth_;
    std::int64_t size_ = 0;
    std::vector<Source> sources_;
    std::array<std::vector<Piece>, bucket_count> pieces_;
    std::array<std::int64_t, bucket_count> rows_{};
};

}  // namespace dredge::detail::columnar
