#pragma once

#include <dredge/core/version.hpp>
#include <dredge/iceberg/detail/data/delete_chores.hpp>
#include <dredge/iceberg/detail/data/file_rules.hpp>
#include <dredge/iceberg/detail/writing/new_files.hpp>
#include <dredge/rewrite/detail/pages/compression.hpp>

#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Writes what takes the place of some position delete files. Rows of files that are no longer live are left out.
class DeleteWriter {
public:
    DeleteWriter(const FileRules& rules, std::span<const ContentFile> deletes, const DeleteMerge& merge,
                 std::size_t threads)
        : rules_(&rules), threads_(threads) {
        for (const ListedFile* target : merge.targets) {
            RowSet::Builder merged;
            target->deletes.for_each([&](std::uint64_t i) {
                if (merge.deletes.contains(i)) {
                    merged.add(i);
                    sequence_number_ = std::max(sequence_number_, deletes[i].sequence_number);
                }
            });
            targets_.push_back({target->file, std::move(merged).finish()});
        }
        rows_ = resolve(deletes, targets_);
    }

    /// Their entries. There are none if no row is left.
    [[nodiscard]] std::vector<ContentFile> write(NewFiles& files) const {
        if (std::ranges::all_of(rows_, [](const RowSet& rows) { return rows.size() == 0; })) {
            return {};
        }
        const bool has_vectors = rules_->metadata().format_version >= 3;
        const NewPlace place = rules_->places().beside(
            targets_[0].file, "dredge-" + random_uuid() + "-deletes" + (has_vectors ? ".puffin" : ".parquet"));
        const ContentFile entry{.content = has_vectors ? Content::deletion_vector : Content::position_deletes,
                                .path = place.path,
                                .recorded_path = place.recorded,
                                .format = has_vectors ? "puffin" : "parquet",
                                .spec_id = targets_[0].file.spec_id,
                                .partition = targets_[0].file.partition,
                                .sequence_number = sequence_number_};
        std::vector<ContentFile> entries;
        const std::string content =
            has_vectors ? puffin_file(entry, entries) : position_file(entries.emplace_back(entry));
        for (ContentFile& each : entries) {
            each.bytes = std::ssize(content);
        }
        files.write(place, content);
        verify(entries);
        return entries;
    }

private:
    [[nodiscard]] std::vector<RowSet> resolve(std::span<const ContentFile> deletes,
                                              std::span<const ListedFile> targets) const {
        return DeleteResolver(rules_->files().fs, rules_->table(), deletes, targets, 0, threads_).run();
    }

    void verify(std::span<const ContentFile> entries) const {
        RowSet::Builder all;
        std::ranges::for_each(std::views::iota(std::size_t{0}, entries.size()), [&](std::size_t i) { all.add(i); });
        std::vector<ListedFile> targets = targets_;
        std::ranges::for_each(targets,
                              [every = std::move(all).finish()](ListedFile& target) { target.deletes = every; });
        if (resolve(entries, targets) != rows_) {
            throw Error(ErrorKind::corrupt, entries[0].path, "the new file was read back, and deletes other rows");
        }
    }

    std::string puffin_file(const ContentFile& common, std::vector<ContentFile>& entries) const {
        constexpr std::int32_t row_position_column = 2147483645;
        const std::string magic = "PFA1";
        std::string content = magic;
        Json blobs = Json::array();
        for (std::size_t i = 0; i < targets_.size(); ++i) {
            if (rows_[i].size() == 0) {
                continue;
            }
            const std::string blob = framed_vector(rows_[i]);
            ContentFile& entry = entries.emplace_back(common);
            entry.records = static_cast<std::int64_t>(rows_[i].size());
            entry.referenced_file = targets_[i].file.recorded_path;
            entry.content_offset = std::ssize(content);
            entry.content_bytes = std::ssize(blob);
            blobs.push_back(
                {{"type", "deletion-vector-v1"},
                 {"fields", {row_position_column}},
                 {"snapshot-id", -1},
                 {"sequence-number", -1},
                 {"offset", content.size()},
                 {"length", blob.size()},
                 {"properties",
                  {{"referenced-data-file", entry.referenced_file}, {"cardinality", std::to_string(entry.records)}}}});
            content += blob;
        }
        const std::string footer =
            Json{{"blobs", blobs}, {"properties", {{"created-by", "Dredge " + std::string(library_version)}}}}.dump();
        return content + magic + footer + to_little_endian(static_cast<std::uint32_t>(footer.size())) +
               std::string(4, '\0') + magic;
    }

    /// Its paths have whole bounds, by which readers tell the files that it names.
    std::string position_file(ContentFile& entry) const {
        ColumnStatistics paths{.column_id = file_path_column};
        const auto output = unwrap(arrow::io::BufferOutputStream::Create(), entry.path);
        const auto writer = parquet::ParquetFileWriter::Open(output, position_schema(), parquet_properties());
        parquet::RowGroupWriter* group = writer->AppendBufferedRowGroup();
        auto* path_column = static_cast<parquet::ByteArrayWriter*>(group->column(0));
        auto* row_column = static_cast<parquet::Int64Writer*>(group->column(1));
        for (std::size_t i = 0; i < targets_.size(); ++i) {
            const std::string& path = targets_[i].file.recorded_path;
            const std::vector<parquet::ByteArray> repeated(std::min<std::uint64_t>(rows_[i].size(), 4096),
                                                           parquet::ByteArray(path));
            std::vector<std::int64_t> rows;
            std::uint64_t left = rows_[i].size();
            rows_[i].for_each([&](std::uint64_t row) {
                rows.push_back(static_cast<std::int64_t>(row));
                if (--left == 0 || rows.size() == repeated.size()) {
                    path_column->WriteBatch(std::ssize(rows), nullptr, nullptr, repeated.data());
                    row_column->WriteBatch(std::ssize(rows), nullptr, nullptr, rows.data());
                    entry.records += std::ssize(rows);
                    paths.lower = paths.lower.value_or(path);
                    paths.upper = path;
                    rows.clear();
                }
            });
        }
        writer->Close();
        entry.referenced_file = paths.lower == paths.upper ? paths.lower.value_or("") : "";
        entry.columns = {std::move(paths)};
        return unwrap(output->Finish(), entry.path)->ToString();
    }

    static std::shared_ptr<parquet::schema::GroupNode> position_schema() {
        using parquet::schema::GroupNode;
        using parquet::schema::PrimitiveNode;
        constexpr auto required = parquet::Repetition::REQUIRED;
        return std::static_pointer_cast<GroupNode>(
            GroupNode::Make("table", required,
                            {PrimitiveNode::Make("file_path", required, parquet::LogicalType::String(),
                                                 parquet::Type::BYTE_ARRAY, -1, file_path_column),
                             PrimitiveNode::Make("pos", required, parquet::LogicalType::None(), parquet::Type::INT64,
                                                 -1, position_column)}));
    }

    [[nodiscard]] std::shared_ptr<parquet::WriterProperties> parquet_properties() const {
        const Table& table = rules_->table();
        const std::string codec =
            properties_of(table).word("write.delete.parquet.compression-codec").value_or(codec_of(table));
        return parquet::WriterProperties::Builder()
            .compression(rewrite::detail::codec_named(codec))
            ->disable_dictionary("pos")
            ->enable_page_checksum()
            ->build();
    }

    const FileRules* rules_;
    std::size_t threads_;
    std::vector<ListedFile> targets_;
    std::vector<RowSet> rows_;
    std::int64_t sequence_number_ = 0;
};

}  // namespace dredge::iceberg::detail
