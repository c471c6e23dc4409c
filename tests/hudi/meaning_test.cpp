#include "hudi/fixture.hpp"

namespace dredge::test {
namespace {

/// The value of "at" in a table that declares it as `declared`, from a base that stores `number` as `stored`.
std::string read_time(const std::string& declared, const std::shared_ptr<arrow::DataType>& stored,
                      const std::string& number) {
    HudiFixture hudi;
    const std::string type = R"({"type":"long","logicalType":")" + declared + R"("})";
    hudi.table.schema = hudi_schema(hudi_row_fields() + "," + hudi_field("at", type) + "," +
                                    hudi_field("all", R"({"type":"array","items":)" + type + "}"));
    const auto rows = table_of({arrow::field("at", stored), arrow::field("all", arrow::list(stored))},
                               "[[" + number + ", [" + number + "]]]");
    hudi.table.base_bytes(1, parquet_bytes(rows)).commit(1);
    const std::string flat = hudi.rows({.columns = {"at"}}).at(0);
    CHECK(hudi.rows({.columns = {"all"}}).at(0) == "[" + flat + "]");
    return flat;
}

TEST_CASE("the table's schema decides what a timestamp with a wrong or missing label means") {
    const auto micros = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    const auto millis = arrow::timestamp(arrow::TimeUnit::MILLI, "UTC");
    for (const std::string number : {"1720631224000", "1720631224939"}) {
        const std::string right = read_time("timestamp-millis", millis, number);
        CHECK(mentions(right, "2024-07-10"));
        CHECK(read_time("timestamp-millis", micros, number) == right);
        CHECK(read_time("timestamp-millis", arrow::int64(), number) == right);
        CHECK(mentions(read_time("local-timestamp-millis", arrow::int64(), number), "2024-07-10"));
        CHECK(mentions(read_time("local-timestamp-micros", arrow::int64(), number + "000"), "2024-07-10"));
        // Hudi never wrote this label wrongly, so it is converted.
        CHECK(mentions(read_time("timestamp-micros", millis, number), "2024-07-10"));
    }
}

TEST_CASE("a log's timestamps are relabelled too") {
    HudiFixture hudi;
    const auto fields = [](const std::string& unit) {
        return hudi_field("ts", R"({"type":"long","logicalType":"timestamp-)" + unit + R"("})");
    };
    hudi.table.schema = hudi_schema(fields("millis"));
    const std::string datum = testing::AvroDatum().add_long(1).add_long(1'720'631'224'000).bytes;
    hudi.table.log(1, avro_block(1, fields("micros"), {{"a", datum}})).commit(1);
    CHECK(mentions(hudi.rows({.columns = {"ts"}}).at(0), "2024-07-10"));
}

TEST_CASE("a key whose last record is the image before an update is deleted") {
    HudiFixture hudi;
    const auto record = [](const std::string& id, const std::string& operation) {
        testing::AvroDatum datum;
        datum.add_long(1).add_bytes(operation).add_long(1).add_bytes(id).add_long(1).add_long(2);
        return std::pair(id, datum.add_long(1).add_bytes(operation).add_long(0).bytes);
    };
    const std::string fields = hudi_field("_hoodie_operation", R"("string")") + "," + hudi_row_fields();
    hudi.table.base(1, {{"a", 1, "base"}, {"b", 1, "base"}}).commit(1);
    hudi.table.log(2, avro_block(2, fields, {record("a", "-U"), record("b", "-U"), record("b", "U")})).commit(2);
    CHECK(hudi.names() == "b=U");
}

TEST_CASE("a service that began before a column was added does not take it away") {
    HudiFixture hudi(6);
    const nlohmann::json service{{"operationType", "COMPACT"}, {"extraMetadata", {{"schema", hudi.table.schema}}}};
    hudi.table.schema = hudi_schema(hudi_row_fields() + "," + hudi_field("added", R"("int")"));
    hudi.table.base(1, {{"a", 1}}).commit(1).instant(hudi_time(2) + ".commit", service.dump());
    CHECK(hudi.rows({.columns = {"added"}}) == Lines{"[null]"});
}

TEST_CASE("a float in an Avro block widens through its digits from version 9") {
    for (const int version : {8, 9}) {
        HudiFixture hudi(version);
        const std::string datum = testing::AvroDatum().add_long(1).add_float(1.1F).bytes;
        hudi.table.log(1, avro_block(1, hudi_field("price", R"("float")"), {{"a", datum}})).commit(1);
        CHECK((hudi.rows({.columns = {"price"}}).at(0) == "[1.1]") == (version == 9));
    }
}

TEST_CASE("a timeline over files that Hudi did not write is refused, and never read as empty") {
    HudiFixture hudi(6);
    write_file(hudi.fs, "t/part-0.parquet", parquet_bytes(hudi_columns(1, {{"a", 1}})));
    hudi.table.instant(hudi_time(1) + ".replacecommit",
                       R"({"partitionToWriteStats":{"":[{"path":"part-0.parquet_)" + hudi_time(1) + R"(_hudiext"}]}})");
    CHECK(hudi.failure().kind() == ErrorKind::unsupported);
    CHECK(mentions(hudi.failure(), "part-0.parquet"));
    CHECK(hudi.open().notices.size() == 1);
    const Inventory inventory = hudi::survey(hudi.fs, "t");
    CHECK((inventory.error && inventory.orphan_bytes == 0));
}

TEST_CASE("Hudi 0.x lets late deletes and updates win in version 6, and orders logs under the overwrite payload") {
    const auto as_zero = [](HudiFixture& hudi) {
        return hudi.rows({.columns = {"name"}, .read_by = hudi::Release::zero});
    };
    HudiFixture events(6);
    events.table.base(1, {{"a", 10, "a base"}, {"b", 10, "b base"}, {"c", 10, "c base"}}).commit(1);
    events.table.log(2, delete_block(2, {{"a", ordering_value(3, 5)}, {"b", ordering_value(3, 30)}})).commit(2);
    events.table.log(3, avro_block(3, {{"b", 20, "b late"}, {"c", 5, "c late"}})).commit(3);
    CHECK(events.names() == "a=a base c=c base");
    CHECK(as_zero(events) == Lines{R"(["b late"])", R"(["c base"])"});

    HudiFixture commits(
        6, "hoodie.compaction.payload.class=org.apache.hudi.common.model.OverwriteWithLatestAvroPayload\n");
    commits.table.base(1, {{"a", 10, "base"}}).commit(1).log(2, avro_block(2, {{"a", 8, "first"}})).commit(2);
    commits.table.log(3, avro_block(3, {{"a", 7, "second"}})).commit(3);
    CHECK(commits.names() == "a=second");
    CHECK(as_zero(commits) == Lines{R"(["first"])"});

    CHECK(hudi::parse_release(" 0.15.0") == hudi::Release::zero);
    CHECK(hudi::parse_release("1.X") == hudi::Release::one);
    CHECK(error_of([] { (void)hudi::parse_release("15"); }).kind() == ErrorKind::invalid_argument);
}

}  // namespace
}  // namespace dredge::test
