#pragma once

#include <dredge/codec/deletion_vector.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/iceberg/compact.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include "rewrite/row_table.hpp"

#include <arrow/util/key_value_metadata.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace dredge::test {

template <class Builder, class Item>
std::shared_ptr<arrow::Array> array_of(const std::vector<Item>& items) {
    Builder builder;
    detail::check(builder.AppendValues(items), "");
    return builder.Finish().ValueOrDie();
}

inline std::shared_ptr<const arrow::KeyValueMetadata> id_note(int id) {
    return arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(id)});
}

struct ColumnWithId {
    std::string name;
    int id = 0;
    std::shared_ptr<arrow::Array> values;
};

inline std::string parquet_with_ids(const std::vector<ColumnWithId>& columns, std::int64_t group_rows = 1 << 20) {
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const auto& [name, id, values] : columns) {
        fields.push_back(arrow::field(name, values->type(), id_note(id)));
        arrays.push_back(values);
    }
    return parquet_bytes(*arrow::Table::Make(arrow::schema(fields), arrays),
                         parquet::WriterProperties::Builder().max_row_group_length(group_rows)->build());
}

/// An Iceberg table of real rows: a key `id`, a `serial` that no other row has, and a partition `p`. Spec 1 has no
/// partitions. Dredge may commit to it too. It applies deletes with none of the code that rewrites rows.
class IcebergRows {
public:
    using Json = nlohmann::json;
    using File = iceberg::ContentFile;
    using Content = iceberg::Content;

    struct Row {
        std::int64_t id = 0;
        std::string partition{};
        /// Its row id, and the sequence number of its last change.
        std::optional<std::pair<std::int64_t, std::int64_t>> lineage{};

        bool operator==(const Row&) const = default;
    };
    using Rows = std::map<std::int64_t, Row>;  ///< By serial.

    ManualClock clock;
    MemoryFs memory;
    std::string root = "/lake/rows";
    testing::IcebergTableWriter<MemoryFs> writer;

    explicit IcebergRows(int version = 2, iceberg::Properties properties = {})
        : IcebergRows(ManualClock(parse_time("2025-06-01")), {}, version, std::move(properties)) {}

    IcebergRows(const ManualClock& its_clock, std::optional<MemoryFs> storage, int version,
                iceberg::Properties properties)
        : clock(its_clock),
          memory(storage.value_or(MemoryFs(clock))),
          writer(memory, clock, root, {{{"id", "long"}, {"serial", "long"}, {"p", "string"}}, {{"identity", 3}}}) {
        properties.insert({{"commit.retry.min-wait-ms", "0"}, {"write.parquet.compression-codec", "uncompressed"}});
        writer.edit([&](Json& document) {
            document["properties"] = properties;
            document["partition-specs"].push_back({{"spec-id", 1}, {"fields", Json::array()}});
        });
        if (version == 3) {
            upgrade();
        }
    }

    [[nodiscard]] iceberg::TableHandle open(const std::optional<AnyFs>& through = {}) const {
        const AnyFs fs = through.value_or(AnyFs(memory));
        return iceberg::load_table(fs, iceberg::PathCatalog(fs), root);
    }

    /// Read again only after a commit.
    [[nodiscard]] const iceberg::Table& state() const {
        const auto version = state_ ? iceberg::detail::path_version(detail::base_name(state_->metadata_file())) : 0;
        if (!state_ || !memory.stat(state_->metadata_file()) ||
            memory.stat(root + "/metadata/v" + std::to_string(version.value() + 1) + ".metadata.json")) {
            state_ = writer.table();
        }
        return *state_;
    }

    [[nodiscard]] iceberg::Metadata metadata() const { return state().metadata(); }
    [[nodiscard]] std::int64_t head() const { return state().metadata().current_snapshot_id.value(); }

    void upgrade() const {
        writer.edit([](Json& document) { document.update({{"format-version", 3}, {"next-row-id", 0}}); });
    }

    void roll_back(std::int64_t snapshot) const {
        writer.edit([&](Json& document) {
            document["refs"]["main"]["snapshot-id"] = document["current-snapshot-id"] = snapshot;
        });
    }

    /// Stores a file, and commits nothing. Without a partition it is of spec 1.
    File store(Content content, const std::string& bytes, std::size_t records, const std::string& partition) {
        const std::string path = root + "/data/f" + std::to_string(++files_) + ".parquet";
        write_file(memory, path, bytes);
        return {.content = content,
                .recorded_path = path,
                .spec_id = partition.empty() ? 1 : 0,
                .partition = partition.empty() ? std::vector<iceberg::Value>() : std::vector<iceberg::Value>{partition},
                .records = static_cast<std::int64_t>(records),
                .bytes = std::ssize(bytes)};
    }

    File data_file(const Ids& ids, const std::string& partition = "a", std::int64_t group_rows = 1 << 20) {
        Ids serials(ids.size());
        std::ranges::generate(serials, [&] { return ++serials_; });
        return store(Content::data,
                     parquet_with_ids({{"id", 1, longs(ids)}, {"serial", 2, longs(serials)}}, group_rows), ids.size(),
                     partition);
    }

