#pragma once

#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/hudi/compact_options.hpp>
#include <dredge/hudi/detail/compact/operations.hpp>
#include <dredge/hudi/detail/compact/row_digest.hpp>
#include <dredge/hudi/detail/compact/stored_columns.hpp>
#include <dredge/hudi/detail/plan_read.hpp>
#include <dredge/rewrite/detail/pages/plain_pages.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

/// The Avro text, which a compaction's commit repeats.
inline std::string schema_text_of(const Table& table) {
    std::string text = table.history->schema.empty()
                           ? std::string(table.config.property({"hoodie.table.create.schema"}))
                           : table.history->schema;
    if (text.empty()) {
        throw Error(ErrorKind::unsupported, table.path,
                    "neither a commit nor hoodie.properties holds the table's schema, which a compaction needs");
    }
    return text;
}

inline std::unique_ptr<parquet::PageReader> plain_pages(const dredge::detail::ParquetFile& file,
                                                        const parquet::ColumnChunkMetaData& chunk) {
    const auto fetch = [&file](std::uint64_t offset, std::size_t length) {
        const auto bytes = file.fetch(offset, length);
        return rewrite::detail::Bytes{bytes, std::string_view(*bytes)};
    };
    return std::make_unique<rewrite::detail::PlainPages>(fetch, chunk, file.piece_bytes(), file.path());
}

/// How the groups of one table are merged, and whether a group can be without loss. Any thread may use it.
class Merging {
public:
    /// A null `rule` stands for the table's own. Throws `unsupported` for a table that Dredge cannot rewrite.
    Merging(AnyFs fs, const Table& table, std::shared_ptr<const columnar::Rule> rule, const CompactOptions& options)
        : fs_(std::move(fs)),
          table_{.path = table.path, .config = table.config, .history = table.history},
          rule_(std::move(rule)),
          read_by_(options.read_by),
          held_(columns_to_merge(table)),
          stored_(schema_text_of(table), *held_, table.path) {
        constexpr std::uint64_t least_share = 64U << 20U;
        // Half is left for the row groups that are being read and written.
        groups_at_once_ = std::clamp<std::size_t>(options.memory_bytes / least_share, 1,
                                                  dredge::detail::thread_count(options.threads));
        reading_ = {.threads = 1,
                    .read_by = read_by_.value_or(Release::one),
                    .memory_bytes = options.memory_bytes / groups_at_once_ / 2,
                    .spill_folder = options.spill_folder};
    }

    [[nodiscard]] const AnyFs& fs() const { return fs_; }
    [[nodiscard]] const Table& table() const { return table_; }
    /// The meta columns and the table's, as a read gives them.
    [[nodiscard]] const std::shared_ptr<arrow::Schema>& held() const { return held_; }
    [[nodiscard]] const StoredColumns& stored() const { return stored_; }
    [[nodiscard]] Release release() const { return reading_.read_by; }
    [[nodiscard]] std::size_t groups_at_once() const { return groups_at_once_; }

    /// The slice's merged rows, and the scan that counts them.
    struct Rows {
        std::shared_ptr<const Scan> scan;
        BatchCursor next;
    };

    [[nodiscard]] Rows read(const FileSlice& slice, std::vector<std::string> columns, Release release) const {
        Table table = table_;
        table.file_groups.push_back({.partition = "", .id = "", .current = slice, .superseded = {}});
        ReadOptions options = reading_;
        options.columns = std::move(columns);
        options.read_by = release;
        TableSchema schema(fs_, table_);
        auto rule = rule_ ? rule_ : table_rule(table, schema, options);
        const auto scan =
            std::make_shared<Scan>(fs_, std::move(table), std::move(rule), std::move(options), schema, plain_pages);
        return {scan, scan->group_count() == 0 ? dredge::detail::once(nullptr) : scan->read_group(0)};
    }

    [[nodiscard]] std::shared_ptr<dredge::detail::ParquetFile> open(const DataFile& base) const {
        return std::make_shared<dredge::detail::ParquetFile>(fs_, join_path(table_.path, base.path), base.bytes);
    }

