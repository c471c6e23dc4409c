#include <dredge/iceberg/expire.hpp>
#include <dredge/iceberg/orphans.hpp>

#include "cleaners.hpp"

namespace dredge::cli {
namespace {

std::string catalog_name(const TableFlags& source) { return source.catalog.url ? source.table : ""; }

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
    const auto plan = [&] {
        return iceberg::plan_expiry(target.fs, SystemClock{}, target.catalog, target.name, options);
    };
    const auto run = [&](const AnyFs& fs, const ApplyOptions& how) {
        return iceberg::expire_snapshots(fs, SystemClock{}, target.catalog, target.name, options, how);
    };
    const lake::JobSettings settings{options.older_than, options.keep_last, options.snapshot_ids};
    run_cleaner(console, flags.cleaner,
                {lake::Job::expire, settings, catalog_name(flags.source), target.fs, plan, run});
}

void remove_iceberg_orphans(Console& console, const OrphanFlags& flags) {
    const iceberg::OrphanOptions options{
        .older_than = flags.older_than, .force = flags.force, .read = flags.source.read_options(console)};
    const IcebergTarget target = open_iceberg(flags.source.table, flags.source.catalog);
    const auto plan = [&] {
        return iceberg::plan_orphan_removal(target.fs, SystemClock{}, target.catalog, target.name, options);
    };
    const auto run = [&](const AnyFs& fs, const ApplyOptions& how) {
        return iceberg::remove_orphans(fs, SystemClock{}, target.catalog, target.name, options, how);
    };
    const lake::JobSettings settings{.retention = options.older_than, .force = options.force};
    run_cleaner(console, flags.cleaner,
                {lake::Job::orphans, settings, catalog_name(flags.source), target.fs, plan, run});
}

}  // namespace dredge::cli
