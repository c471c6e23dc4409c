#pragma once

#include <dredge/codec/detail/writing/parquet_writer.hpp>
#include <dredge/core/apply.hpp>
#include <dredge/hudi/detail/compact/key_filter.hpp>
#include <dredge/hudi/detail/compact/merging.hpp>
#include <dredge/rewrite/detail/pages/compression.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

inline constexpr std::string_view markers_folder = ".hoodie/.temp";

/// Deletes files that no commit names, with their checksums.
inline void remove_uncommitted(const AnyFs& fs, const std::string& table, const std::vector<std::string>& paths) {
    Stage files;
    for (const std::string& path : paths) {
        files.push_back({path});
        files.push_back({checksum_path_of(path)});
    }
    dredge::detail::apply_or_throw(fs, table, {std::move(files)}, {.threads = 1});
}

/// Writes the new base of one operation.
///
/// Its write token follows from all that decides its rows, and a file appears whole or not at all. So a later run takes
/// over an earlier one's file once it has verified it, and two runs at once never delete each other's.
class BaseWriter {
public:
    /// `merging` and `operation` must outlive it.
    BaseWriter(const Merging& merging, const Operation& operation, const std::string& instant)
        : merging_(&merging), operation_(&operation), base_{.file = {.path = path_for(instant), .instant = instant}} {}

    NewBase write(bool verifies) && {
        const std::string kind = operation_->slice.base ? ".marker.MERGE" : ".marker.CREATE";
        // Hudi's rollback finds the file by this.
        create_unless_there([&] {
            const std::string marker = join_path(join_path(markers_folder, base_.file.instant), base_.file.path + kind);
            write_file(fs(), join_path(table(), marker), "", WriteMode::if_absent);
        });
        if (fs().stat(whole_path())) {
            for (const BatchCursor next = merged_rows(); next();) {
            }
            if (!remove_if_wrong()) {
                return base_;
            }
        }
        const bool is_ours = create_unless_there([&] { write_rows(); });
        if (const auto fault = verifies || !is_ours ? remove_if_wrong() : std::nullopt) {
            throw Error(ErrorKind::corrupt, whole_path(),
                        "the new file was removed, because it did not read back: " + fault->message());
        }
        return base_;
    }

private:
    [[nodiscard]] const AnyFs& fs() const { return merging_->fs(); }
    [[nodiscard]] const std::string& table() const { return merging_->table().path; }
    [[nodiscard]] std::string whole_path() const { return join_path(table(), base_.file.path); }

