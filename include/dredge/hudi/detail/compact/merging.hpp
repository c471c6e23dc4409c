#pragma once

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

/// How the groups of one table are merged. Any thread may use it.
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

    /// Text that stands for all that decides the operation's rows.
    [[nodiscard]] std::string key_of(const Operation& operation) const {
        const std::uint64_t schema = dredge::detail::hash_bytes(stored_.avro_text());
        return std::to_string(schema) + (release() == Release::zero ? " 0.x" : " 1.x") +
               operation.fingerprint(*table_.history);
    }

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
