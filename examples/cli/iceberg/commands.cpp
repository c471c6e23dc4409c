#include "cleaners.hpp"
#include "reading.hpp"

#include <memory>

namespace dredge::cli {
namespace {

void add_reading_command(Command command, void (*action)(Console&, const ReadingFlags&)) {
    const auto flags = std::make_shared<ReadingFlags>();
    flags->add_to(command);
    command.run([flags, action](Console& console) { action(console, *flags); });
}

void add_iceberg_scan(Command& group) {
    struct Flags {
        ReadingFlags reading;
        std::optional<std::string> where;
        bool count_skipped = false;
    };
    const auto flags = std::make_shared<Flags>();
    Command command = group.command("scan", "Plan a scan, and show what each stage of pruning skipped",
                                    "dredge iceberg scan lake/orders --where \"day >= '2025-03-01' AND total > 100\"");
    command.option("--where", flags->where, "A filter, in SQL")
        .flag("--count-skipped", flags->count_skipped,
              "Also read skipped manifests, to count their partitions and bytes");
    flags->reading.add_to(command);
    command.run(
        [flags](Console& console) { scan_iceberg(console, flags->reading, flags->where, flags->count_skipped); });
}

void add_iceberg_expire(Command& group) {
    const auto flags = std::make_shared<ExpireFlags>();
    Command command = group.command("expire", "Expire old snapshots, and delete the files that only they reach",
                                    "dredge iceberg expire lake/orders --older-than 7d --keep-last 10 --apply");
    command
        .option("--older-than", flags->older_than,
                "Expire snapshots older than this; the default is the table's, or 5 days")
        .option("--keep-last", flags->keep_last, "Keep this many on each branch; the default is the table's, or 1")
        .option("--expire-snapshot", flags->snapshot_ids, "Also expire these snapshots, whatever their age");
    flags->cleaner.add_to(command);
    flags->cleaner.add_lake_to(command);
    flags->cleaner.add_data_locations_to(command);
    flags->source.add_to(command);
    command.run([flags](Console& console) { expire_iceberg(console, *flags); });
}

void add_iceberg_orphans(Command& group) {
    const auto flags = std::make_shared<OrphanFlags>();
    Command command =
        group.command("orphans", "Delete old files that nothing in the table refers to",
                      "dredge iceberg orphans sales.orders --catalog https://catalog.example.com --apply");
    command.option("--older-than", flags->older_than, "Spare files newer than this; the default is 3 days")
        .flag("--force", flags->force, "Allow an age under 24 hours")
        .flag("--unknown-files", flags->unknown_files, "Also delete old orphans that Iceberg's writers do not make");
    flags->cleaner.add_to(command);
    flags->cleaner.add_lake_to(command);
    flags->cleaner.add_data_locations_to(command);
    flags->source.add_to(command);
    command.run([flags](Console& console) { remove_iceberg_orphans(console, *flags); });
}

void add_iceberg_commands(Command& root) {
    Command group = root.group("iceberg", "Apache Iceberg tables");
    add_reading_command(group.command("inspect", "Show a table's schema, partitioning, totals and snapshots",
                                      "dredge iceberg inspect lake/orders"),
                        inspect_iceberg);
    add_reading_command(group.command("manifests", "List a snapshot's manifests, with their partition ranges",
                                      "dredge iceberg manifests lake/orders --ref audit"),
                        show_iceberg_manifests);
    add_reading_command(group.command("files", "List a snapshot's files, with their column bounds",
                                      "dredge iceberg files lake/orders --as-of 2025-03-31"),
                        show_iceberg_files);
    add_iceberg_scan(group);
    add_iceberg_expire(group);
    add_iceberg_orphans(group);
}

const CommandSet iceberg_commands{"iceberg", add_iceberg_commands};

}  // namespace
}  // namespace dredge::cli
