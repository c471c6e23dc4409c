#include "lake/test_lake.hpp"

namespace dredge::test {
namespace {

Paths names_of(const lake::Lake& found) {
    Paths names;
    for (const lake::Table& table : found.tables) {
        names.push_back(table.name + ":" + std::string(to_string(table.format)));
    }
    return names;
}

}  // namespace

TEST_CASE("find_tables reports nested tables and folders of two formats, and nothing in a trash") {
    const TestLake lake;
    for (const char* path :
         {"t/p=1/inner/.hoodie/hoodie.properties", "t/p=1/inner/.hoodie/metadata/.hoodie/x", "two/_delta_log/x",
          "two/metadata/v1.metadata.json", "t/_dredge_trash/r/files/_delta_log/x", "notes/metadata/readme"}) {
        write_file(lake.fs, join_path("/lake", path), "");
    }
    const lake::Lake found = lake::find_tables(lake.fs, "/lake/");
    CHECK(names_of(found) == Paths{"ice:iceberg", "t:delta", "t/p=1/inner:hudi", "two:delta", "two:iceberg"});
    CHECK(found.tables[2].nested_in == "/lake/t");
    CHECK(found.tables[3].shared_with == Paths{"iceberg"});
    CHECK(names_of(lake::find_tables(lake.fs, "/lake/t", {.include = {"."}})) == Paths{".:delta"});
}

TEST_CASE("patterns match a name, a folder on the way, or a whole path") {
    const TestLake lake;
    lake.copy_delta_to("/lake/sales/eu/orders");
    const auto with = [&](const lake::FindOptions& options) {
        return names_of(lake::find_tables(lake.fs, "/lake", options));
    };
    for (const char* pattern :
         {"sales", "sales/", "sales/*", "ord*", "/lake/sales/*/orders", "/lake/sales", "./sales"}) {
        CHECK(with({.include = {pattern}}) == Paths{"sales/eu/orders:delta"});
        CHECK(with({.exclude = {pattern}}) == Paths{"ice:iceberg", "t:delta"});
    }
    CHECK(with({.include = {"*"}, .exclude = {"t", "sales"}}) == Paths{"ice:iceberg"});
}

TEST_CASE("a table into whose folder another one writes is shared") {
    const TestLake lake;
    const testing::IcebergTableWriter<AnyFs> guest(lake.fs, lake.clock, "/lake/guest",
                                                   {.properties = {{"write.data.path", "file:/lake/t/guest/"}}});
    const lake::Lake found = lake::find_tables(lake.fs, "/lake", {.exclude = {"guest", "lake"}});
    CHECK(found.tables.at(1).shared_with == Paths{"guest"});
    CHECK(found.tables.at(0).shared_with.empty());
    CHECK(found.unused_excludes == Paths{"lake"});
}

TEST_CASE("a folder that cannot be listed is reported, and the search goes on") {
    const TestLake lake;
    const testing::FaultyFs faulty(lake.fs);
    faulty.script().on_each([](testing::Operation /*operation*/, std::string_view path) {
        return path == "/lake/ice" ? testing::Fault::fail : testing::Fault::none;
    });
    const lake::Lake found = lake::find_tables(AnyFs(faulty), "/lake");
    CHECK(names_of(found) == Paths{"t:delta"});
    CHECK(found.unlisted.at(0).path == "ice");
}

TEST_CASE("two names for one location in a catalog are shared, even if one is excluded") {
    const TestLake lake;
    const lake::CatalogSource source{{"db.a", "db.b", "db.gone"}, [&](const std::string& name) {
                                         return lake::folder_access(lake.fs,
                                                                    name == "db.gone" ? "/nowhere" : "/lake/ice");
                                     }};
    const lake::Lake found = lake::find_tables(lake.fs, "/lake", source, {.exclude = {"db.b"}});
    CHECK(names_of(found) == Paths{"db.gone:iceberg", "db.a:iceberg", "t:delta"});
    const auto plans = lake::plan_sweep(lake.clock, found.tables);
    CHECK(plans[0].error->kind() == ErrorKind::not_found);
    CHECK(mentions(plans[1].skip_reason, "db.b"));
    CHECK(names_of(lake::find_tables(source)).size() == 3);
}

}  // namespace dredge::test
