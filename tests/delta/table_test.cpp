#include <dredge/testing/counting_fs.hpp>

#include "delta/test_table.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace dredge::test {

TEST_CASE("jobs on one Table share its reading, and give what they give by path") {
    DeltaTable table;
    table.append(2);
    table.overwrite();
    table.checkpoint();
    table.append();
    table.put("orphan.parquet");
    table.clock.advance(days{40});
    const Time now = table.clock.now();
    const testing::CountingFs counted(table.fs);
    const delta::Table opened = delta::open_table(counted, table.root);
    CHECK(counted.calls(testing::Operation::read) == 0);

    const Plan vacuum = delta::plan_vacuum(opened, now);
    const std::uint64_t first_reads = counted.calls(testing::Operation::read);
    CHECK(vacuum.stages == table.vacuum().stages);
    CHECK(delta::plan_vacuum(opened, now, {.retention = days{100}}).versions_lost.empty());
    CHECK(delta::plan_vacuum(opened, now).versions_lost == vacuum.versions_lost);
    CHECK(delta::plan_checkpoint(opened, now).needed);
    CHECK(counted.calls(testing::Operation::read) == first_reads);

    CHECK(delta::plan_cleanup(opened, now).stages == table.cleanup().stages);
    table.append();
    CHECK(delta::load_snapshot(opened).version == 4);
    CHECK(delta::check_versions(opened).versions.size() == 5);
    CHECK(opened.fingerprint() != delta::open_table(table.fs, table.root).fingerprint());

    const Inventory inventory = delta::survey(opened);
    CHECK(inventory.live_files == 2);
    CHECK(inventory.history_bytes == 8);
    CHECK_FALSE(inventory.error);
}

TEST_CASE("a Table that was opened long ago never frees the sidecar of a later checkpoint") {
    DeltaTable table({{"delta.checkpointPolicy", "v2"}}, {"v2Checkpoint"});
    table.append();
    table.checkpoint();
    table.append();
    const delta::Table opened = delta::open_table(table.fs, table.root);
    const std::string sidecar = table.checkpoint().front();
    table.clock.advance(days{40});
    CHECK(std::ranges::count(planned_paths(delta::plan_cleanup(opened, table.clock.now())), sidecar) == 0);
}

TEST_CASE("the cleanup after a checkpoint is previewed without writing one") {
    for (const bool is_v2 : {false, true}) {
        CAPTURE(is_v2);
        DeltaTable table(
            {{"delta.logRetentionDuration", "0 seconds"}, {"delta.checkpointPolicy", is_v2 ? "v2" : "classic"}},
            {"v2Checkpoint"});
        table.append();
        table.checkpoint();
        table.append(2);
        table.clock.advance(days{2});
        const testing::CountingFs counted(table.fs);
        const Plan preview =
            delta::preview_cleanup_after_checkpoint(delta::open_table(counted, table.root), table.clock.now());
        CHECK(counted.calls(testing::Operation::create) == 0);
        CHECK(error_of([&] { return dredge::apply(table.fs, preview); }).kind() == ErrorKind::refused);

        table.checkpoint();
        CHECK(preview.versions_lost == std::vector<std::int64_t>{0, 1, 2});
        CHECK(preview.stages == table.cleanup().stages);
    }
}

TEST_CASE("a feature is allowed for each capability, and denied by default") {
    using enum delta::Capability;
    static_assert(delta::allows("collations", delete_files) && !delta::allows("collations", rewrite));
    static_assert(delta::allows("typeWidening-preview", checkpoint));
    static_assert(delta::allows("catalogManaged", read) && !delta::allows("catalogManaged", delete_files));
    static_assert(!delta::allows("fromTheFuture", read));

    const delta::Protocol unknown{3, 7, {}, {"fromTheFuture"}};
    delta::require_capability("t", unknown, read);
    CHECK(mentions(error_of([&] { delta::require_capability("t", unknown, checkpoint); }), "fromTheFuture"));

    const delta::Protocol legacy{1, 4};
    delta::require_capability("t", legacy, delete_files);
    delta::require_capability("t", legacy, rewrite);
    const delta::Protocol collated{1, 7, {}, {"collations"}};
    CHECK(error_of([&] { delta::require_capability("t", collated, rewrite); }).kind() == ErrorKind::unsupported);
}

}  // namespace dredge::test
