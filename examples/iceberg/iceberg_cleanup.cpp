// Expires the old snapshots of an Iceberg path table, and then removes its orphan files.
#include <dredge/fs/memory.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include <iostream>

namespace iceberg = dredge::iceberg;

int main() {
    const dredge::ManualClock clock(dredge::parse_time("2025-03-01"));
    const dredge::MemoryFs fs(clock);
    const dredge::testing::IcebergTableWriter writer(fs, clock, "lake/orders");
    writer.append({"data/first.parquet"});
    writer.append({"data/second.parquet"}, {"data/first.parquet"});
    dredge::write_file(fs, "lake/orders/data/failed-job.parquet", "never committed");
    clock.advance(std::chrono::days{30});

    const iceberg::PathCatalog catalog(fs);
    const iceberg::ExpiryOptions options{.older_than = std::chrono::days{7}};
    const dredge::Plan plan = iceberg::plan_expiry(fs, clock, catalog, "lake/orders", options);
    std::cout << plan.versions_lost.size() << " snapshot would go, freeing " << plan.bytes() << " bytes\n";

    const dredge::Receipt expired =
        iceberg::expire_snapshots(fs, clock, catalog, "lake/orders", options, {.approved = &plan});
    const dredge::Receipt orphans = iceberg::remove_orphans(fs, clock, catalog, "lake/orders");

    std::cout << "Deleted " << expired.removed.size() << " expired files and " << orphans.removed.size() << " orphan\n";
    return expired.removed.size() == 3 && orphans.removed.size() == 1 && fs.stat("lake/orders/data/second.parquet") ? 0
                                                                                                                    : 1;
}
