#include <dredge/iceberg/manifests.hpp>

#include "reading.hpp"

#include <fmt/format.h>

#include <map>

namespace dredge::cli {
namespace {

std::vector<iceberg::Manifest> manifests_of(const IcebergTarget& target, const iceberg::Snapshot* snapshot,
                                            const iceberg::ReadOptions& options) {
    return snapshot != nullptr ? iceberg::read_manifests(target.fs, target.table, *snapshot, options)
                               : std::vector<iceberg::Manifest>{};
}

Json summaries_json(const iceberg::Table& table, const iceberg::Manifest& manifest) {
    Json summaries = Json::array();
    const iceberg::PartitionSpec* spec = table.metadata().spec(manifest.spec_id);
    for (std::size_t i = 0; spec != nullptr && i < std::min(spec->fields.size(), manifest.partitions.size()); ++i) {
        const iceberg::PartitionField& field = spec->fields[i];
        const iceberg::PartitionSummary& summary = manifest.partitions[i];
        summaries.push_back({{"name", field.name},
                             {"lower", value_json(field, bound_of(field.type, summary.lower))},
                             {"upper", value_json(field, bound_of(field.type, summary.upper))},
                             {"has_null", summary.has_null},
                             {"has_nan", or_null(summary.has_nan)}});
    }
    return summaries;
}

Json manifest_json(const iceberg::Table& table, const iceberg::Manifest& manifest) {
    Json json{{"path", table.resolve(manifest.path)},
              {"content", manifest.holds_deletes ? "deletes" : "data"},
              {"bytes", manifest.bytes},
              {"spec_id", manifest.spec_id},
              {"sequence_number", manifest.sequence_number},
              {"added_snapshot_id", id_json(manifest.added_snapshot_id)}};
    for (const auto& [noun, counts] :
         {std::pair<std::string, iceberg::EntryCounts>{"files", manifest.files}, {"records", manifest.records}}) {
        json["added_" + noun] = or_null(counts.added);
        json["existing_" + noun] = or_null(counts.existing);
        json["deleted_" + noun] = or_null(counts.deleted);
    }
    json["partitions"] = summaries_json(table, manifest);
    return json;
}

std::vector<std::string> manifest_row(const iceberg::Table& table, const iceberg::Manifest& manifest) {
    std::string ranges;
    for (const Json& summary : summaries_json(table, manifest)) {
        ranges += fmt::format("{}{}: {}{}{}", ranges.empty() ? "" : "; ", summary["name"].get<std::string>(),
                              range_text(summary["lower"], summary["upper"]),
                              summary["has_null"] == true ? ", null" : "", summary["has_nan"] == true ? ", NaN" : "");
    }
    return {short_path(table, table.resolve(manifest.path)),
            manifest.holds_deletes ? "deletes" : "data",
            or_dash(manifest.files.added),
            or_dash(manifest.files.existing),
            or_dash(manifest.files.deleted),
            or_dash(manifest.records.live()),
            ranges};
}

/// Finds columns by id, including dropped ones and the two of position delete files.
class ColumnIndex {
public:
    ColumnIndex(const iceberg::Metadata& metadata, const iceberg::Schema& chosen) {
        columns_[2147483546] = {.path = {"file_path"}, .type = iceberg::parse_type("string")};
        columns_[2147483545] = {.path = {"pos"}, .type = iceberg::parse_type("long")};
        for (const iceberg::Schema& schema : metadata.schemas) {
            add(schema);
        }
        add(chosen);
    }

    /// An unknown column shows under its id, with its bounds in hex.
    const iceberg::Column& at(std::int32_t id) {
        const auto [found, is_new] = columns_.try_emplace(id);
        if (is_new) {
            found->second = {.path = {std::to_string(id)}, .type = iceberg::parse_type("binary")};
        }
        return found->second;
    }

private:
    void add(const iceberg::Schema& schema) {
        for (const iceberg::Column& column : schema.columns) {
            columns_[column.id] = column;
        }
    }

