// Faults that other storage systems have had, each reduced to a small case.
#include "tier/fixtures.hpp"

namespace dredge::tier::test {
namespace {

/// Runs a compaction that purges, deletes, coalesces and tidies, with a fault at each step in turn.
void fail_each_step_of_compaction(Scheme scheme, Fault fault, bool only_writes) {
    std::uint64_t steps = 0;
    for (std::uint64_t step = 0; step <= steps; ++step) {
        CAPTURE(step);
        Rig rig(scheme);
        rig.fill(12);
        rig.volume.recall();
        rig.erase({0, 1, 2, 3, 4, 5, 9});
        rig.volume.configure({.threshold_percent = 0});
        rig.clock.advance(std::chrono::days{1});
        rig.volume.recall_files({"f06"});

        const FaultScript script;
        steps = 0;
        script.on_each([&](Operation operation, std::string_view /*path*/) {
            const bool is_write = operation == Operation::write || operation == Operation::commit;
            // A full disk stays full.
            return (is_write || !only_writes) && steps++ >= step ? fault : Fault::none;
        });
        bool failed = true;
        try {
            failed = !rig.reopen(script).compact({}, one_thread).ok();
        } catch (const Error& error) {
            CHECK(mentions(error, "injected"));
        }
        CHECK((failed || step == steps));
        CHECK(rig.volume.verify().ok());
        rig.compact();
        rig.check_listing();
        CHECK(rig.volume.status().offloaded_bytes == 5 * block);
        rig.check_files();
    }
    CHECK(steps > 10);
}

}  // namespace

TEST_CASE("a compaction on a full disk loses nothing") {
    fail_each_step_of_compaction(cold, Fault::fail, true);
    fail_each_step_of_compaction({2, 1}, Fault::fail, true);
}

TEST_CASE("after a crash at any step, compacting again finishes the job") {
    fail_each_step_of_compaction(cold, Fault::crash, false);
    fail_each_step_of_compaction({2, 1}, Fault::crash_after, true);
}

TEST_CASE_FIXTURE(Rig, "writes beyond 32 bits survive a compaction that they race") {
    constexpr std::uint64_t far = (std::uint64_t{5} << 32U) + 1000;
    volume.write("sparse", far, "before the compaction");
    fill(2);
    erase({0});
    set_threshold(0);
    before_first(script, Operation::commit, "tier", [&] {
        reopen().write("sparse", far, "during");
        reopen().write("sparse", 2 * far, "more");
    });
    CHECK(compact().objects_rewritten == 1);
    volume.offload({});
    compact();
    CHECK(volume.read("sparse", {far, 21}) == "during the compaction");
    CHECK(volume.read("sparse", {2 * far}) == "more");
    CHECK(error_of([&] { return volume.read("sparse"); }).kind() == ErrorKind::limit_exceeded);
}

TEST_CASE_FIXTURE(Rig, "an unreadable live extent stops the rewrite") {
    fill(4);
    erase({0, 1});
    flip_byte(first_object(), 2 * block);
    const auto before = objects();
    CHECK(mentions(volume.compact().failed.at(0).error, "checksum"));
    CHECK((objects() == before));
    flip_byte(first_object(), 2 * block);
    check_files();
}

TEST_CASE("the local copy stays when one shard fails or is cut short") {
    Rig rig(warm);
    rig.volume.write("f", 0, rig.files["f"] = noise(3000, 1));
    bool cuts = false;
    SUBCASE("fails") {}
    SUBCASE("is cut short") { cuts = true; }
    rig.script.on_each([&](Operation operation, std::string_view path) {
        const bool is_shard = path.starts_with("tier5") && !is_bookkeeping(path);
        if (is_shard && cuts && operation == Operation::read) {
            write_file(rig.memory, path, rig.memory.read(path, {0, 100}));
        }
        return is_shard && !cuts && operation == Operation::commit ? Fault::fail : Fault::none;
    });
    CHECK(error_of([&] { rig.volume.offload({}); }).kind() == ErrorKind::io);
    CHECK(rig.volume.status().local_bytes == 3000);
    rig.check_files();

    INFO("and one compaction removes what the offload left");
    CHECK(rig.objects().size() >= 5);
    CHECK(rig.compact().objects_deleted == 1);
    CHECK(rig.objects().empty());
}

TEST_CASE("data deleted before an offload is never stored") {
    Rig rig(warm);
    for (std::size_t i = 0; i < 8; ++i) {
        write_file(rig.memory, "in/" + Rig::name(i), noise(block, i));
    }
    rig.volume.put(AnyFs(rig.memory), "in", "");
    rig.erase({0, 2, 4, 6});
    rig.volume.offload({});
    rig.volume.recall();
    rig.compact({.force_recall_expiry = true});
    CHECK(rig.volume.status().tier_bytes == 6 * (block + 8));
    CHECK(rig.volume.status().segment_bytes == 0);
}

TEST_CASE("with nothing live, recall and compaction work, and leave the tables empty") {
    Rig rig(warm);
    rig.compact();
    rig.fill(4);
    rig.volume.create_snapshot("s");
    rig.volume.recall_files({"f00"});
    rig.erase({0, 1, 2, 3});
    rig.volume.remove_snapshot("s");
    CHECK(rig.volume.recall().bytes == 0);
    rig.compact();
    rig.check_listing();
    rig.index().read([](Sql& sql) {
        for (const std::string table : {"files", "snapshots", "blocks", "extents", "packs"}) {
            CHECK(sql.number("SELECT count(*) FROM " + table) == 0);
        }
    });
}

TEST_CASE("a read paused after its lookup gets the right bytes") {
    for (const Scheme scheme : {cold, warm}) {
        Rig rig(scheme);
        rig.fill(4);
        rig.erase({0, 1});
        const std::string old_object = rig.first_object();
        before_first(rig.script, Operation::read, "tier", [&] { CHECK(rig.reopen().compact().ok()); });
        rig.check_files();
        CHECK_FALSE(rig.memory.stat(old_object));

        rig.volume.write("new", 0, "local at first");
        before_first(rig.script, Operation::read, "segments", [&] { rig.reopen().offload({}); });
        CHECK(rig.volume.read("new") == "local at first");
        rig.volume.write("new", 0, "LOCAL");
        before_first(rig.script, Operation::read, "segments", [&] { rig.reopen().write("new", 9, "last!"); });
        CHECK(rig.volume.read("new") == "LOCAL at last!");
    }
}

TEST_CASE_FIXTURE(Rig, "the sweep spares what a running job has written but not committed") {
    write_file(memory, "in", files["f"] = noise(3 * object, 1));
    int sweeps = 0;
    script.on_each([&](Operation operation, std::string_view path) {
        // The commit of an offload holds the generation lock, so that one is met just before it.
        const bool is_read_back = operation == Operation::read && path.starts_with("tier") && !is_bookkeeping(path);
        if (is_read_back || (path == "index" && objects().empty())) {
            const CompactionReceipt receipt = reopen().compact();
            CHECK((receipt.ok() && receipt.removed.empty()));
            ++sweeps;
        }
        return Fault::none;
    });
    volume.put(AnyFs(memory), "in", "f");
    volume.offload_files({"f"}, one_thread);
    script.on_each({});
    CHECK(sweeps == 6);
    check_files();
}

TEST_CASE_FIXTURE(Rig, "garbage in the newest objects alone is still reclaimed, and the status is true") {
    fill(20);
    erase({9, 10, 13, 14, 15, 17, 18, 19});
    check_listing();
    CHECK(volume.status().stale_bytes == 8 * block);
    CHECK(compact().moved_bytes == block);
    check_listing();
    CHECK(volume.status().stale_bytes * 100 < volume.status().offloaded_bytes * 30);
}

}  // namespace dredge::tier::test
