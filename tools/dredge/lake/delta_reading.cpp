#include <dredge/core/size.hpp>
#include <dredge/delta/json.hpp>
#include <dredge/delta/snapshot.hpp>
#include <dredge/delta/versions.hpp>

#include "command.hpp"
#include "lake/delta_flags.hpp"
#include "lake/groups.hpp"
#include "plans.hpp"
#include "storage.hpp"

#include <fmt/ranges.h>

namespace dredge::cli {
namespace {

void show_snapshot(const Console& console, const std::string& table, const delta::Snapshot& snapshot) {
    std::ranges::for_each(snapshot.notices, Console::notice);
    if (console.json) {
        Console::print(as_json(snapshot));
        return;
    }
    SizeSpread spread;
    std::size_t with_vectors = 0;
    for (const delta::DataFile& file : snapshot.files) {
        spread.add(file.bytes);
        with_vectors += file.deletion_vector == nullptr ? 0 : 1;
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
            rows.push_back({std::string(band.label), format_count(band.files, "file"), format_bytes(band.bytes)});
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

void show_delta_files(const Console& console, const std::string& table, const delta::Scan& scan) {
    std::ranges::for_each(scan.snapshot().notices, Console::notice);
    if (console.json) {
        Console::print(as_json(scan));
        return;
    }
    constexpr std::size_t most_files = 50;
    Rows rows{{"file", "size", "rows", "deleted", "partition"}};
    for (const std::size_t position : scan.files()) {
        if (rows.size() > most_files && !console.verbose) {
            rows.push_back({fmt::format("and {} more; see --verbose", scan.files().size() - most_files)});
            break;
        }
        const delta::ScannedFile file = scan.describe(position);
        std::vector<std::string> partition;
        for (const std::size_t field : scan.schema().partition_fields) {
            const sql::Field& column = scan.schema().fields[field];
            partition.push_back(column.name + "=" + sql::format_value(column.type, file.partition[partition.size()]));
        }
        rows.push_back({file.path, format_bytes(file.file.bytes), file.rows ? std::to_string(*file.rows) : "?",
                        std::to_string(file.deleted_rows), fmt::format("{}", fmt::join(partition, ", "))});
    }
    Console::heading(fmt::format("{}: {} of {} in version {}", table, scan.files().size(),
                                 format_count(scan.snapshot().files.size(), "file"), scan.snapshot().version));
    Console::table(rows, "lrrr");
}

void show_versions(const Console& console, const std::string& table, const delta::Versions& report) {
    std::ranges::for_each(report.notices, Console::notice);
    if (console.json) {
        Console::print(as_json(report));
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
    Console::heading(
        fmt::format("{}: {} of {} can be read", table, readable, format_count(report.versions.size(), "version")));
    Console::table(rows, "r");
}

}  // namespace

void add_delta_reading(Command& group) {
    static DeltaReadingFlags flags;
    static bool is_strict = false;

    Command inspect = group.command("inspect", "Show a table's protocol, properties and files",
                                    "dredge delta inspect lake/orders --as-of 2025-03-31");
    flags.add_to(inspect);
    inspect.run([](Console& console) {
        const delta::Table table = flags.open_table(console);
        show_snapshot(console, table.path(), delta::load_snapshot(table, flags.snapshot));
    });

    Command files = group.command("files", "List a table's files, with their partition values and statistics",
                                  "dredge delta files lake/orders --where \"day = '2025-03-31'\"");
    flags.add_to(files);
    files.option("--where", flags.where, "Only files that may hold such a row").run([](Console& console) {
        const delta::Table table = flags.open_table(console);
        show_delta_files(console, table.path(), delta::Scan(table, flags.scan_options()));
    });

    group
        .command("versions", "Say which versions can really be read, and why the others cannot",
                 "dredge delta versions lake/orders")
        .argument("TABLE", flags.table, "A path or a URL")
        .flag("--strict", is_strict, "Fail if the latest version cannot be read")
        .run([](Console& console) {
            const Location location = open(flags.table);
            const delta::Versions report =
                delta::check_versions(location.fs, location.path, {.threads = console.threads});
            show_versions(console, location.path, report);
            if (is_strict && (report.versions.empty() || !report.versions.back().readable())) {
                console.fail_strictly({"The latest version cannot be read."});
            }
        });
}

}  // namespace dredge::cli
