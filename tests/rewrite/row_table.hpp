#pragma once

#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/delta/compact.hpp>

#include "delta/test_table.hpp"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/table.h>
#include <libdeflate.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace dredge::test {

using Ids = std::vector<std::int64_t>;

inline std::string parquet_bytes(
    const arrow::Table& rows,
    const std::shared_ptr<parquet::WriterProperties>& properties = parquet::default_writer_properties()) {
    const auto output = arrow::io::BufferOutputStream::Create().ValueOrDie();
    detail::check(parquet::arrow::WriteTable(rows, arrow::default_memory_pool(), output,
                                             properties->max_row_group_length(), properties),
                  "");
    return output->Finish().ValueOrDie()->ToString();
}

inline std::shared_ptr<arrow::Table> table_of_ids(const Ids& ids) {
    arrow::Int64Builder column;
    detail::check(column.AppendValues(ids), "");
    return arrow::Table::Make(arrow::schema({arrow::field("id", arrow::int64())}), {column.Finish().ValueOrDie()});
}

/// By Arrow's own reader.
inline std::shared_ptr<arrow::Table> rows_in(std::string content) {
    const detail::ParquetFile file(arrow::Buffer::FromString(std::move(content)), "");
    const auto reader = file.open_arrow();
    return detail::unwrap(detail::unwrap(reader->GetRecordBatchReader(), "")->ToTable(), "");
}

inline Ids ids_in(const arrow::ChunkedArray& column) {
    Ids ids;
    for (const auto& chunk : column.chunks()) {
        const auto& numbers = static_cast<const arrow::Int64Array&>(*chunk);
        ids.insert(ids.end(), numbers.raw_values(), numbers.raw_values() + numbers.length());
    }
    return ids;
}

/// A Delta table whose files hold real rows: an id each, in the partition `p`. Dredge may commit to it too.
/// It reads them with none of the code that rewrites them.
class RowTable : public DeltaTable {
public:
    using Rows = std::multiset<std::pair<std::int64_t, std::string>>;

    explicit RowTable(const Json& properties = Json::object(), const Paths& features = {"deletionVectors"})
        : DeltaTable(properties, features, {"p"}) {}

    RowTable(ManualClock its_clock, MemoryFs storage, std::string folder, const Json& properties)
        : DeltaTable(std::move(its_clock), std::move(storage), std::move(folder), properties, {"deletionVectors"}) {
        commit({metadata(properties, {"p"})});
    }

    [[nodiscard]] delta::Table open(const std::optional<AnyFs>& through = {}) const {
        return {through.value_or(fs), root, {1}};
    }

    void commit_next(const std::vector<Json>& actions) {
        version = open().version();
        commit(actions);
    }

    /// Returns the file's path.
    std::string append_rows(const Ids& ids, const std::string& partition = "a", const Json& extra = Json::object()) {
        const std::string path = "p=" + partition + "/f" + std::to_string(++files_) + ".parquet";
        const std::string content = parquet_bytes(*table_of_ids(ids));
        put(path, content);
        Json fields{{"size", content.size()},
                    {"modificationTime", milliseconds()},
                    {"partitionValues", {{"p", partition}}},
                    {"stats", Json{{"numRecords", ids.size()}}.dump()}};
        fields.update(extra);
        commit_next({add(path, fields)});
        return path;
    }

    /// By new vectors, in one commit.
    void delete_rows(const std::set<std::int64_t>& doomed) {
        const delta::Snapshot snapshot = delta::load_snapshot(open(), {.details = true});
        std::vector<Json> actions{{{"commitInfo", Json::object()}}};
        for (std::size_t i = 0; i < snapshot.files.size(); ++i) {
            const delta::DataFile& file = snapshot.files[i];
            std::set<std::uint64_t> deleted = deleted_in(file);
            const std::size_t before = deleted.size();
            for (std::uint64_t row = 0; const std::int64_t id : ids_of(file)) {
                if (doomed.contains(id)) {
                    deleted.insert(row);
                }
                ++row;
            }
            if (deleted.size() != before) {
                Json fields = fields_of(file, *snapshot.details[i]);
                actions.push_back(remove(std::string(file.path), fields));
                fields["deletionVector"] = write_vector(deleted);
                actions.push_back(add(std::string(file.path), fields));
            }
        }
        commit_next(actions);
    }

