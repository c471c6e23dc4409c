#include "tier/fixtures.hpp"

namespace dredge::tier::test {

TEST_CASE_FIXTURE(Rig, "recalled data is purged at its expiry or when forced, and changed data never") {
    fill(3);
    volume.recall();
    volume.write("f02", 0, "changed");
    files["f02"].replace(0, 7, "changed");
    clock.advance(std::chrono::days{1} - Duration{1});
    volume.recall_files({"f01"});
    CHECK(compact().purged_bytes == 0);
    clock.advance(Duration{1});
    CHECK(volume.plan_compaction().figures.purged_bytes == block);
    CHECK(compact().purged_bytes == block);
    CHECK(compact({.force_recall_expiry = true}).purged_bytes == block);
    CHECK(volume.status().segment_bytes == block);
    check_files();
}

TEST_CASE_FIXTURE(Rig, "recalled data stays while its object is missing") {
    fill(2);
    volume.recall();
    destroy(first_object());
    CHECK(volume.compact({.force_recall_expiry = true}).notices.size() == 1);
    CHECK(error_of([&] { volume.offload({}); }).kind() == ErrorKind::corrupt);
    CHECK(volume.verify(true).ok());
    CHECK(volume.offload({}).bytes == 2 * block);
    check_files();
}

TEST_CASE_FIXTURE(Rig, "nothing happens below the threshold; at it, dead objects go and no more") {
    fill(20);
    erase({0, 1, 2, 3, 4});
    const auto before = objects();
    CHECK(volume.plan_compaction().held.at(0).bytes == 5 * block);
    CHECK(compact().freed_bytes == 0);
    CHECK((objects() == before));

    erase({8});  // 6 of 20, and then 2 of 16.
    const CompactionFigures figures = compact();
    CHECK(figures.objects_deleted == 1);
    CHECK(figures.objects_rewritten == 0);
    set_threshold(0);
    CHECK(compact().objects_rewritten == 2);
    CHECK(volume.status().tier_bytes == 14 * block);
    check_files();
}

TEST_CASE_FIXTURE(Rig, "coalescing needs a remaining share that exceeds the threshold") {
    fill(4);
    erase({0});
    set_threshold(25);
    CHECK(compact().objects_rewritten == 0);
    set_threshold(24);
    CHECK(compact().objects_rewritten == 1);
}

TEST_CASE_FIXTURE(Rig, "truncating, overwriting and deleting a snapshot make data stale, to the byte") {
    fill(4);
    volume.create_snapshot("s");
    volume.truncate("f00", 1000);
    files["f00"].resize(1000);
    volume.write("f01", 0, files["f01"] = noise(block, 99));
    CHECK(volume.status().stale_bytes == 0);
    volume.remove_snapshot("s");
    CHECK(volume.status().stale_bytes == 24 + block);
    set_threshold(0);
    CHECK(compact().freed_bytes == 24 + block);
    check_files();
}

TEST_CASE("coalescing takes the emptiest objects, within a budget and an age, as its plan says") {
    for (const Scheme scheme : {cold, warm}) {
        Rig rig(scheme);
        rig.fill(12);
        rig.erase({0, 4, 5, 6, 8, 9});
        rig.set_threshold(0);
        CHECK(rig.compact({.min_object_age = std::chrono::days{30}}).objects_rewritten == 0);
        rig.clock.advance(std::chrono::days{30});

        const CompactionOptions options{.max_rewrite_bytes = 4 * block, .min_object_age = std::chrono::days{30}};
        const auto before = rig.objects();
        const CompactionPlan plan = rig.volume.plan_compaction(options);
        CHECK((rig.objects() == before));
        CHECK(error_of([&] { return dredge::apply(rig.memory, plan); }).kind() == ErrorKind::refused);
        CHECK(plan.figures.objects_rewritten == 2);
        CHECK(plan.figures.moved_bytes == 3 * block);
        CHECK(plan.requests == (scheme == cold ? 5 : 26));

        const std::uint64_t stored = rig.volume.status().tier_bytes;
        const CompactionFigures done = rig.compact(options);
        CHECK(done.moved_bytes == plan.figures.moved_bytes);
        CHECK(done.objects_written == plan.figures.objects_written);
        CHECK(done.freed_bytes == plan.figures.freed_bytes);
        CHECK(done.freed_bytes == stored - rig.volume.status().tier_bytes);
        rig.check_files();
        rig.check_listing();
    }
}

TEST_CASE_FIXTURE(Rig, "a failed delete is reported, and stays in the queue") {
    fill(4);
    erase({0, 1, 2, 3});
    script.on_each([](Operation operation, std::string_view /*path*/) {
        return operation == Operation::remove ? Fault::fail : Fault::none;
    });
    const CompactionReceipt receipt = volume.compact();
    CHECK(receipt.failed.size() == 1);
    CHECK(receipt.figures.freed_bytes == 0);
    CHECK(volume.needs_compaction());
    CHECK(reopen().compact().removed.at(0).reason == "queued by an earlier run");
    CHECK(objects().empty());
}

TEST_CASE_FIXTURE(Rig, "a tier too full to take a mark is still compacted") {
    fill(8);
    erase({0, 1, 2, 3, 4, 5});
    const std::string dead = first_object();
    script.on_each([&](Operation operation, std::string_view /*path*/) {
        return operation == Operation::write && memory.stat(dead) ? Fault::fail : Fault::none;
    });
    CHECK(compact().freed_bytes == 6 * block);
    check_listing();
    check_files();
}

TEST_CASE_FIXTURE(Rig, "the sweep spares another volume's objects, and names that it does not know") {
    fill(4);
    const std::string stranger = std::string(dredge::detail::parent_path(first_object())) + "/notes.txt";
    write_file(memory, stranger, "mine");
    Rig other(cold, Location{AnyFs(memory), "tier"});
    other.fill(4);
    erase({0, 1, 2, 3});
    CHECK(compact().objects_deleted == 1);
    CHECK(memory.stat(stranger));
    other.check_files();
}

TEST_CASE_FIXTURE(Rig, "the sweep takes the temporary files of killed writers, but not those of live ones") {
    fill(1);
    const std::string ours(dredge::detail::parent_path(first_object()));
    memory.put(ours + "/.dredge-mark.tmp", read_file(memory, ours + "/dredge-tier"), clock.now());
    memory.put(ours + "/.dredge-object.tmp", "half written", clock.now());
    memory.put("vol/segments/.dredge-segment.tmp", "half written", clock.now());
    CHECK(volume.compact().removed.at(0).path.ends_with("mark.tmp"));
    CHECK(memory.stat(ours + "/.dredge-object.tmp"));
    clock.advance(std::chrono::hours{25});
    compact();
    check_listing();
}

TEST_CASE_FIXTURE(Rig, "a copy of a volume reads, but may not change a tier that has moved on") {
    fill(4);
    const ScratchFolder backup;
    const auto take_copy = [&] { std::filesystem::copy(folder.path(), backup.path()); };
    volume.write("newer", 0, files["newer"] = noise(block, 7));
    SUBCASE("taken at rest") { take_copy(); }
    SUBCASE("taken during an offload") { before_first(script, Operation::commit, "tier", take_copy); }
    volume.offload({});

    const TestVolume copy(AnyFs(memory.clone()), "vol", tier({}), testing::FaultyIndex(SqliteIndex(backup.path())),
                          clock);
    const auto before = objects();
    CHECK((copy.read("f00") == files["f00"]));
    CHECK(error_of([&] { return copy.plan_compaction(); }).kind() == ErrorKind::refused);
    CHECK(mentions(error_of([&] { return copy.compact(); }), "generation"));
    CHECK(error_of([&] { copy.offload({}); }).kind() == ErrorKind::refused);
    CHECK(error_of([&] { return copy.verify(true); }).kind() == ErrorKind::refused);
    CHECK((objects() == before));
    check_files();
}

TEST_CASE_FIXTURE(Rig, "the automatic schedule acts only after a deletion or an expiry") {
    fill(8);
    Scheduler scheduler(volume);
    CHECK_FALSE(scheduler.tick());
    erase({0, 1, 2, 3});
    CHECK(scheduler.tick().value().figures.objects_deleted == 1);
    volume.recall();
    clock.advance(std::chrono::hours{23});
    CHECK_FALSE(scheduler.tick());
    clock.advance(std::chrono::hours{1});
    CHECK(scheduler.tick().value().figures.purged_bytes == 4 * block);
    volume.truncate("f04", 1);
    CHECK_FALSE(scheduler.tick());
    clock.advance(std::chrono::minutes{1});
    CHECK(scheduler.tick());
    clock.advance(std::chrono::days{9});
    CHECK_FALSE(scheduler.tick());
}

TEST_CASE_FIXTURE(Rig, "a cron schedule acts at its times, and bad settings are refused") {
    Scheduler scheduler(volume);
    volume.configure({.schedule = "30 2 * * *"});
    clock.advance(std::chrono::minutes{149});
    CHECK_FALSE(scheduler.tick());
    clock.advance(std::chrono::minutes{1});
    CHECK(scheduler.tick());
    CHECK_FALSE(scheduler.tick());
    CHECK(error_of([&] { volume.configure({.schedule = "often"}); }).kind() == ErrorKind::invalid_argument);
    CHECK(error_of([&] { set_threshold(101); }).kind() == ErrorKind::invalid_argument);
    CHECK(reopen().settings() == Settings{.schedule = "30 2 * * *"});
}

}  // namespace dredge::tier::test
