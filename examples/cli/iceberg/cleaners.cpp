#include <dredge/iceberg/expire.hpp>
#include <dredge/iceberg/orphans.hpp>

#include "cleaners.hpp"

namespace dredge::cli {
namespace {

/// All but its `plan` and `run`.
Cleaner cleaner_for(const IcebergTarget& target, const TableFlags& source, lake::Job job, lake::JobSettings settings) {
    return {.job = job,
            .settings = std::move(settings),
            .fs = target.fs,
            .path = target.table.root(),
            .catalog_name = source.catalog.url ? source.table : "",
            .catalog = &source.catalog};
}

std::vector<std::int64_t> parse_snapshot_ids(const std::vector<std::string>& texts) {
    std::vector<std::int64_t> ids;
    for (const std::string& text : texts) {
        const auto id = detail::parse_integer<std::int64_t>(detail::trim(text));
        if (!id) {
            throw Error(ErrorKind::invalid_argument, "", detail::in_quotes(text) + " is not a snapshot id");
        }
        ids.push_back(*id);
    }
    return ids;
}

}  // namespace

void expire_iceberg(Console& console, const ExpireFlags& flags) {
    const iceberg::ExpiryOptions options{.older_than = flags.older_than,
                                         .keep_last = flags.keep_last,
                                         .snapshot_ids = parse_snapshot_ids(flags.snapshot_ids),
                                         .read = flags.source.read_options(console)};
    const IcebergTarget target = open_iceberg(flags.source.table, flags.source.catalog);
    Cleaner cleaner = cleaner_for(
        target, flags.source, lake::Job::expire,
        {.retention = options.older_than, .keep_last = options.keep_last, .snapshot_ids = options.snapshot_ids});
    cleaner.plan = [&](const Surroundings& around) {
        return iceberg::plan_expiry(target.fs, SystemClock{}, target.catalog, target.name, within(options, around));
    };
    cleaner.run = [&](const AnyFs& fs, const Surroundings& around, const ApplyOptions& how) {
        return iceberg::expire_snapshots(fs, SystemClock{}, target.catalog, target.name, within(options, around), how);
    };
    run_cleaner(console, flags.cleaner, cleaner);
}

void remove_iceberg_orphans(Console& console, const OrphanFlags& flags) {
    const iceberg::OrphanOptions options{.older_than = flags.older_than,
                                         .force = flags.force,
                                         .read = flags.source.read_options(console),
                                         .unknown_files = flags.unknown_files};
    const IcebergTarget target = open_iceberg(flags.source.table, flags.source.catalog);
    Cleaner cleaner =
        cleaner_for(target, flags.source, lake::Job::orphans,
                    {.retention = options.older_than, .force = options.force, .unknown_files = options.unknown_files});
    cleaner.plan = [&](const Surroundings& around) {
        return iceberg::plan_orphan_removal(target.fs, SystemClock{}, target.catalog, target.name,
                                            within(options, around));
    };
    cleaner.run = [&](const AnyFs& fs, const Surroundings& around, const ApplyOptions& how) {
        return iceberg::remove_orphans(fs, SystemClock{}, target.catalog, target.name, within(options, around), how);
    };
    run_cleaner(console, flags.cleaner, cleaner);
}

}  // namespace dredge::cli
