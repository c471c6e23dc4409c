#include <dredge/hudi/detail/read_config.hpp>

#include "hudi/fixture.hpp"

namespace dredge::test {
namespace {

hudi::Config config_of(const std::string& text) { return hudi::detail::parse_config(text, "hoodie.properties"); }

TEST_CASE("properties read the same with CRLF, a BOM, comments and Java escapes") {
    const auto plain = config_of(
        "hoodie.table.version=8\nhoodie.table.name=é😀\nhoodie.table.recordkey.fields=a,b\nk y={a:1}\tb\\\\\n");
    CHECK(plain.name == "é😀");
    CHECK(plain.key_fields == Lines{"a", "b"});
    CHECK(plain.property({"k"}) == "y={a:1}\tb\\");
    CHECK(plain ==
          config_of("\xEF\xBB\xBFhoodie.table.version : 8\r\n# hoodie.table.version=5\\\r\n  ! more\r\n\r\n"
                    "hoodie.table.name \\u00e9\\uD83D\\uDE00\r  hoodie\\.table.recordkey.fields=a,\\\r\n    b\r\n"
                    "k=y\\={a\\:1}\\tb\\\\"));
    CHECK(error_of([] { config_of("hoodie.table.version=8\na=\\u12"); }).kind() == ErrorKind::corrupt);
}

TEST_CASE("the merge mode comes from the mode, the payload class or the strategy id") {
    const auto mode = [](int version, const std::string& lines) {
        return config_of("hoodie.table.version=" + std::to_string(version) + "\n" + lines).merge_mode;
    };
    const std::string payload = "hoodie.compaction.payload.class=org.apache.hudi.common.model.";
    const std::string overwrite = payload + "OverwriteWithLatestAvroPayload\n";
    const std::string id = "hoodie.record.merge.strategy.id=";
    const std::string event_id = id + std::string(event_time_strategy_id) + "\n";
    CHECK(mode(6, overwrite + event_id) == MergeMode::commit_time);
    CHECK(mode(8, overwrite + event_id) == MergeMode::event_time);
    CHECK(mode(8, event_id + "hoodie.record.merge.mode=COMMIT_TIME_ORDERING") == MergeMode::commit_time);
    CHECK(mode(8, payload + "EventTimeAvroPayload\n" + id + std::string(payload_strategy_id)) == MergeMode::event_time);
    CHECK(mode(6, "hoodie.table.precombine.field=ts") == MergeMode::event_time);
    CHECK(mode(6, "") == MergeMode::commit_time);
    CHECK(mode(6, payload + "PartialUpdateAvroPayload\n" + event_id) == MergeMode::custom);
    CHECK(mode(6, overwrite + id + "unheard-of") == MergeMode::custom);
    CHECK(mode(9, "hoodie.record.merge.mode=NEW_MODE") == MergeMode::custom);
    CHECK(mode(9, event_id + "hoodie.table.partial.update.mode=IGNORE_DEFAULTS") == MergeMode::custom);
}

TEST_CASE("other versions are refused") {
    for (const std::string version : {"5", "7", "10", "x"}) {
        const Error error = error_of([&] { config_of("hoodie.table.version=" + version); });
        CHECK(error.kind() == ErrorKind::unsupported);
        CHECK(mentions(error, "'" + version + "'"));
    }
}

TEST_CASE("a table from before there were versions is unsupported, and only damaged properties are corrupt") {
    CHECK(error_of([] { config_of("hoodie.table.name=t\nhoodie.table.type=COPY_ON_WRITE"); }).kind() ==
          ErrorKind::unsupported);
    CHECK(error_of([] { config_of("hoodie.table.name=t\nhoodie.table.checksum=1"); }).kind() == ErrorKind::corrupt);
    CHECK(error_of([] { config_of(""); }).kind() == ErrorKind::corrupt);
}

TEST_CASE("the backup is read while the properties are being replaced") {
    const HudiFixture hudi;
    const std::string path = "t/.hoodie/hoodie.properties";
    write_file(hudi.fs, path + ".backup", read_file(hudi.fs, path));
    write_file(hudi.fs, path, "hoodie.table.version=8\nhoodie.table.name=ha");
    CHECK(hudi.open().config.name == "trips");
    write_file(hudi.fs, path, "hoodie.table.version=8\nhoodie.table.name=whole\nhoodie.table.checksum=1");
    CHECK(hudi.open().config.name == "whole");
    hudi.remove(path);
    CHECK(hudi.open().config.name == "trips");
    hudi.remove(path + ".backup");
    CHECK(error_of([&] { (void)hudi.open(); }).kind() == ErrorKind::not_found);
}

TEST_CASE("unsupported features are refused by name, and can still be inspected") {
    const std::map<std::string, std::string> features{
        {"hoodie.table.base.file.format=ORC", "ORC"},
        {"hoodie.bootstrap.base.path=/old", "bootstrap"},
        {"hoodie.datasource.write.drop.partition.columns=true", "drop.partition.columns"},
        {"hoodie.table.format=iceberg", "iceberg"},
        {"hoodie.table.partial.update.mode=FILL_UNAVAILABLE", "FILL_UNAVAILABLE"},
        {"hoodie.record.merge.mode=CUSTOM\nhoodie.compaction.payload.class=com.example.Mine", "com.example.Mine"}};
    for (const auto& [lines, name] : features) {
        HudiFixture hudi(8, lines);
        hudi.table.base(1, {{"a", 1}}).commit(1);
        CHECK(hudi.open().file_groups.size() == 1);
        CHECK(hudi.failure().kind() == ErrorKind::unsupported);
        CHECK(mentions(hudi.failure(), name));
    }
    HudiFixture hudi;
    write_file(hudi.fs, "t/.hoodie/.schema/1.schemacommit", "");
    CHECK(mentions(hudi.failure(), "schema-on-read"));
}

}  // namespace
}  // namespace dredge::test
