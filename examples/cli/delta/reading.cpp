#include <dredge/core/size.hpp>
#include <dredge/delta/snapshot.hpp>
#include <dredge/delta/versions.hpp>

#include "command.hpp"
#include "plans.hpp"
#include "storage.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace dredge::cli {
namespace {

Json snapshot_json(const delta::Snapshot& snapshot, const SizeSpread& spread, std::size_t with_vectors) {
    const delta::Protocol& protocol = snapshot.protocol;
    Json sizes = Json::array();
    for (const SizeSpread::Band& band : spread.bands) {
        sizes.push_back({{"from_bytes", band.from_bytes}, {"files", band.files}, {"bytes", band.bytes}});
    }
    return {{"version", snapshot.version},
            {"files", snapshot.files.size()},
            {"bytes", snapshot.bytes()},
            {"files_with_deletion_vectors", with_vectors},
            {"id", snapshot.metadata.id},
            {"protocol",
             {{"min_reader_version", protocol.min_reader_version},
              {"min_writer_version", protocol.min_writer_version},
              {"reader_features", protocol.reader_features},
              {"writer_features", protocol.writer_features}}},
            {"partition_columns", snapshot.metadata.partition_columns},
            {"properties", snapshot.metadata.properties},
            {"file_sizes", sizes}};
}

void show_snapshot(const Console& console, const std::string& table, const delta::Snapshot& snapshot) {
    SizeSpread spread;
    std::size_t with_vectors = 0;
    for (const delta::DataFile& file : snapshot.files) {
        spread.add(file.bytes);
        with_vectors += file.deletion_vector == nullptr ? 0 : 1;
    }
    std::ranges::for_each(snapshot.notices, Console::notice);
    if (console.json) {
        Console::print(snapshot_json(snapshot, spread, with_vectors));
        return;
    }
    const auto listed = [](const std::vector<std::string>& items) {
        return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ", "));
    };
    Console::heading(table);
    Console::table({{"version", std::to_string(snapshot.version)},
                    {"files", fmt::format("{}, {} with deletion vectors", snapshot.files.size(), with_vectors)},
                    {"size", format_bytes(snapshot.bytes())},
                    {"partitioned by", listed(snapshot.metadata.partition_columns)},
                    {"protocol", fmt::format("reader {}, writer {}", snapshot.protocol.min_reader_version,
                                             snapshot.protocol.min_writer_version)},
                    {"features", listed(snapshot.protocol.writer_features)}});
    Rows rows;
    for (const auto& [name, value] : snapshot.metadata.properties) {
        rows.push_back({name, value});
    }
    Console::heading(rows.empty() ? "No properties" : "Properties");
    Console::table(std::exchange(rows, {}));
    for (const SizeSpread::Band& band : spread.bands) {
        if (band.files != 0) {
            rows.push_back(
                {std::string(band.label), dredge::detail::counted(band.files, "file"), format_bytes(band.bytes)});
        }
    }
    Console::heading("File sizes");
    Console::table(std::exchange(rows, {}), "lrr");
    if (console.verbose) {
        for (const delta::DataFile& file : snapshot.files) {
            rows.push_back({std::string(file.path), format_bytes(file.bytes)});
        }
        Console::heading("Files");
        Console::table(rows, "lr");
    }
}

Json versions_json(const delta::Versions& report) {
    Json versions = Json::array();
    for (const delta::VersionStatus& status : report.versions) {
        versions.push_back({{"version", status.version},
                            {"timestamp", status.timestamp ? Json(format_time(*status.timestamp)) : Json()},
                            {"readable", status.readable()},
                            {"reason", status.readable() ? Json() : Json(status.problem)},
                            {"missing_files", status.missing_files}});
    }
    return {{"versions", versions}};
}

void show_versions(const Console& console, const std::string& table, const delta::Versions& report) {
    std::ranges::for_each(report.notices, Console::notice);
    if (console.json) {
        Console::print(versions_json(report));
        return;
    }
    const auto alike = [&](const delta::VersionStatus& one, const delta::VersionStatus& other) {
        return !console.verbose &&
               (one.problem == other.problem || (one.missing_files != 0 && other.missing_files != 0));
    };
    Rows rows{{"version", "committed", "state"}};
    for (auto first = report.versions.begin(); first != report.versions.end();) {
        const auto end =
            std::find_if_not(first + 1, report.versions.end(), [&](const auto& next) { return alike(*first, next); });
        const delta::VersionStatus& last = *std::prev(end);
        const bool is_run = end - first > 1;
        const std::string problem =
            is_run && last.missing_files != 0 ? "data files are missing; see --verbose" : last.problem;
        rows.push_back({is_run ? fmt::format("{}-{}", first->version, last.version) : std::to_string(last.version),
                        first->timestamp ? format_time(*first->timestamp) : "unknown",
                        last.readable() ? "readable" : "unreadable: " + problem});
        first = end;
    }
    const auto readable = std::ranges::count_if(report.versions, &delta::VersionStatus::readable);
    Console::heading(fmt::format("{}: {} of {} can be read", table, readable,
                                 dredge::detail::counted(report.versions.size(), "version")));
    Console::table(rows, "r");
}

void add_reading_commands(Command& root) {
    static std::string table;
    static delta::SnapshotOptions options;
    Command delta = root.group("delta", "Delta Lake tables");

    delta
        .command("inspect", "Show a table's protocol, properties and files",
                 "dredge delta inspect lake/orders --as-of 2025-03-31")
        .argument("TABLE", table, "A path or an s3:// URL")
        .option("--at", options.version, "Show this version")
        .option("--as-of", options.as_of, "Show the version that was current at this time")
        .run([](Console& console) {
            const Location location = open(table);
            options.threads = console.threads;
            show_snapshot(console, location.path, delta::load_snapshot(location.fs, location.path, options));
        });

    delta
        .command("versions", "Say which versions can really be read, and why the others cannot",
                 "dredge delta versions lake/orders")
        .argument("TABLE", table, "A path or an s3:// URL")
        .run([](Console& console) {
            const Location location = open(table);
            show_versions(console, location.path,
                          delta::check_versions(location.fs, location.path, {.threads = console.threads}));
        });
}

const CommandSet delta_reading_commands{"delta", add_reading_commands};

}  // namespace
}  // namespace dredge::cli