    /// Throws if a file is damaged in its structure, or holds what a new base would not. Returns whether any log has
    /// something to merge.
    [[nodiscard]] bool inspect(const FileSlice& slice) const {
        if (slice.base) {
            inspect_base(open(*slice.base));
        }
        const std::vector<SliceBlock> blocks =
            blocks_to_apply(fs_, table_, slice, [](const std::string& /*skipped*/) {});
        for (const auto& [file, block] : blocks) {
            if (block.type == BlockType::deletes) {
                delete_list_of(block, file->path);
                continue;
            }
            require_data_block(block, file->path);
            if (const std::string_view text = block.header(Header::schema); !text.empty()) {
                const avro::Schema schema(text, file->path);
                ArrowTypes types(file->path);
                arrow::FieldVector fields;
                for (const avro::Field& field : schema.root().without_null().fields) {
                    fields.push_back(types.of(field));
                }
                require_same_meaning(fields, block.header(Header::is_partial) == "true", file->path);
            }
        }
        return !blocks.empty();
    }

    /// Whether Hudi 0.x and 1.x give other rows, and nobody has said which is right.
    [[nodiscard]] bool depends_on_release(const FileSlice& slice) const {
        if (table_.config.version != 6 || read_by_ || rule_ || table_.config.ordering_fields.empty()) {
            return false;
        }
        std::vector<std::string> columns;
        if (table_.config.populates_meta_fields) {
            columns = {"_hoodie_record_key", "_hoodie_commit_time", "_hoodie_commit_seqno"};
        }
        const RowDigest in_zero = RowDigest::of(read(slice, columns, Release::zero).next);
        return in_zero != RowDigest::of(read(slice, columns, Release::one).next);
    }

private:
    [[nodiscard]] std::shared_ptr<arrow::Schema> columns_to_merge(const Table& table) const {
        require_supported(fs_, table);
        if (dredge::detail::lower_case(table.config.property({"hoodie.table.cdc.enabled"})) == "true") {
            throw Error(ErrorKind::unsupported, table.path,
                        "the table has hoodie.table.cdc.enabled, and Dredge writes no change logs");
        }
        TableSchema schema(fs_, table_);
        if (!rule_) {
            table_rule(table, schema, {});
        }
        return Projection(schema, {}, table.path).output();
    }

    void inspect_base(const std::shared_ptr<dredge::detail::ParquetFile>& file) const {
        const auto columns = dredge::detail::read_parquet_columns(file, nullptr, 1).schema();
        require_same_meaning(columns->fields(), false, file->path());
        // A new base has no mark of Spark's older calendar.
        const auto& footer = file->metadata().key_value_metadata();
        const auto is_marked = [&](std::string_view key) { return footer && footer->Contains(std::string(key)); };
        if (is_marked(dredge::detail::spark_legacy_key) || is_marked(dredge::detail::spark_legacy_int96_key)) {
            const BatchStream rows =
                dredge::detail::in_gregorian_calendar(dredge::detail::read_parquet_file(file, {.threads = 1}));
            while (rows.next()) {
            }
        }
    }

    void require_same_meaning(const arrow::FieldVector& fields, bool is_partial, const std::string& path) const {
        require_known(*arrow::struct_(fields), *arrow::struct_(held_->fields()), path);
        for (const std::string& name : stored_.defaulted()) {
            if (!is_partial && std::ranges::count(fields, name, &arrow::Field::name) == 0) {
                throw Error(ErrorKind::unsupported, path,
                            "it lacks the column " + dredge::detail::in_quotes(name) +
                                ", and Dredge does not fill in a default");
            }
        }
    }

    static void require_known(const arrow::DataType& stored, const arrow::DataType& known, const std::string& path,
                              bool by_name = true) {
        for (std::size_t i = 0; i < stored.fields().size() && known.num_fields() != 0; ++i) {
            const arrow::Field& field = *stored.fields()[i];
            const auto match = by_name ? std::ranges::find(known.fields(), field.name(), &arrow::Field::name)
                                       : std::ranges::next(known.fields().begin(), static_cast<std::ptrdiff_t>(i),
                                                           known.fields().end());
            if (match == known.fields().end()) {
                throw Error(ErrorKind::unsupported, path,
                            "it has the column " + dredge::detail::in_quotes(field.name()) +
                                ", which the table's schema lacks and a new base file would lose");
            }
            // Parquet leaves the names of a map's key and value to the writer.
            require_known(*field.type(), *(*match)->type(), path,
                          field.type()->id() == arrow::Type::STRUCT && stored.id() != arrow::Type::MAP);
        }
    }

    AnyFs fs_;
    Table table_;  ///< Without its timeline and file groups.
    std::shared_ptr<const columnar::Rule> rule_;
    std::optional<Release> read_by_;
    std::shared_ptr<arrow::Schema> held_;
    StoredColumns stored_;
    std::size_t groups_at_once_ = 1;
    ReadOptions reading_;
};

}  // namespace dredge::hudi::detail