    std::map<std::int32_t, iceberg::Column> columns_;
};

Json columns_json(ColumnIndex& index, const iceberg::ContentFile& file) {
    Json columns = Json::array();
    for (const iceberg::ColumnStatistics& statistics : file.columns) {
        const iceberg::Column& column = index.at(statistics.column_id);
        columns.push_back({{"id", statistics.column_id},
                           {"name", column.name()},
                           {"lower", value_json(column.type, bound_of(column.type, statistics.lower))},
                           {"upper", value_json(column.type, bound_of(column.type, statistics.upper))},
                           {"values", or_null(statistics.values)},
                           {"nulls", or_null(statistics.nulls)},
                           {"nans", or_null(statistics.nans)},
                           {"bytes", or_null(statistics.bytes)}});
    }
    return columns;
}

void show_file(const iceberg::Table& table, ColumnIndex& index, const iceberg::ContentFile& file) {
    const auto row = file_row(table, file);
    Console::heading(row[0]);
    Console::line(fmt::format("  {}, {}, {}{}{}", to_string(file.content), detail::counted(file.records, "record"),
                              row[2], row[3].empty() ? "" : ", ", row[3]));
    Rows rows{{"column", "values", "nulls", "NaNs", "bounds"}};
    for (const Json& column : columns_json(index, file)) {
        const auto figure = [&](const char* key) { return range_text(column[key], column[key]); };
        rows.push_back({column["name"], figure("values"), figure("nulls"), figure("nans"),
                        range_text(column["lower"], column["upper"])});
    }
    show_rows(rows, "lrrr", file.columns.size());
}

}  // namespace

void show_iceberg_manifests(Console& console, const ReadingFlags& flags) {
    const IcebergTarget target = flags.open();
    const iceberg::Snapshot* snapshot = iceberg::choose_snapshot(target.table.metadata(), flags.snapshot).snapshot;
    const auto manifests = manifests_of(target, snapshot, flags.source.read_options(console));
    Json document = table_json(target.table, snapshot);
    document["manifests"] = Json::array();
    Rows rows{{"manifest", "content", "added", "existing", "deleted", "records", "partitions"}};
    for (const iceberg::Manifest& manifest : manifests) {
        if (console.json) {
            document["manifests"].push_back(manifest_json(target.table, manifest));
        } else if (console.verbose || rows.size() <= most_iceberg_rows) {
            rows.push_back(manifest_row(target.table, manifest));
        }
    }
    if (console.json) {
        Console::print(document);
        return;
    }
    Console::heading(target.table.root() + ": " + detail::counted(manifests.size(), "manifest"));
    show_rows(rows, "llrrrr", manifests.size());
}

void show_iceberg_files(Console& console, const ReadingFlags& flags) {
    constexpr std::size_t most_shown = 5;
    const IcebergTarget target = flags.open();
    const iceberg::ChosenSnapshot chosen = iceberg::choose_snapshot(target.table.metadata(), flags.snapshot);
    const iceberg::ReadOptions options = flags.source.read_options(console);
    ColumnIndex index(target.table.metadata(), *chosen.schema);
    Json files = Json::array();
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    const auto visit = [&](iceberg::ContentFile&& file) {
        bytes += file.content_bytes.value_or(file.bytes);
        ++count;
        if (console.json) {
            files.push_back(file_json(target.table, file));
            files.back()["columns"] = columns_json(index, file);
        } else if (console.verbose || count <= most_shown) {
            show_file(target.table, index, file);
        }
    };
    iceberg::for_each_file(target.fs, target.table, manifests_of(target, chosen.snapshot, options), visit, options);
    if (console.json) {
        Json document = table_json(target.table, chosen.snapshot);
        document["files"] = std::move(files);
        Console::print(document);
        return;
    }
    Console::heading(fmt::format("{}, {}{}", detail::counted(count, "file"), format_bytes(bytes),
                                 console.verbose || count <= most_shown ? "" : "; --verbose shows all"));
}

}  // namespace dredge::cli
