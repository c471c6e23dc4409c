#include <dredge/table/detail/filter/constant.hpp>
#include <dredge/testing/counting_fs.hpp>

#include "fixture.hpp"

namespace iceberg_tests {

namespace {

Value value_of(const char* type, const std::string& text) {
    return iceberg::detail::convert({.text = text}, {.type = parse_type(type)}).value;
}

/// Four values between two bounds, with no nulls or NaNs.
ColumnStatistics between(const char* type, const std::string& lower, const std::string& upper) {
    const auto encoded = [&](const std::string& text) {
        return testing::encode_iceberg_value(parse_type(type), value_of(type, text));
    };
    return {.column_id = 1, .values = 4, .nulls = 0, .nans = 0, .lower = encoded(lower), .upper = encoded(upper)};
}

bool statistics_keep(const char* type, const ColumnStatistics& statistics, const std::string& sql) {
    const Lake lake({.columns = {{"c", type}}});
    lake.writer.commit({.add = {{.path = "data/f", .records = 4, .columns = {statistics}}}});
    return !lake.kept_by(sql).empty();
}

/// With a `summary`, the manifest list says that in place of the truth.
bool partition_keeps(const char* type, const char* transform, const Value& partition, const char* sql,
                     std::optional<PartitionSummary> summary = {}) {
    const Lake lake({.columns = {{"c", type}}, .partitioning = {{transform, 1}}});
    lake.writer.commit({.add = {{.path = "data/f", .partition = {partition}, .records = 4}}});
    if (summary) {
        const Table table = lake.table();
        auto manifests = read_manifests(lake.fs, table, table.metadata().snapshots[0]);
        manifests[0].partitions = {*summary};
        write_file(lake.fs, table.metadata().snapshots[0].manifest_list,
                   iceberg::detail::writing::manifest_list(manifests, {}));
    }
    return !lake.kept_by(sql).empty();
}

Value number(std::int64_t value) { return value; }

}  // namespace

TEST_CASE("a negated prefix prunes truncated partitions only when it is whole") {
    CHECK(partition_keeps("string", "truncate[2]", std::string("ab"), "c NOT LIKE 'abc%'"));
    CHECK(!partition_keeps("string", "truncate[2]", std::string("ab"), "c NOT LIKE 'ab%'"));
    CHECK(!partition_keeps("string", "truncate[2]", std::string("ab"), "c LIKE 'acc%'"));
}

TEST_CASE("time partitions prune at their edges, before 1970 too") {
    CHECK(partition_keeps("timestamp", "month", number(660), "c < '2025-02-01'"));
    CHECK(partition_keeps("timestamp", "month", number(660), "c = '2025-01-31 23:00'"));
    CHECK(!partition_keeps("timestamp", "month", number(661), "c < '2025-02-01'"));
    CHECK(partition_keeps("timestamp", "day", number(-7), "c < '1970-01-01'"));
    for (const std::int64_t hour : {-2, -1, 0, 1}) {
        CHECK(partition_keeps("timestamp", "hour", number(hour), "c = '1969-12-31 23:59:59'") ==
              (hour == -1 || hour == 0));
    }
    CHECK(!partition_keeps("date", "day", number(0), "c = '1969-12-31'"));
}

TEST_CASE("void, unknown and wrapped partitions never prune") {
    CHECK(partition_keeps("int", "void", Value{}, "c = 1"));
    CHECK(partition_keeps("int", "zorder", std::string("x"), "c = 1"));
    CHECK(partition_keeps("int", "truncate[10]", number(2147483646), "c < 0"));
}

TEST_CASE("faulty partition summaries do not hide a manifest") {
    const std::string value = "0123456789abcdef0123";
    CHECK(partition_keeps("string", "identity", value, "c = '0123456789abcdef0123'",
                          PartitionSummary{false, false, value.substr(0, 16), value.substr(0, 16)}));
    const Value bucket = *apply_transform(parse_transform("bucket[16]"), parse_type("int"), number(5));
    CHECK(partition_keeps("int", "bucket[16]", bucket, "c = 5", PartitionSummary{false, false}));
    CHECK(!partition_keeps("int", "bucket[16]", bucket, "c = 5", PartitionSummary{true, false}));
}

TEST_CASE("missing null and NaN counts prove nothing") {
    ColumnStatistics threes = between("double", "3", "3");
    for (const char* sql : {"c != 3.0", "c > 50", "NOT c < 200", "c IS NAN"}) {
        threes.nans = 0;
        CHECK(!statistics_keep("double", threes, sql));
        threes.nans.reset();
        CHECK(statistics_keep("double", threes, sql));
    }
    ColumnStatistics fives = between("int", "5", "5");
    fives.nulls.reset();
    CHECK(statistics_keep("int", fives, "c IS NULL"));
    fives.nulls = 1;
    CHECK(statistics_keep("int", fives, "c != 5"));
    CHECK(statistics_keep("int", fives, "c = 5"));
    CHECK(!statistics_keep("int", {.column_id = 1, .values = 4, .nulls = 4}, "c < 5 OR c IS NOT NULL"));
}

TEST_CASE("odd bounds neither fail nor misprune") {
    CHECK(statistics_keep("long", between("long", "0", "49"), "c % 8 = 2"));
    CHECK(statistics_keep("decimal(38,38)", between("decimal(38,38)", "0.9", "0.9"), "c > 0.5"));
    CHECK(!statistics_keep("decimal(38,38)", between("decimal(38,38)", "-0.9", "0.5"), "c > 0.5"));
    CHECK(statistics_keep("long", between("int", "-1", "1"), "c = 1"));
    CHECK(!statistics_keep("long", between("int", "-1", "1"), "c > 1"));
    CHECK(statistics_keep("timestamp", between("date", "2025-01-01", "2025-01-02"), "c = '2025-01-02'"));
    CHECK(statistics_keep("int", between("long", "-1", "1"), "c = 0"));
    CHECK(statistics_keep("int", between("int", "9", "1"), "c = 5"));
    CHECK(statistics_keep("double", between("double", "-0.0", "-0.0"), "c < 0 AND c >= 0 AND c != 0"));
    const std::string word = "abcdefghijklmno•";
    CHECK(
        statistics_keep("string", between("string", word.substr(0, 16), "abcdefghijklmno\xe3"), "c = '" + word + "'"));
}

TEST_CASE("a UUID is found under bounds in byte order and in Java's order") {
    const auto uuid = [](const char* high, const char* low) {
        return std::string(high) + "000000-0000-0000-" + low + "00-000000000000";
    };
    const auto finds = [](const std::string& lower, const std::string& upper, const std::string& wanted) {
        return statistics_keep("uuid", between("uuid", lower, upper), "c = '" + wanted + "'");
    };
    CHECK(finds(uuid("10", "00"), uuid("f0", "00"), uuid("90", "00")));
    CHECK(finds(uuid("f0", "00"), uuid("10", "00"), uuid("05", "00")));
    CHECK(finds(uuid("10", "90"), uuid("20", "00"), uuid("10", "05")));
    CHECK(!finds(uuid("10", "00"), uuid("20", "00"), uuid("30", "00")));
}

TEST_CASE("deletes apply by sequence number, partition, path and key range" * doctest::test_suite("concurrent")) {
    const Lake lake({.columns = {{"c", "int"}, {"p", "int"}}, .partitioning = {{"identity", 2}}});
    lake.writer.edit(
        [](Json& document) { document["partition-specs"].push_back({{"spec-id", 1}, {"fields", Json::array()}}); });
    const auto file = [](Content content, const char* name, std::int64_t partition, const char* low = "0",
                         const char* high = "9") {
        ContentFile made{.content = content,
                         .path = std::string("data/") + name,
                         .partition = {partition},
                         .records = 4,
                         .columns = {between("int", low, high)}};
        made.equality_ids.assign(content == Content::equality_deletes ? 1 : 0, 1);
        return made;
    };
    const auto about = [](ContentFile made, const char* data) {
        made.referenced_file = std::string("/w/t/data/") + data;
        return made;
    };
    ContentFile global = file(Content::equality_deletes, "global", 0, "9", "20");
    global.spec_id = 1;
    lake.writer.commit(
        {.add = {file(Content::data, "a", 1), file(Content::data, "b", 1), file(Content::data, "c", 2),
                 file(Content::position_deletes, "pos", 1), file(Content::equality_deletes, "same_commit", 1)}});
    lake.writer.commit({.add = {file(Content::equality_deletes, "eq", 1, "0", "3"),
                                file(Content::equality_deletes, "far", 1, "50", "60"), global,
                                about(file(Content::deletion_vector, "vector", 1), "b"),
                                about(file(Content::position_deletes, "only_c", 2), "c")}});
    lake.writer.commit({.add = {file(Content::data, "d", 1), file(Content::data, "e", 2)}});
    const auto deletes = [&](const char* sql) {
        Names found;
        for (const ScanTask& task :
             tasks_of(lake.fs, lake.table(), {.filter = parse_filter(sql), .read = {.threads = 3}})) {
            Names names;
            for (const auto& each : task.deletes) {
                names.push_back(each->path.substr(10));
            }
            found.push_back(task.file.path.substr(10) + ":" + iceberg::detail::joined(sorted(names), ","));
        }
        return sorted(found);
    };
    CHECK(deletes("true") == Names{"a:eq,global,pos", "b:eq,global,vector", "c:global,only_c", "d:", "e:"});
    CHECK(deletes("c = 2 AND p = 1") == Names{"a:eq,pos", "b:eq,vector", "d:"});
}

TEST_CASE("the report says what each stage skipped, and each manifest costs one read") {
    const Lake lake({.columns = {{"c", "int"}}, .partitioning = {{"truncate[10]", 1}}});
    const auto file = [](int low) {
        return ContentFile{.path = "data/f" + std::to_string(low),
                           .partition = {number(low / 10 * 10)},
                           .records = 4,
                           .bytes = 7,
                           .columns = {between("int", std::to_string(low), std::to_string(low + 4))}};
    };
    lake.writer.commit({.add = {file(0), file(10), file(15)}});
    lake.writer.commit({.add = {file(20), file(30)}});
    const testing::CountingFs counting(lake.fs);
    const auto report_of = [&](bool count_skipped) {
        return plan_scan(AnyFs(counting), lake.table(), {.filter = column("c") == 16, .count_skipped = count_skipped},
                         [](ScanTask&&) {});
    };
    const auto figures = [](const ScanCounts& counts) {
        Ids all;
        for (const auto& figure : {std::optional{counts.manifests}, counts.partitions, counts.files, counts.bytes}) {
            all.push_back(figure ? static_cast<std::int64_t>(*figure) : -1);
        }
        return all;
    };
    const ScanReport report = report_of(false);
    CHECK((report.manifests_total == 2 && report.manifests_read == 1 && report.files_total() == 5));
    CHECK(figures(report.skipped_by_summary) == Ids{1, -1, 2, -1});
    CHECK(figures(report.skipped_by_partition) == Ids{0, 1, 1, 7});
    CHECK(figures(report.skipped_by_statistics) == Ids{0, 0, 1, 7});
    CHECK(figures(report.kept) == Ids{1, 1, 1, 7});
    CHECK((counting.calls(testing::Operation::read) == 2 && counting.calls(testing::Operation::stat) == 0));
    CHECK(figures(report_of(true).skipped_by_summary) == Ids{1, 2, 2, 14});
}

TEST_CASE("tasks come in one order on any number of threads, and a visitor's exception ends the scan" *
          doctest::test_suite("concurrent")) {
    const Lake lake;
    for (int i = 0; i < 40; ++i) {
        lake.writer.append({"data/a" + std::to_string(i), "data/b" + std::to_string(i)});
    }
    const auto in_order = [&](std::size_t threads) {
        Names paths;
        plan_scan(lake.fs, lake.table(), {.read = {.threads = threads}},
                  [&](ScanTask&& task) { paths.push_back(task.file.path); });
        return paths;
    };
    CHECK(in_order(1).size() == 80);
    CHECK(in_order(3) == in_order(1));
    const auto give_up = [](ScanTask&&) { throw Error(ErrorKind::cancelled, "", "enough"); };
    CHECK(error_of([&] { plan_scan(lake.fs, lake.table(), {.read = {.threads = 3}}, give_up); }).kind() ==
          ErrorKind::cancelled);
    lake.clock.advance(days{9});
    CHECK(lake.expire({.read = {.threads = 3}}).removed.size() == 39);
    CHECK(lake.orphan_plan({.read = {.threads = 3}}).file_count() == 0);
}

}  // namespace iceberg_tests
