#include <dredge/testing/counting_fs.hpp>

#include "delta/helpers.hpp"
#include "support/stores.hpp"

#include <random>

namespace dredge::test {
namespace {

using std::chrono::hours;

const std::string hint_file = "_delta_log/_last_checkpoint";

void put_checksum(const DeltaTable& table, std::int64_t version, std::size_t files, std::size_t bytes) {
    table.put(log_file(version, "crc"), Json{{"numFiles", files}, {"tableSizeBytes", bytes}}.dump(1));
}

void put_pending(const DeltaTable& table, std::int64_t version, const std::string& content) {
    table.put("_delta_log/.tmp/" + detail::zero_padded(version, 20) + ".json.0a1b2c3d", content);
}

/// Checkpoints at versions 1 and 2, 40 days old, with a hint that still names the first.
DeltaTable table_with_stale_hint() {
    DeltaTable table;
    table.append();
    table.checkpoint();
    const std::string first_hint = table.content(hint_file);
    table.append();
    table.checkpoint();
    table.put(hint_file, first_hint);
    table.put("_delta_log/._last_checkpoint.crc");
    table.clock.advance(days{40});
    return table;
}

}  // namespace

TEST_CASE("cleanup keeps the last day of commits, whatever the retention, unless it is forced") {
    for (const bool from_the_table : {true, false}) {
        DeltaTable table(from_the_table ? Json{{"delta.logRetentionDuration", "0 seconds"}} : Json::object());
        delta::CleanupOptions options{.retention = from_the_table ? std::nullopt : std::optional<Duration>(hours{0})};
        table.append();
        table.checkpoint();
        table.clock.advance(hours{2});
        table.append(2);
        table.checkpoint();
        table.clock.advance(hours{23});
        CHECK(planned_paths(table.cleanup(options)) == Paths{log_file(0)});
        CHECK(holds_for(table.cleanup(options), "a slow writer"));

        options.force = true;
        CHECK(table.cleanup(options).file_count() == 4);
        CHECK(mentions(table.cleanup(options).notices.at(0), "lose its commit"));
        options.force = false;
        table.clock.advance(hours{1});
        CHECK(table.cleanup(options).file_count() == 4);
    }
}

TEST_CASE("a typed log retention under 24 hours needs force") {
    CHECK(error_of([] { delta::require_safe_retention("t", {.retention = hours{24} - Duration{1}}); }).kind() ==
          ErrorKind::refused);
    CHECK_NOTHROW(delta::require_safe_retention("t", {.retention = hours{24}}));
    CHECK_NOTHROW(delta::require_safe_retention("t", {.retention = hours{0}, .force = true}));
    CHECK_NOTHROW(delta::require_safe_retention("t", {}));
}

TEST_CASE("the file of a commit that took a freed number is kept, and the commit is reported") {
    DeltaTable table;
    table.append(3);
    table.checkpoint();
    REQUIRE(dredge::apply(table.fs, table.cleanup({.retention = hours{0}, .force = true})).ok());
    table.clock.advance(hours{1});
    table.put("late.parquet");
    table.put(log_file(1), DeltaTable::add("late.parquet").dump());
    table.clock.advance(days{8});
    const Plan plan = table.vacuum();
    CHECK(plan.file_count() == 0);
    CHECK(holds_for(plan, "too late"));
    CHECK(mentions(plan.notices.at(0), "Commit 1 was written after checkpoint 3"));
}

TEST_CASE("wherever a cleanup crashes, the hint names no deleted checkpoint") {
    for (std::uint64_t step = 0; step < 8; ++step) {
        const DeltaTable table = table_with_stale_hint();
        const testing::FaultyFs crashing(table.fs);
        crashing.script().inject(step, testing::Fault::crash);
        const bool is_done = dredge::apply(AnyFs(crashing), table.cleanup()).ok();
        CHECK((!table.has(hint_file) || table.has(log_file(1, "checkpoint.parquet"))));
        CHECK(is_done == (step >= 5));
        CHECK(table.live().size() == 2);
    }
}

TEST_CASE("a hint goes only if it is stale, however it is laid out, and an approval without it frees nothing") {
    const DeltaTable table = table_with_stale_hint();
    table.put(hint_file, "{\r\n  \"version\": 2\r\n}\r\n");
    const Plan approved = table.cleanup();
    CHECK(approved.file_count() == 3);
    table.put(hint_file, "{\r\n  \"version\": 1\r\n}\r\n");
    CHECK(table.cleanup().file_count() == 5);
    CHECK(dredge::apply(table.fs, table.cleanup(), {.approved = &approved}).removed.empty());
}

TEST_CASE("a huge hint is not read whole") {
    const DeltaTable table = table_with_stale_hint();
    table.put(hint_file, std::string(std::size_t{80} << 20U, ' '));
    const testing::CountingFs counted(table.fs);
    CHECK(delta::load_snapshot(AnyFs(counted), table.root).files.size() == 2);
    CHECK(counted.bytes_read() < std::uint64_t{65} << 20U);
    CHECK(table.cleanup().prerequisite == hint_file);
}

TEST_CASE("a commit cut at any line is found by a version checksum, and nothing builds on it") {
    for (const std::size_t kept_lines : {1, 2}) {
        for (const bool has_checkpoint : {false, true}) {
            for (const int later_commits : {0, 2}) {
                DeltaTable table;
                table.append();
                if (has_checkpoint) {
                    table.checkpoint();
                }
                const std::vector actions{DeltaTable::add("a.parquet"), DeltaTable::add("b.parquet"),
                                          table.remove("f1.parquet")};
                table.commit(actions);
                put_checksum(table, 2, 2, 8);
                table.append(later_commits);
                CHECK(table.live().size() == 2 + later_commits);

                table.put(log_file(2), actions[0].dump() + '\n' + (kept_lines == 2 ? actions[1].dump() + '\n' : ""));
                // One line leaves as many files, but other ones.
                put_checksum(table, 2, 2, kept_lines == 1 ? 9 : 8);
                for (const Error& error :
                     {error_of([&] { return table.live(); }), error_of([&] { return table.vacuum(); }),
                      error_of([&] { return table.checkpoint(); })}) {
                    CHECK(error.kind() == ErrorKind::corrupt);
                    CHECK(error.path() == table.at(log_file(2, "crc")));
                }
                CHECK(readable_versions(table.fs, table.root) == Numbers{0, 1});
            }
        }
    }
}

TEST_CASE("a checksum that is damaged says nothing, and one that cannot be read stops the job") {
    DeltaTable table;
    table.append();
    table.put(log_file(1, "crc"), R"({"numFiles": 7)");
    CHECK(table.live().size() == 1);
    const AnyFs failing = failing_at(table.fs, table.at(log_file(1, "crc")));
    CHECK(error_of([&] { return table.live_on(failing); }).kind() == ErrorKind::io);
    CHECK(error_of([&] { return delta::plan_vacuum(failing, table.clock, table.root); }).kind() == ErrorKind::io);
}

TEST_CASE("no flipped bit in a commit costs a live file") {
    std::mt19937 random(14);
    for (int trial = 0; trial < 400; ++trial) {
        DeltaTable table;
        table.put("p=1/part-live.parquet");
        table.commit({DeltaTable::add("p=1/part-live.parquet")});
        std::string commit = table.content(log_file(1));
        char& byte = commit[random() % commit.size()];
        byte = static_cast<char>(static_cast<unsigned char>(byte) ^ (1U << (random() % 8)));
        table.put(log_file(1), commit);
        table.clock.advance(days{8});
        CAPTURE(commit);
        try {
            CHECK(table.vacuum().file_count() == 0);
        } catch (const Error& error) {
            CHECK(error.kind() == ErrorKind::corrupt);
        }
    }
}

TEST_CASE("a pending commit keeps its files, and is no version") {
    DeltaTable table;
    table.append();
    table.overwrite();
    for (const char* path : {"pending.parquet", "lost-its-race.parquet"}) {
        table.put(path);
    }
    put_pending(table, 2, DeltaTable::add("lost-its-race.parquet").dump());
    put_pending(table, 3, DeltaTable::add("pending.parquet").dump() + '\n' + table.remove("f2.parquet").dump());
    put_pending(table, 5, "");
    table.clock.advance(days{40});
    const Plan plan = table.vacuum();
    CHECK(planned_paths(plan) == Paths{"f1.parquet", "lost-its-race.parquet"});
    CHECK(holds_for(plan, "_delta_log/.tmp"));
    CHECK(table.live() == Paths{"f2.parquet"});
    CHECK(table.checkpoint() == Paths{log_file(2, "checkpoint.parquet")});

    SUBCASE("one that appears after the plan too") {
        put_pending(table, 4, DeltaTable::add("f1.parquet").dump());
        CHECK(delta::apply_vacuum(table.fs, plan).removed.size() == 1);
        CHECK(table.has("f1.parquet"));
    }
    SUBCASE("a damaged one keeps everything") {
        put_pending(table, 4, R"({"add": {"pa)");
        CHECK(table.vacuum().file_count() == 0);
        CHECK(mentions(table.vacuum().notices.at(0), "00004.json.0a1b2c3d"));
    }
    SUBCASE("an unreadable one stops the job") {
        const AnyFs failing = failing_at(table.fs, table.at("_delta_log/.tmp"));
        CHECK(error_of([&] { return delta::plan_vacuum(failing, table.clock, table.root); }).kind() == ErrorKind::io);
    }
}

TEST_CASE("a restore that lands while its file is being deleted is reported by name") {
    DeltaTable table;
    table.append(2);
    table.overwrite();
    table.clock.advance(days{8});
    const auto restore = [&] { table.commit({DeltaTable::add("f1.parquet"), table.remove("f2.parquet")}); };
    const Receipt receipt = delta::apply_vacuum(racing_the_first_delete(table.fs, restore), table.vacuum());
    CHECK_FALSE(receipt.ok());
    CHECK(receipt.lost == Paths{"f1.parquet"});
}

}  // namespace dredge::test