    File key_file(const Ids& ids, const std::string& partition = "a") {
        File file = store(Content::equality_deletes, parquet_with_ids({{"id", 1, longs(ids)}}), ids.size(), partition);
        file.equality_ids = {1};
        return file;
    }

    void append(const Ids& ids, const std::string& partition = "a") { writer.commit({{data_file(ids, partition)}}); }
    void delete_keys(const Ids& ids, const std::string& partition = "a") {
        writer.commit({{key_file(ids, partition)}});
    }
    void upsert(const Ids& ids, const std::string& partition = "a") {
        writer.commit({{key_file(ids, partition), data_file(ids, partition)}});
    }

    /// In one commit: by a position delete file for each partition, or from version 3 by vectors in one file.
    void delete_rows(const std::set<std::int64_t>& ids) {
        const std::vector<File> live = files();
        std::map<const File*, std::set<std::uint64_t>> doomed;
        for (const File& file : live) {
            const Ids none;
            for (std::uint64_t row = 0; const std::int64_t id : is_data(file) ? decoded(file).at("id") : none) {
                if (ids.contains(id)) {
                    doomed[&file].insert(row);
                }
                ++row;
            }
        }
        writer.commit(metadata().format_version >= 3 ? by_vectors(live, doomed) : by_positions(doomed));
    }

    [[nodiscard]] std::vector<File> files(std::optional<std::int64_t> snapshot = {}) const {
        const iceberg::Table& table = state();
        const iceberg::Metadata& now = table.metadata();
        std::vector<File> found;
        iceberg::for_each_file(
            memory, table,
            iceberg::read_manifests(memory, table, *now.snapshot(snapshot ? *snapshot : *now.current_snapshot_id)),
            [&](File&& file) { found.push_back(std::move(file)); }, {.threads = 1});
        return found;
    }

    [[nodiscard]] std::vector<File> files_of(Content content) const {
        std::vector<File> found = files();
        std::erase_if(found, [&](const File& file) { return file.content != content; });
        return found;
    }

    /// Throws if a file is gone, or a row is there twice.
    [[nodiscard]] Rows rows(std::optional<std::int64_t> snapshot = {}) const {
        const std::vector<File> live = files(snapshot);
        Rows found;
        for (const File& file : live | std::views::filter(is_data)) {
            const std::set<std::uint64_t> positions = positions_deleted(file, live);
            const std::set<std::int64_t> keys = keys_deleted(file, live);
            const Columns& columns = decoded(file);
            for (std::size_t row = 0; row < columns.at("id").size(); ++row) {
                const std::int64_t id = columns.at("id")[row];
                const Row entry{id, std::get<std::string>(file.partition.at(0)), lineage_of(file, columns, row)};
                if (!positions.contains(row) && !keys.contains(id) &&
                    !found.emplace(columns.at("serial")[row], entry).second) {
                    throw Error(ErrorKind::corrupt, file.path, "it repeats a row");
                }
            }
        }
        return found;
    }

    [[nodiscard]] Ids ids() const {
        Ids found;
        std::ranges::transform(rows(), std::back_inserter(found), [](const auto& row) { return row.second.id; });
        std::ranges::sort(found);
        return found;
    }

    [[nodiscard]] std::set<std::string> stored_data() const {
        std::set<std::string> paths;
        std::ranges::copy_if(memory.paths(), std::inserter(paths, paths.end()),
                             [&](const std::string& path) { return path.starts_with(root + "/data/"); });
        return paths;
    }

private:
    using Doomed = std::map<const File*, std::set<std::uint64_t>>;

    /// A null is -1.
    struct Columns : std::map<std::string, Ids> {
        std::vector<std::string> paths;
    };

    static bool is_data(const File& file) { return file.content == Content::data; }
    static std::shared_ptr<arrow::Array> longs(const Ids& ids) { return array_of<arrow::Int64Builder>(ids); }

    static std::optional<std::pair<std::int64_t, std::int64_t>> lineage_of(const File& file, const Columns& columns,
                                                                           std::size_t row) {
        if (!file.first_row_id) {
            return std::nullopt;
        }
        const auto stored_or = [&](const char* name, std::int64_t inherited) {
            return columns.contains(name) && columns.at(name)[row] != -1 ? columns.at(name)[row] : inherited;
        };
        return std::pair(stored_or("_row_id", *file.first_row_id + static_cast<std::int64_t>(row)),
                         stored_or("_last_updated_sequence_number", file.sequence_number));
    }

