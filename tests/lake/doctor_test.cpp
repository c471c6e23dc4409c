#include <dredge/lake/detail/doctor/advice.hpp>

#include "lake/test_lake.hpp"

namespace dredge::test {
namespace {

lake::Health health_of(const TestLake& lake, const std::string& name) {
    return lake::examine(lake.clock, lake::find_tables(lake.fs, "/lake", {.include = {name}}).tables).at(0);
}

}  // namespace

TEST_CASE("doctor says where a table's bytes are, and which command helps") {
    const TestLake lake;
    const lake::Health delta = health_of(lake, "t");
    CHECK(std::vector{delta.live_bytes, delta.history_bytes, delta.orphan_bytes, delta.sizes.small_files(),
                      delta.log_files} == std::vector<std::uint64_t>{8, 4, 4, 2, 6});
    CHECK(delta.readable_since() == Time{days{20'000}});
    CHECK(delta.advice.at(0).command == "dredge delta vacuum /lake/t --apply");

    const lake::Health iceberg = health_of(lake, "ice");
    CHECK(std::vector{iceberg.live_bytes, iceberg.history_bytes, iceberg.orphan_bytes} ==
          std::vector<std::uint64_t>{100, 100, 6});
    CHECK(iceberg.history.size() == 2);
    CHECK(iceberg.advice.at(1).command == "dredge iceberg orphans /lake/ice --apply");
}

TEST_CASE("doctor tells how far back time travel really works") {
    const TestLake lake;
    lake.delta.erase("f1.parquet");
    CHECK(health_of(lake, "t").readable_since() == Time{days{20'000}} + std::chrono::minutes{2});

    const std::string_view old_file = "data/old.parquet";
    REQUIRE(lake.fs.remove("/lake/ice", {&old_file, 1}).size() == 1);
    const lake::Health iceberg = health_of(lake, "ice");
    CHECK((!iceberg.history.at(0).readable && iceberg.history.at(1).readable));

    lake.delta.erase("f3.parquet");
    CHECK(health_of(lake, "t").missing_files == 1);
    CHECK_FALSE(health_of(lake, "t").readable_since());
}

TEST_CASE("doctor reports every Hudi table of the corpus") {
    const ScratchFolder scratch;
    if (!unpack_corpus("hudi", scratch)) {
        return;
    }
    const auto report =
        lake::examine(ManualClock(SystemClock::now()), lake::find_tables(AnyFs(PosixFs{}), scratch.path()).tables);
    CHECK(report.size() == 14);
    for (const lake::Health& table : report) {
        CAPTURE(table.name);
        CHECK_FALSE(table.plan.error);
        CHECK(table.plan.bytes() == 0);
        CHECK((table.live_bytes == 0) == table.name.ends_with("empty"));
        CHECK((table.history_bytes != 0) ==
              (table.name.ends_with("v9_compacted") || table.name.ends_with("v8_nonpartitioned")));
    }
}

TEST_CASE("names stay text in commands and in the page") {
    using lake::detail::shell_word;
    CHECK(shell_word("a b'$(x)") == R"('a b'\''$(x)')");
    CHECK(shell_word("a\n\xff'") == R"($'a\012\377\047')");

    const TestLake lake;
    lake.copy_delta_to("/lake/<img src=x onerror=\"go()\">");
    const std::string page =
        lake::html_report(lake::examine(lake.clock, lake.tables()), "</title><b>", lake.clock.now());
    CHECK_FALSE(mentions(page, "<img"));
    CHECK_FALSE(mentions(page, "</title><b>"));
    CHECK(mentions(page, "&#60;img src=x onerror=&#34;go()&#34;&#62;"));
}

}  // namespace dredge::test