    /// Throws if a file or a vector is gone.
    [[nodiscard]] Rows rows(std::optional<std::int64_t> at_version = {}) const {
        const delta::Snapshot snapshot = delta::load_snapshot(open(), {.version = at_version, .details = true});
        Rows found;
        for (std::size_t i = 0; i < snapshot.files.size(); ++i) {
            const std::set<std::uint64_t> deleted = deleted_in(snapshot.files[i]);
            for (std::uint64_t row = 0; const std::int64_t id : ids_of(snapshot.files[i])) {
                if (!deleted.contains(row++)) {
                    found.emplace(id, snapshot.details[i]->partition_values[0].value.value());
                }
            }
        }
        return found;
    }

    [[nodiscard]] std::vector<Json> actions_of(std::int64_t number) const {
        std::vector<Json> actions;
        const std::string lines = content(log_path(number));
        for (const std::string_view line : detail::split(detail::trim(lines), '\n')) {
            actions.push_back(Json::parse(line));
        }
        return actions;
    }

    [[nodiscard]] Paths stored_data() const {
        Paths paths;
        for (const std::string& path : memory.paths()) {
            if (detail::is_under(path, root) && path.find("_delta_log") == std::string::npos) {
                paths.emplace_back(detail::path_from(root, path));
            }
        }
        return paths;
    }

private:
    static Json fields_of(const delta::DataFile& file, const delta::FileDetails& details) {
        Json fields{{"size", file.bytes},
                    {"modificationTime", file.modified.time_since_epoch().count()},
                    {"partitionValues", {{"p", details.partition_values[0].value.value()}}},
                    {"stats", details.stats}};
        if (const delta::DeletionVector* marks = file.deletion_vector) {
            fields["deletionVector"] = vector_json(marks->path_or_inline, details.vector_bytes, marks->cardinality);
        }
        return fields;
    }

    static Json vector_json(const std::string& path, std::int64_t bytes, std::int64_t rows) {
        return {{"storageType", "p"},
                {"pathOrInlineDv", path},
                {"offset", 1},
                {"sizeInBytes", bytes},
                {"cardinality", rows}};
    }

    Json write_vector(const std::set<std::uint64_t>& deleted) {
        const auto big_endian = [](std::size_t word) {
            return std::string{static_cast<char>(word >> 24U), static_cast<char>(word >> 16U),
                               static_cast<char>(word >> 8U), static_cast<char>(word)};
        };
        const std::string bytes = "\xD1\xD3\x39\x64" + RowSet(std::vector(deleted.begin(), deleted.end())).bytes();
        const std::string path = at("deletion_vector_" + std::to_string(++files_) + ".bin");
        write_file(
            fs, path,
            "\1" + big_endian(bytes.size()) + bytes + big_endian(libdeflate_crc32(0, bytes.data(), bytes.size())));
        vectors_[path] = deleted;
        return vector_json(path, std::ssize(bytes), std::ssize(deleted));
    }

    [[nodiscard]] std::set<std::uint64_t> deleted_in(const delta::DataFile& file) const {
        if (file.deletion_vector == nullptr) {
            return {};
        }
        static_cast<void>(read_file(fs, file.deletion_vector->path_or_inline));
        return vectors_.at(file.deletion_vector->path_or_inline);
    }

    [[nodiscard]] const Ids& ids_of(const delta::DataFile& file) const {
        const auto [known, is_new] = decoded_.try_emplace(content(file.path));
        if (is_new) {
            known->second = ids_in(*rows_in(known->first)->column(0));
        }
        return known->second;
    }

    int files_ = 0;
    std::map<std::string, std::set<std::uint64_t>> vectors_;
    mutable std::map<std::string, Ids> decoded_;  ///< By a file's content.
};

}  // namespace dredge::test