    testing::IcebergCommit by_positions(const Doomed& doomed) {
        std::map<std::string, std::set<std::pair<std::string, std::int64_t>>> by_partition;
        for (const auto& [file, positions] : doomed) {
            for (const std::uint64_t position : positions) {
                by_partition[std::get<std::string>(file->partition[0])].emplace(file->recorded_path, position);
            }
        }
        testing::IcebergCommit change;
        for (const auto& [partition, marks] : by_partition) {
            const auto paths = std::views::keys(marks);
            const auto positions = std::views::values(marks);
            const std::string bytes = parquet_with_ids(
                {{"file_path", 2147483546, array_of<arrow::StringBuilder>(std::vector(paths.begin(), paths.end()))},
                 {"pos", 2147483545, longs(Ids(positions.begin(), positions.end()))}});
            change.add.push_back(store(Content::position_deletes, bytes, marks.size(), partition));
        }
        return change;
    }

    /// The writer removes by path, so the neighbours of a vector that is replaced are written again too.
    testing::IcebergCommit by_vectors(const std::vector<File>& live, Doomed doomed) {
        testing::IcebergCommit change;
        const auto target_of = [&](const File& vector) {
            return &*std::ranges::find(live, vector.referenced_file, &File::recorded_path);
        };
        const auto is_vector = [](const File& file) { return file.content == Content::deletion_vector; };
        for (const File& vector : live | std::views::filter(is_vector)) {
            if (doomed.contains(target_of(vector))) {
                change.remove.push_back(vector.path);
            }
        }
        for (const File& vector : live | std::views::filter(is_vector)) {
            if (std::ranges::count(change.remove, vector.path) != 0) {
                doomed.try_emplace(target_of(vector));
            }
        }
        const std::string path = root + "/data/f" + std::to_string(++files_) + ".puffin";
        std::string bytes = "PFA1";
        for (auto& [file, positions] : doomed) {
            positions.merge(positions_deleted(*file, live));
            const std::string blob = framed_vector(RowSet(std::vector(positions.begin(), positions.end())));
            change.add.push_back({.content = Content::deletion_vector,
                                  .recorded_path = path,
                                  .partition = file->partition,
                                  .records = std::ssize(positions),
                                  .referenced_file = file->recorded_path,
                                  .content_offset = std::ssize(bytes),
                                  .content_bytes = std::ssize(blob)});
            bytes += blob;
        }
        std::ranges::for_each(change.add, [&](File& vector) { vector.bytes = std::ssize(bytes); });
        if (!doomed.empty()) {
            write_file(memory, path, bytes);
        }
        return change;
    }

    [[nodiscard]] std::set<std::uint64_t> positions_deleted(const File& data, const std::vector<File>& live) const {
        std::set<std::uint64_t> positions;
        for (const File& file : live) {
            if (file.sequence_number < data.sequence_number || file.partition != data.partition) {
                continue;
            }
            if (file.content == Content::deletion_vector && file.referenced_file == data.recorded_path) {
                const std::string blob = read_file(memory, file.path).substr(*file.content_offset + 4);
                positions.clear();
                parse_vector(blob.substr(0, *file.content_bytes - 8), file.records, file.path)
                    .for_each([&](std::uint64_t row) { positions.insert(row); });
                return positions;
            }
            if (file.content == Content::position_deletes) {
                const Columns& marks = decoded(file);
                for (std::size_t i = 0; i < marks.paths.size(); ++i) {
                    if (marks.paths[i] == data.recorded_path) {
                        positions.insert(marks.at("pos")[i]);
                    }
                }
            }
        }
        return positions;
    }

    [[nodiscard]] std::set<std::int64_t> keys_deleted(const File& data, const std::vector<File>& live) const {
        std::set<std::int64_t> keys;
        for (const File& file : live) {
            if (file.content == Content::equality_deletes && file.sequence_number > data.sequence_number &&
                (file.partition.empty() || file.partition == data.partition)) {
                const Ids& ids = decoded(file).at("id");
                keys.insert(ids.begin(), ids.end());
            }
        }
        return keys;
    }

    [[nodiscard]] const Columns& decoded(const File& file) const {
        const auto [known, is_new] = decoded_.try_emplace(read_file(memory, file.path));
        if (!is_new) {
            return known->second;
        }
        const std::shared_ptr<arrow::RecordBatch> batch = rows_in(known->first)->CombineChunksToBatch().ValueOrDie();
        for (int i = 0; i < batch->num_columns(); ++i) {
            const arrow::Array& column = *batch->column(i);
            for (std::int64_t row = 0; row < column.length(); ++row) {
                if (column.type_id() == arrow::Type::INT64) {
                    known->second[batch->column_name(i)].push_back(
                        column.IsNull(row) ? -1 : static_cast<const arrow::Int64Array&>(column).Value(row));
                } else if (batch->column_name(i) == "file_path") {
                    known->second.paths.push_back(static_cast<const arrow::StringArray&>(column).GetString(row));
                }
            }
        }
        return known->second;
    }

    mutable std::optional<iceberg::Table> state_;
    int files_ = 0;
    std::int64_t serials_ = 0;
    mutable std::map<std::string, Columns> decoded_;  ///< By a file's content.
};

}  // namespace dredge::test
