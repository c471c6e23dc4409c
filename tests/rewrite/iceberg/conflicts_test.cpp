#include <dredge/testing/counting_fs.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include "rewrite/iceberg/helpers.hpp"

namespace iceberg_rewrite_tests {
namespace {

IcebergRows two_small_files(int version = 2) {
    IcebergRows table(version);
    table.append({1, 2});
    table.append({3, 4});
    return table;
}

}  // namespace

TEST_CASE("a compaction that landed keeps its files, whatever the catalog answered") {
    for (const CommitFault fault : {CommitFault::lost_reply, CommitFault::conflict_after}) {
        const IcebergRows table = two_small_files();
        CHECK(compact(racing(table, [&] { return fault; })).files_out == 1);
        CHECK((table.ids() == Ids{1, 2, 3, 4} && table.metadata().snapshots.size() == 3));
    }
}

TEST_CASE("a compaction of unknown outcome deletes nothing") {
    const IcebergRows table = two_small_files();
    const TableHandle handle = racing(table, [] { return CommitFault::lost_request; });
    CHECK(error_of([&] { return compact(handle); }).kind() == ErrorKind::unknown_outcome);
    CHECK(table.stored_data().size() == 3);
    CHECK(std::ranges::count_if(table.memory.paths(), [](const auto& path) { return mentions(path, "snap-"); }) == 3);
}

TEST_CASE("a stop in either of the options ends a compaction before it writes") {
    const IcebergRows table = two_small_files();
    std::stop_source stopper;
    stopper.request_stop();
    CommitOptions commit;
    rewrite::RunOptions run;
    SUBCASE("those of the commit") { commit.stop = stopper.get_token(); }
    SUBCASE("those of the run") { run.write.stop = stopper.get_token(); }

    const testing::CountingFs counting(table.memory);
    const AnyFs fs(counting);
    const testing::MockCatalog catalog(fs, [](int /*number*/) { return CommitFault::none; });
    const TableHandle handle = load_table(fs, catalog, table.root);
    CHECK(error_of([&] { return compact(handle, {}, commit, run); }).kind() == ErrorKind::cancelled);
    CHECK((counting.calls(testing::Operation::write) == 0 && table.head() == 2));
}

TEST_CASE("memory that runs out after a commit has landed deletes nothing") {
    const IcebergRows table = two_small_files();
    const testing::FaultScript script;
    script.on_each([&, has_thrown = std::make_shared<bool>()](testing::Operation operation, std::string_view /*path*/) {
        if (operation == testing::Operation::list && table.head() != 2 && !std::exchange(*has_thrown, true)) {
            throw std::bad_alloc();
        }
        return testing::Fault::none;
    });
    const CompactionReport report =
        compact(table.open(AnyFs(testing::FaultyFs(table.memory, script))), {}, {}, {.write = {.threads = 1}});
    CHECK(report.errors.at(0).kind() == ErrorKind::unknown_outcome);
    CHECK((table.ids() == Ids{1, 2, 3, 4} && table.files().size() == 1));
}

TEST_CASE("a commit that takes the name of a deleted version hides no later commit") {
    IcebergRows table = two_small_files();
    const testing::FaultScript script;
    script.on_each([&](testing::Operation operation, std::string_view path) {
        if (operation == testing::Operation::commit && path.ends_with("v5.metadata.json")) {
            std::ranges::for_each(Ids{5, 6, 7}, [&](std::int64_t id) { table.append({id}); });
            const std::array<std::string_view, 2> old{"v4.metadata.json", "v5.metadata.json"};
            static_cast<void>(table.memory.remove(table.root + "/metadata", old));
        }
        return testing::Fault::none;
    });
    const TableHandle handle = table.open(AnyFs(testing::FaultyFs(table.memory, script)));
    CHECK(error_of([&] { return compact(handle); }).kind() == ErrorKind::unknown_outcome);
    CHECK((table.ids() == ids_from(1, 7) && !table.writer.table().is_guess()));
}

TEST_CASE("an append does not conflict, and the retry builds on it") {
    IcebergRows table = two_small_files(3);
    const CompactionReport report = compacted_against(table, [&] { table.append({5}); });
    CHECK((report.conflicts.empty() && table.ids() == Ids{1, 2, 3, 4, 5} && table.files().size() == 2));
    CHECK(summary_of(table).at("total-data-files") == "2");
    CHECK(table.rows().at(5).lineage->first == 4);
}

TEST_CASE("nor does the first append after an upgrade, which would give the rows their ids") {
    IcebergRows table = two_small_files();
    table.upgrade();
    const CompactionReport report = compacted_against(table, [&] { table.append({5}, "b"); });
    CHECK((report.conflicts.empty() && report.files_in == 2 && table.ids() == Ids{1, 2, 3, 4, 5}));
}

TEST_CASE("an equality delete does not conflict, and applies to the outputs") {
    IcebergRows table = two_small_files();
    const CompactionReport report = compacted_against(table, [&] {
        table.delete_keys({2});
        table.append({5});
    });
    CHECK((report.conflicts.empty() && report.files_in == 2 && table.ids() == Ids{1, 3, 4, 5}));
}

TEST_CASE("a new position delete or vector drops the group, and its outputs") {
    for (const int version : {2, 3}) {
        IcebergRows table = two_small_files(version);
        const CompactionReport report = compacted_against(table, [&] { table.delete_rows({2, 3}); });
        CHECK((report.conflicts.size() == 1 && table.ids() == Ids{1, 4} && table.stored_data().size() == 3));
    }
}

TEST_CASE("a position delete of other files does not conflict") {
    IcebergRows table = two_small_files();
    const CompactionReport report = compacted_against(table, [&] {
        table.append({5, 6});
        table.delete_rows({5});
    });
    CHECK((report.conflicts.empty() && report.files_in == 2 && table.ids() == Ids{1, 2, 3, 4, 6}));
}

TEST_CASE("a rollback or another compactor drops the group") {
    IcebergRows table = two_small_files();
    SUBCASE("a rollback, which would bring deleted rows back") {
        table.delete_keys({1});
        CHECK(compacted_against(table, [&] { table.roll_back(2); }).conflicts.size() == 1);
    }
    SUBCASE("a compactor") {
        CHECK(compacted_against(table, [&] { compacted(table); }).conflicts.size() == 1);
    }
    CHECK(table.ids() == Ids{1, 2, 3, 4});
}

}  // namespace iceberg_rewrite_tests
