#pragma once

#include <dredge/codec/detail/meaning/parquet_types.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/rewrite/detail/reading/feed.hpp>
#include <dredge/rewrite/detail/reading/row_filter.hpp>
#include <dredge/rewrite/detail/writing/output_file.hpp>
#include <dredge/rewrite/detail/writing/transfer.hpp>
#include <dredge/rewrite/read.hpp>

#include <parquet/arrow/schema.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace dredge::rewrite {

namespace detail {

/// Rewrites each row group in memory, which for most is a copy, and has Arrow read that. So reading and rewriting
/// cannot disagree on what a file's rows are.
class RowReader {
public:
    RowReader(TableFiles table, std::vector<Input> inputs, const ReadOptions& options)
        : fields_(table.fields),
          predicate_(sql::detail::bind_for_rows(options.filter.expression(), fields_.schema)),
          table_(with_needed_fields(std::move(table), options.columns)),
          inputs_(std::move(inputs)),
          layout_(table_, nullptr, Layout::Names::as_shown),
          matches_(layout_) {
        parquet::arrow::SchemaManifest all;
        check(parquet::arrow::SchemaManifest::Make(&layout_.schema(), nullptr, parquet::ArrowReaderProperties(), &all),
              table_.root, ErrorKind::unsupported);
        arrow::FieldVector fields;
        for (const parquet::arrow::SchemaField& field :
             std::span(all.schema_fields).first(static_cast<std::size_t>(shown_))) {
            fields.push_back(noted_field(field, layout_.schema(), nullptr));
        }
        schema_ = arrow::schema(std::move(fields));
    }

    [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
    [[nodiscard]] std::size_t files() const { return inputs_.size(); }

    /// It must outlive the cursor.
    [[nodiscard]] BatchCursor open(std::size_t file) {
        const Input& input = inputs_[file];
        const auto source =
            std::make_shared<const Source>(input, matches_, Purpose::reading, input.bytes <= Source::most_small_bytes);
        if (source->match().is_shredded_otherwise) {
            throw Error(ErrorKind::unsupported, source->file().path(), "Dredge cannot put a shredded variant together");
        }
        return one_after_another(numbered_parts(source->groups().size(), [this, source](std::size_t group) {
            return blaming(source->file().path(), [&] { return read_part(Part(source, source->groups()[group])); });
        }));
    }

private:
    /// Those that are shown, and then those that only the filter needs.
    TableFiles with_needed_fields(TableFiles table, const std::vector<std::string>& columns) {
        const std::vector<sql::Field> all =
            columns.empty() ? std::vector<sql::Field>() : std::exchange(table.fields, {});
        const auto add = [&](const sql::Column& column) {
            if (std::ranges::count(table.fields, column.path.front(), &sql::Field::name) == 0) {
                table.fields.push_back(*std::ranges::find(all, column.path.front(), &sql::Field::name));
            }
        };
        for (const std::string& name : columns) {
            const sql::Column& column = sql::detail::column_named(name, fields_.schema, "in option `columns`");
            if (column.path.size() > 1) {
                throw Error(ErrorKind::invalid_argument, "", in_quotes(name) + " is not a top-level column");
            }
            add(column);
        }
        shown_ = std::ssize(table.fields);
        predicate_.for_each_test([&](const auto& test) { add(*fields_.schema.column(test.subject)); });
        return table;
    }

    [[nodiscard]] BatchCursor read_part(Part part) const {
        if (!predicate_.is_true()) {
            const std::vector<bool> passing = RowFilter(part, fields_).passing(predicate_);
            for (std::size_t row = 0; row < passing.size(); ++row) {
                if (!passing[row]) {
                    part.drop(row);
                }
            }
        }
        if (part.live_rows == 0 || layout_.leaves().empty()) {
            return [] { return Batch(); };
        }
        const auto file = std::make_shared<ParquetFile>(conformed(part), part.source->file().path());
        parquet::ArrowReaderProperties properties;
        properties.set_batch_size(max_batch_rows);
        const std::shared_ptr reader = file->open_arrow(properties);
        const std::shared_ptr batches = unwrap(reader->GetRecordBatchReader(), file->path());
        return [this, file, reader, batches]() -> Batch {
            const Batch batch = file->guarded([&] { return unwrap(batches->Next(), file->path()); });
            return batch ? arrow::RecordBatch::Make(
                               schema_, batch->num_rows(),
                               arrow::ArrayVector(batch->columns().begin(), batch->columns().begin() + shown_))
                         : nullptr;
        };
    }

    [[nodiscard]] std::shared_ptr<arrow::Buffer> conformed(const Part& part) const {
        const auto bytes_of_chunk = [](const SourceChunk& chunk) { return chunk.place.bytes; };
        const SourceChunk& largest = *std::ranges::max_element(part.group->chunks, {}, bytes_of_chunk);
        const bool may_copy = part.is_dropped.empty() && largest.is_worth_copying();
        const ChunkSettings settings{.codec = may_copy ? largest.codec : Codec::UNCOMPRESSED, .has_digest = false};
        std::vector<ChunkSource> chunks;
        for (std::size_t leaf = 0; leaf < layout_.leaves().size(); ++leaf) {
            chunks.emplace_back(
                [&, leaf](Sink sink) { return ChunkTransfer({&part, 1}, leaf, settings, std::move(sink)).run(); });
        }
        const auto output = unwrap(arrow::io::BufferOutputStream::Create(), "");
        OutputFile file(output, layout_, settings.codec);
        file.add_row_group(part.live_rows, chunks);
        file.finish(nullptr);
        return unwrap(output->Finish(), "");
    }

    sql::FieldIndex fields_;
    sql::detail::Predicate predicate_;
    std::ptrdiff_t shown_ = 0;
    TableFiles table_;
    std::vector<Input> inputs_;
    Layout layout_;
    MatchCache matches_;
    std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace detail

DREDGE_INLINE BatchStream read_rows(TableFiles table, std::vector<Input> inputs, const ReadOptions& options) {
    const std::string root = table.root;
    const auto reader = detail::blaming(
        root, [&] { return std::make_shared<detail::RowReader>(std::move(table), std::move(inputs), options); });
    const auto open = [reader](std::size_t file) -> detail::BatchCursor {
        return [reader, next = reader->open(file)] { return next(); };
    };
    return {root, reader->schema(),
            detail::concatenate(detail::numbered_parts(reader->files(), open), options.threads)};
}

}  // namespace dredge::rewrite
