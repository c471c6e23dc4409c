#include "lake/test_lake.hpp"

namespace dredge::test {
namespace {

/// Every file of `before` is there as it was, apart from the hints, and the trash is gone.
void check_restored(const Contents& before, const Contents& after) {
    for (const auto& [path, file] : before) {
        CAPTURE(path);
        const bool is_hint = path.ends_with("_last_checkpoint") || path.ends_with("version-hint.text");
        CHECK((is_hint || (after.contains(path) && after.at(path) == file)));
    }
    CHECK(std::ranges::none_of(after, [](const auto& file) { return mentions(file.first, "_dredge_trash"); }));
}

void undo_if_present(const AnyFs& fs, const std::string& run) {
    if (!lake::list_trash(fs, both_tables).empty()) {
        for (const lake::UndoReceipt& receipt : lake::undo(fs, both_tables, run)) {
            CHECK((receipt.failed.empty() && receipt.held.empty()));
        }
    }
}

}  // namespace

TEST_CASE("undo brings back Delta versions, and names the Iceberg metadata of the expired snapshots") {
    const TestLake lake;
    const Contents before = lake.contents();
    const std::string metadata_file = lake.iceberg.table().metadata_file();
    const std::uint64_t moved = total_bytes(lake.sweep({.trash_run = "r1"}));
    CHECK(readable_versions(lake.fs, "/lake/t") == std::vector<std::int64_t>{2, 3});

    const auto runs = lake::list_trash(lake.fs, both_tables);
    CHECK(runs.at(0).bytes + runs.at(1).bytes == moved);
    lake.clock.advance(days{1});
    CHECK(total_bytes(lake.sweep()) == 0);

    const auto receipts = lake::undo(lake.fs, both_tables, "r1");
    CHECK(receipts.at(0).metadata_file == metadata_file);
    CHECK(readable_versions(lake.fs, "/lake/t") == std::vector<std::int64_t>{0, 1, 2, 3});
    check_restored(before, lake.contents());
    CHECK(error_of([&] { return lake::undo(lake.fs, both_tables, "r1"); }).kind() == ErrorKind::not_found);
    CHECK(error_of([&] { return lake::undo(lake.fs, both_tables, "../r1"); }).kind() == ErrorKind::invalid_argument);
}

TEST_CASE("undo never overwrites") {
    const TestLake lake;
    REQUIRE(total_bytes(lake.sweep({.trash_run = "r1"})) != 0);
    lake.delta.put("orphan.parquet", "newer");
    lake.delta.put("f1.parquet");  // The same bytes, as after a move that was cut short.
    const lake::UndoReceipt receipt = lake::undo(lake.fs, both_tables, "r1").at(1);
    CHECK(receipt.held.at(0).files == 1);
    CHECK(lake.delta.content("orphan.parquet") == "newer");
    CHECK(lake::list_trash(lake.fs, both_tables).at(0).files == 1);
}

TEST_CASE("a link to the trashed file does not pass for the file") {
    const ScratchFolder table;
    write_file(PosixFs{}, table / "_dredge_trash/r1/files/a", "only copy");
    std::filesystem::create_symlink("_dredge_trash/r1/files/a", table / "a");
    CHECK(lake::undo(AnyFs(PosixFs{}), Paths{table.path()}, "r1").at(0).held.size() == 1);
    CHECK(read_file(PosixFs{}, table / "a") == "only copy");
}

TEST_CASE("an old log is not put into a table that has since been made anew") {
    const TestLake lake;
    REQUIRE(total_bytes(lake.sweep({.trash_run = "r1"})) != 0);
    lake.delta.put(DeltaTable::log_path(0), "another table's");
    CHECK(mentions(lake::undo(lake.fs, both_tables, "r1").at(1).held.at(0).reason, "earlier table"));
    CHECK_FALSE(lake.delta.has(DeltaTable::log_path(1)));
}

TEST_CASE("a damaged journal does not keep files in the trash") {
    const TestLake lake;
    lake.delta.put("_dredge_trash/r1/files/a.parquet");
    lake.delta.put("_dredge_trash/r1/journal-1.json", "{");
    CHECK(lake::undo(lake.fs, both_tables, "r1").at(0).restored.size() == 1);
}

TEST_CASE("commits whose times a move has reset are held back, unless they carry their own") {
    for (const bool stamped : {false, true}) {
        const TestLake lake;
        REQUIRE(total_bytes(lake.sweep({.trash_run = "r1"})) != 0);
        for (const int version : {0, 1}) {
            const std::string path = "_dredge_trash/r1/files/" + DeltaTable::log_path(version);
            lake.delta.put(path,
                           (stamped ? "{\"commitInfo\":{\"inCommitTimestamp\":1}}\n" : "") + lake.delta.content(path));
        }
        const lake::UndoReceipt receipt = lake::undo(lake.fs, both_tables, "r1").at(1);
        CHECK(lake.delta.has("f1.parquet"));
        CHECK(lake.delta.has(DeltaTable::log_path(0)) == stamped);
        if (!stamped) {
            CHECK(mentions(receipt.held.at(0).reason, "option `reset_commit_times`"));
            CHECK(lake::undo(lake.fs, both_tables, "r1", {.reset_commit_times = true}).at(0).restored.size() == 2);
        }
    }
}

TEST_CASE("emptying the trash frees the runs that are old enough") {
    const TestLake lake;
    const std::uint64_t moved = total_bytes(lake.sweep({.trash_run = "r1"}));
    lake.clock.advance(days{3});
    const Plan early = lake::plan_empty_trash(lake.fs, lake.clock, "/lake", both_tables, {.older_than = days{7}});
    CHECK(early.file_count() == 0);
    CHECK(early.held.at(0).bytes == moved);
    CHECK(lake::empty_trash(lake.fs, lake.clock, "/lake", both_tables, {.older_than = days{2}}).bytes() > moved);
    check_restored({}, lake.contents());
}

TEST_CASE("version 1 of the journal reads, and a newer one is refused") {
    const TestLake lake;
    lake.delta.put("_dredge_trash/r1/files/a.parquet");
    lake.delta.put("_dredge_trash/r1/journal-1.json",
                   R"({"format":"dredge-trash-journal","format_version":1,"time_ms":5,"files":[]})");
    CHECK(lake::list_trash(lake.fs, both_tables).at(0).time == Time{Duration{5}});
    lake.delta.put("_dredge_trash/r1/journal-1.json", R"({"format":"dredge-trash-journal","format_version":2})");
    CHECK(error_of([&] { return lake::undo(lake.fs, both_tables, "r1"); }).kind() == ErrorKind::unsupported);
    CHECK(error_of([&] { return lake::empty_trash(lake.fs, lake.clock, "/lake", both_tables); }).kind() ==
          ErrorKind::unsupported);
}

TEST_CASE("a crash at any change on the way into the trash, or back, loses nothing") {
    const TestLake lake;
    const Contents before = lake.contents();
    for (const bool crash_in_undo : {false, true}) {
        for (int step = 0;; ++step) {
            CAPTURE(step);
            const MemoryFs memory = lake.delta.memory.clone();
            const testing::FaultyFs faulty{AnyFs(memory)};
            std::atomic<int> changes{0};
            faulty.script().on_each([&](testing::Operation operation, std::string_view /*path*/) {
                return operation >= testing::Operation::commit && changes++ == step ? testing::Fault::crash_after
                                                                                    : testing::Fault::none;
            });
            static_cast<void>(
                lake.sweep_on(crash_in_undo ? AnyFs(memory) : AnyFs(faulty), {.trash_run = "r1", .threads = 1}));
            if (crash_in_undo) {
                static_cast<void>(lake::undo(AnyFs(faulty), both_tables, "r1"));
            }
            undo_if_present(AnyFs(memory), "r1");
            check_restored(before, TestLake::contents_of(memory));
            if (!faulty.script().crashed()) {
                CHECK(step > 8);
                break;
            }
        }
    }
}

}  // namespace dredge::test
