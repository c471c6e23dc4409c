#pragma once

#include <dredge/rewrite/detail/reading/calendar.hpp>
#include <dredge/rewrite/detail/schema/stored_value.hpp>
#include <dredge/rewrite/detail/writing/verifier.hpp>
#include <dredge/rewrite/recipe.hpp>

#include <arrow/io/buffered.h>
#include <arrow/memory_pool.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// What all the steps of writing one group are given.
struct Task {
    const TableFiles& table;
    const Recipe& recipe;
    const WriteOptions& options;
    /// Each is added before it is written, so that a failure can remove it.
    std::vector<Output>& outputs;
};

inline std::vector<ColumnFigures> figures_of(const OutputFile& file) {
    std::vector<ColumnFigures> columns;
    for (const Placement& place : file.layout().placements()) {
        const sql::Shape shape = place.field->shape;
        if (shape == sql::Shape::record || shape == sql::Shape::variant) {
            continue;
        }
        const Leaf& leaf = file.layout().leaves()[place.leaf];
        Summary all;
        std::uint64_t bytes = 0;
        for (const GroupRecord& group : file.groups()) {
            all.add(group.chunks[place.leaf].summary, leaf.ranking);
            std::ranges::for_each(group.chunks[place.leaf].pages,
                                  [&](const PageRecord& page) { bytes += page.bytes(); });
        }
        ColumnFigures& column =
            columns.emplace_back(ColumnFigures{place.stored_path, place.field->type, all.null_rows});
        column.id = place.field->id;
        if (shape == sql::Shape::primitive) {
            column.bytes = bytes;
            column.nulls = all.nulls;
            column.nans = all.nans;
            column.lower = all.bounds ? value_of(all.bounds->lower, leaf.form, column.type) : sql::Value{};
            column.upper = all.bounds ? value_of(all.bounds->upper, leaf.form, column.type) : sql::Value{};
        }
    }
    return columns;
}

/// The files of one layout, one after another. Each is published and verified when it ends.
class OutputSeries {
public:
    OutputSeries(const Task& task, const Layout& layout, Codec codec, std::string kind)
        : task_(task), layout_(&layout), codec_(codec), kind_(std::move(kind)) {}

    [[nodiscard]] Codec codec() const { return codec_; }
    /// Of the file that is open.
    [[nodiscard]] std::uint64_t bytes() const { return open_ ? open_->file.bytes() : 0; }

    void add_row_group(std::uint64_t rows, std::span<const ChunkSource> chunks) {
        if (!open_) {
            const std::string name = arrow::util::Codec::GetCodecAsString(codec_);
            const Output& output = task_.outputs.emplace_back(Output{.path = task_.recipe.new_path(name, kind_)});
            open_ = std::make_unique<Open>(task_.table.fs, task_.table.whole_path(output.path), *layout_, codec_);
        }
        open_->guarded([&] { open_->file.add_row_group(rows, chunks); });
        task_.outputs.back().rows += rows;
    }

    void end_file(const Calendar& calendar) {
        const std::unique_ptr<Open> ending = std::move(open_);
        if (!ending) {
            return;
        }
        const Tail tail = ending->publish(calendar);
        if (task_.options.verify) {
            Verifier(ending->file, codec_, tail).check(task_.table.fs, ending->path, task_.options.threads);
        }
        Output& output = task_.outputs.back();
        output.bytes = tail.offset + tail.bytes;
        if (task_.recipe.record_of) {
            WrittenFile written{output.path, output.bytes, output.rows, kind_, figures_of(ending->file)};
            for (const GroupRecord& group : ending->file.groups()) {
                written.row_group_offsets.push_back(group.chunks.front().offset);
            }
            output.record = task_.recipe.record_of(written);
        }
    }

private:
    /// Keeps the checksum of what it is given once there is a tail.
    struct WatchedWriter {
        AnyFs::Writer writer;
        std::optional<Tail>* tail;

        void write(std::string_view bytes) {
            if (*tail) {
                (*tail)->bytes += bytes.size();
                (*tail)->checksum = checksum_of(bytes, (*tail)->checksum);
            }
            writer.write(bytes);
        }
        void commit() { writer.commit(); }
    };

    struct Open {
        /// Larger writes cost the kernel less for each byte.
        static constexpr std::int64_t buffer_bytes = 2 << 20;

        std::string path;
        std::optional<Tail> tail{};
        std::shared_ptr<ArrowOutput<WatchedWriter>> output;
        std::shared_ptr<arrow::io::BufferedOutputStream> buffered;
        OutputFile file;

        // The name is new, and a store that cannot create a file only if it is absent can still hold data files.
        Open(const AnyFs& fs, std::string whole_path, const Layout& layout, Codec codec)
            : path(std::move(whole_path)),
              output(std::make_shared<ArrowOutput<WatchedWriter>>(
                  WatchedWriter{fs.create(path, WriteMode::replace), &tail})),
              buffered(unwrap(
                  arrow::io::BufferedOutputStream::Create(buffer_bytes, arrow::system_memory_pool(), output), path)),
              file(buffered, layout, codec) {}
        Open(const Open&) = delete;
        Open& operator=(const Open&) = delete;
        /// Arrow would otherwise write what is left, and log a failure.
        ~Open() { std::ignore = buffered->Abort(); }

        template <class Action>
        void guarded(Action action) const {
            output->fault().explain(path, action);
        }

        Tail publish(const Calendar& calendar) {
            guarded([&] {
                PARQUET_THROW_NOT_OK(buffered->Flush());
                tail = {.offset = file.bytes()};
                file.finish(calendar.footer());
                PARQUET_THROW_NOT_OK(buffered->Flush());
            });
            output->commit();
            return tail.value();
        }
    };

    Task task_;
    const Layout* layout_;
    Codec codec_;
    std::string kind_;
    std::unique_ptr<Open> open_;
};

}  // namespace dredge::rewrite::detail