    /// A token is three numbers. In Hudi's own, the last counts attempts, and so never gets this large.
    [[nodiscard]] std::string path_for(const std::string& instant) const {
        const std::uint64_t hash = dredge::detail::hash_bytes(merging_->key_of(*operation_));
        return operation_->name() + "_0-0-" + std::to_string(1'000'000'000 + (hash % 1'000'000'000)) + "_" + instant +
               ".parquet";
    }

    template <class Create>
    static bool create_unless_there(Create create) {
        try {
            create();
            return true;
        } catch (const Error& error) {
            return error.kind() == ErrorKind::already_exists ? false : throw;
        }
    }

    /// Each row keeps its meta columns, but for the file's name. It sets `digest_` and the counts as it goes.
    BatchCursor merged_rows() {
        const auto& schema = merging_->held();
        const int name_column =
            merging_->table().config.populates_meta_fields ? schema->GetFieldIndex("_hoodie_file_name") : -1;
        std::vector<std::string> columns = schema->field_names();
        if (name_column >= 0) {
            columns.erase(columns.begin() + name_column);
        }
        const Merging::Rows rows = merging_->read(operation_->slice, std::move(columns), merging_->release());
        const arrow::StringScalar name{std::string(dredge::detail::base_name(base_.file.path))};
        const auto names = unwrap(arrow::MakeArrayFromScalar(name, dredge::detail::max_batch_rows), whole_path());
        digest_ = {};
        base_.log_rows = rows.scan->tally().changes;
        return [this, rows, name_column, names,
                next = dredge::detail::in_small_batches({whole_path(), rows.scan->schema(), rows.next})]() -> Batch {
            Batch batch = next();
            if (batch && name_column >= 0) {
                batch = unwrap(batch->AddColumn(name_column, merging_->held()->field(name_column),
                                                names->Slice(0, batch->num_rows())),
                               whole_path());
            }
            batch ? digest_.add(*batch) : take_counts(rows.scan->tally());
            return batch;
        };
    }

    void take_counts(const columnar::Tally& tally) {
        base_.rows = digest_.rows;
        base_.inserted = tally.inserted;
        base_.updated = tally.updated;
        base_.deleted = tally.deleted;
    }

    void write_rows() {
        using Output = dredge::detail::ArrowOutput<AnyFs::Writer>;
        // The table does not record its codec, so the old base decides, or else Hudi's default.
        parquet::Compression::type codec = parquet::Compression::GZIP;
        std::uint64_t old_rows = 0;
        if (const auto& old = operation_->slice.base) {
            const auto file = merging_->open(*old);
            for (int group = 0; group < file->metadata().num_row_groups(); ++group) {
                codec = file->metadata().RowGroup(group)->ColumnChunk(0)->compression();
                old_rows += static_cast<std::uint64_t>(file->metadata().RowGroup(group)->num_rows());
            }
        }
        const BatchCursor next = merged_rows();
        std::optional<KeyFilter> keys;
        if (merging_->table().config.populates_meta_fields) {
            keys.emplace(old_rows + base_.log_rows);
        }
        const auto to_store = [&]() -> Batch {
            const Batch batch = next();
            if (batch && keys) {
                keys->add(dredge::detail::ColumnView(batch->GetColumnByName("_hoodie_record_key")->data()),
                          batch->num_rows());
            }
            return batch ? merging_->stored().convert(*batch) : nullptr;
        };
        const auto output = std::make_shared<Output>(fs().create(whole_path(), WriteMode::if_absent));
        dredge::detail::write_parquet_to(output, output->fault(), whole_path(),
                                         {whole_path(), merging_->stored().schema(), to_store}, 1,
                                         style_of(codec, keys));
        base_.file.bytes = static_cast<std::uint64_t>(*output->Tell());
        output->commit();
    }

    [[nodiscard]] dredge::detail::ParquetStyle style_of(parquet::Compression::type codec,
                                                        const std::optional<KeyFilter>& keys) const {
        const auto level =
            codec == parquet::Compression::GZIP ? std::optional(rewrite::detail::usual_gzip_level) : std::nullopt;
        const auto pack = [codec, level](std::string_view page) {
            return arrow::Buffer::FromString(std::string(rewrite::detail::compressed(codec, page, level).view));
        };
        const auto footer = [this, &keys] {
            const auto entries = arrow::key_value_metadata({"parquet.avro.schema"}, {merging_->stored().avro_text()});
            if (keys) {
                keys->add_to(*entries);
            }
            return entries;
        };
        return {.codec = codec, .level = level, .pack = pack, .footer = footer};
    }

    /// Reads the stored file as a reader would, and returns what is wrong with it. If it cannot be read, it stays.
    std::optional<Error> remove_if_wrong() {
        try {
            base_.file.bytes = fs().stat(whole_path()).value_or(FileInfo{}).bytes;
            const auto footer = merging_->open(base_.file)->metadata().key_value_metadata();
            if (merging_->table().config.populates_meta_fields && !(footer && footer->Contains(bloom_filter_key))) {
                throw Error(ErrorKind::corrupt, whole_path(), "it has no filter of its keys");
            }
            if (RowDigest::of(merging_->read({base_.file, {}}, {}, merging_->release()).next) != digest_) {
                throw Error(ErrorKind::corrupt, whole_path(), "its rows are not those that were merged");
            }
            return std::nullopt;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::corrupt) {
                throw;
            }
            remove_uncommitted(fs(), table(), {base_.file.path});
            return error;
        }
    }

    const Merging* merging_;
    const Operation* operation_;
    NewBase base_;
    RowDigest digest_;
};

}  // namespace dredge::hudi::detail
