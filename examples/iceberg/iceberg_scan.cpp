// Why a date filter on an Iceberg table reads 4 files out of 127.
#include <dredge/fs/memory.hpp>
#include <dredge/iceberg/scan.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include <iostream>

namespace iceberg = dredge::iceberg;

namespace {

/// Each file holds three days of one month, and its bounds say which.
void add_month(dredge::testing::IcebergCommit& commit, std::chrono::year_month month, int files) {
    const iceberg::Type date = iceberg::parse_type("date");
    const auto day = [&](int offset) -> iceberg::Value {
        const std::chrono::sys_days first{month / 1};
        const std::chrono::sys_days last{month / std::chrono::last};
        return std::min(first + std::chrono::days{offset}, last).time_since_epoch().count();
    };
    const iceberg::Value partition = *apply_transform(iceberg::parse_transform("month"), date, day(0));
    for (int i = 0; i < files; ++i) {
        const iceberg::ColumnStatistics bounds{.column_id = 1,
                                               .lower = dredge::testing::encode_iceberg_value(date, day(3 * i)),
                                               .upper = dredge::testing::encode_iceberg_value(date, day((3 * i) + 2))};
        const std::string path = "data/from-" + format_value(date, day(3 * i)) + ".parquet";
        commit.add.push_back(
            {.path = path, .partition = {partition}, .records = 1000, .bytes = 4096, .columns = {bounds}});
    }
}

/// January to June of 1992 and of 1993, partitioned by month, with one commit for each year.
void write_orders(const dredge::MemoryFs& fs) {
    const dredge::testing::IcebergTableWriter writer(
        fs, dredge::SystemClock{}, "lake/orders",
        {.columns = {{"order_date", "date"}}, .partitioning = {{"month", 1}}});
    for (const int year : {1992, 1993}) {
        dredge::testing::IcebergCommit commit;
        int month = 0;
        for (const int files : {11, 10, 11, 10, 11, year == 1992 ? 11 : 10}) {
            add_month(commit, std::chrono::year{year} / ++month, files);
        }
        writer.commit(commit);
    }
}

}  // namespace

int main() {
    const dredge::MemoryFs fs;
    write_orders(fs);

    const iceberg::Table table = iceberg::open_table(fs, "lake/orders");
    const iceberg::Filter filter = iceberg::parse_filter("order_date BETWEEN '1992-01-28' AND '1992-02-05'");
    const iceberg::ScanReport report = iceberg::plan_scan(fs, table, {.filter = filter}, [](iceberg::ScanTask&& task) {
        std::cout << task.file.path << " with " << task.deletes.size() << " delete files\n";
    });

    const iceberg::ScanReport everything = iceberg::plan_scan(fs, table, {}, [](iceberg::ScanTask&&) {});
    std::cout << "No filter reads " << *everything.kept.files << " files in " << *everything.kept.partitions
              << " partitions.\n"
              << "The filter reads " << *report.kept.files << " in " << *report.kept.partitions << ". It skips "
              << *report.skipped_by_summary.files << " by manifest, " << *report.skipped_by_partition.files
              << " by partition and " << *report.skipped_by_statistics.files << " by their bounds.\n";
    const bool is_as_told = everything.kept.files == 127 && everything.kept.partitions == 12 &&
                            report.kept.files == 4 && report.kept.partitions == 2;
    return is_as_told ? 0 : 1;
}
