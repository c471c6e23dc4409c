#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/delta/detail/checkpoint/parsed_columns.hpp>

#include <parquet/file_writer.h>

#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

namespace dredge::delta::detail {

using Tasks = std::vector<std::function<void()>>;

/// Which columns a Parquet checkpoint or sidecar has.
struct CheckpointLayout {
    bool table_actions = true;  ///< A sidecar has none.
    bool json_stats = true;
    std::optional<ParsedColumns> parsed{};
};

/// Writes a Parquet checkpoint a row group at a time, encoding its columns in parallel.
template <FileWriter Writer>
class CheckpointFile {
public:
    CheckpointFile(Writer writer, std::string_view path, const CheckpointLayout& layout, std::size_t threads)
        : path_(path),
          layout_(&layout),
          threads_(threads),
          output_(std::make_shared<ArrowOutput<Writer>>(std::move(writer))) {
        std::vector<const Leaf*> leaves = choose_columns();
        const auto root =
            parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, schema_fields(leaves, 0));
        parquet::WriterProperties::Builder properties;
        properties.compression(parquet::Compression::SNAPPY)->enable_page_checksum()->disable_write_page_index();
        // Their values are unique, so a dictionary or a range would cost time and help no reader.
        for (const char* column : {"add.path", "add.stats", "remove.path"}) {
            properties.disable_dictionary(column)->disable_statistics(column);
        }
        guarded([&] {
            file_ = parquet::ParquetFileWriter::Open(
                output_, std::static_pointer_cast<parquet::schema::GroupNode>(root), properties.build());
        });
    }

    /// Runs `prepare`, which fills `pieces`, while the row group before it is being encoded.
    /// `finish` then runs alone. The pieces become the next row group.
    void add_row_group(
        std::vector<CheckpointRows>& pieces, const Tasks& prepare, const std::function<void()>& finish = [] {}) {
        write_pending(prepare);
        finish();
        if (layout_->parsed) {
            parallel_for(pieces.size(), threads_, [&](std::size_t i) { layout_->parsed->derive(pieces[i]); });
        }
        pending_ = std::move(pieces);
        std::erase_if(pending_, [](const CheckpointRows& piece) { return piece.count == 0; });
    }

    /// Publishes the file, and returns its size.
    std::uint64_t commit() {
        write_pending({});
        guarded([&] { file_->Close(); });
        output_->commit();
        return static_cast<std::uint64_t>(output_->Tell().ValueOr(0));
    }

private:
    template <class Action>
    void guarded(Action action) const {
        output_->fault().explain(path_, std::move(action));
    }

    /// The parsed columns stand with the rest of `add`, and come last among a piece's columns.
    std::vector<const Leaf*> choose_columns() {
        std::vector<const Leaf*> leaves;
        const std::vector<Leaf>& all = checkpoint_leaves();
        for (std::size_t i = 0; i < all.size(); ++i) {
            const bool is_stats = i == leaf_index("add.stats");
            const bool is_v2_only = all[i].action() == "sidecar" || all[i].action() == "checkpointMetadata";
            if (all[i].is_file_action() ? !is_stats || layout_->json_stats : layout_->table_actions && !is_v2_only) {
                leaves.push_back(&all[i]);
                sources_.push_back(i);
            }
            for (std::size_t j = 0; is_stats && layout_->parsed && j < layout_->parsed->leaves().size(); ++j) {
                leaves.push_back(&layout_->parsed->leaves()[j]);
                sources_.push_back(all.size() + j);
            }
        }
        return leaves;
    }

    void write_pending(const Tasks& alongside) {
        parquet::RowGroupWriter* group = nullptr;
        std::vector<std::size_t> columns;
        if (!pending_.empty()) {
            guarded([&] { group = file_->AppendBufferedRowGroup(); });
            columns.resize(sources_.size());
            std::iota(columns.begin(), columns.end(), 0);
            // The statistics outweigh the rest, so they start first.
            std::ranges::stable_partition(
                columns, [&](std::size_t column) { return sources_[column] == leaf_index("add.stats"); });
        }
        parallel_for(columns.size() + alongside.size(), threads_, [&](std::size_t task) {
            if (task < columns.size()) {
                guarded(
                    [&] { write_column(*group->column(static_cast<int>(columns[task])), sources_[columns[task]]); });
            } else {
                alongside[task - columns.size()]();
            }
        });
        if (group != nullptr) {
            guarded([&] { group->Close(); });
        }
        pending_.clear();
    }

    void write_column(parquet::ColumnWriter& writer, std::size_t source) const {
        for (const CheckpointRows& piece : pending_) {
            if (piece.columns[source].definition.empty()) {
                write_nulls(writer, piece.count);
            } else {
                write_leaf(writer, piece.columns[source]);
            }
        }
    }

    std::string path_;
    const CheckpointLayout* layout_;
    std::size_t threads_;
    std::shared_ptr<ArrowOutput<Writer>> output_;
    std::unique_ptr<parquet::ParquetFileWriter> file_;
    std::vector<std::size_t> sources_;  // For each of the file's columns, its place in a piece.
    std::vector<CheckpointRows> pending_;
};

}  // namespace dredge::delta::detail
