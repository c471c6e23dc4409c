#include <dredge/iceberg/expire.hpp>
#include <dredge/iceberg/orphans.hpp>

#include "cleaners.hpp"
#include "plans.hpp"

namespace dredge::cli {
namespace {

void show_iceberg_plan(Console& console, const Plan& plan) {
    const bool is_guess = plan.settings.front().origin == "guess";
    show(console, plan, {{"guess", is_guess}});
    if (is_guess && !console.json) {
        Console::line("This plan is a guess, so --apply will be refused.");
    }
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
    if (flags.apply) {
        show(console, iceberg::expire_snapshots(target.fs, SystemClock{}, target.catalog, target.name, options,
                                                console.apply_options()));
    } else {
        show_iceberg_plan(console,
                          iceberg::plan_expiry(target.fs, SystemClock{}, target.catalog, target.name, options));
    }
}

void remove_iceberg_orphans(Console& console, const OrphanFlags& flags) {
    const iceberg::OrphanOptions options{
        .older_than = flags.older_than, .force = flags.force, .read = flags.source.read_options(console)};
    const IcebergTarget target = open_iceberg(flags.source.table, flags.source.catalog);
    if (flags.apply) {
        show(console, iceberg::remove_orphans(target.fs, SystemClock{}, target.catalog, target.name, options,
                                              console.apply_options()));
    } else {
        show_iceberg_plan(console,
                          iceberg::plan_orphan_removal(target.fs, SystemClock{}, target.catalog, target.name, options));
    }
}

}  // namespace dredge::cli
