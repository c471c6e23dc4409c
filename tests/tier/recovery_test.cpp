// The tier alone gives back a volume whose folder is lost.
#include "tier/fixtures.hpp"

namespace dredge::tier::test {
namespace {

using Names = std::vector<std::string>;

Files stored_in(const MemoryFs& memory) {
    Files stored;
    for (const std::string& path : memory.paths()) {
        stored[path] = read_file(memory, path);
    }
    return stored;
}

}  // namespace

TEST_CASE("files, snapshots and settings come back as of the last job, and the volume goes on") {
    for (const Scheme scheme : {cold, warm}) {
        Rig rig(scheme);
        const Settings settings{.threshold_percent = 0,
                                .schedule = "30 2 * * *",
                                .recall_expiry = Duration{5},
                                .rule = {Duration{6}, 7},
                                .recall_on_read = false};
        rig.volume.configure(settings);
        rig.volume.write("odd name\n12:\xff checksum 1\n", 3 * block, "after a hole");
        rig.volume.write("empty", 0, "");
        rig.fill(8);
        rig.volume.create_snapshot("before @ noon");
        rig.volume.truncate("f00", 10);
        rig.erase({1, 2});
        rig.clock.advance(std::chrono::hours{1});
        rig.compact();
        const Time recorded = rig.clock.now();
        const Contents contents = contents_of(rig.volume);
        rig.clock.advance(std::chrono::hours{1});
        rig.erase({3});
        CHECK(rig.volume.status().recorded == recorded);

        const RecoveryReport report = rig.lose_folder();
        CHECK((report.ok() && report.applied && report.not_offloaded.empty()));
        CHECK(report.as_of == recorded);
        CHECK(report.files == 8);
        CHECK(report.snapshots == 1);
        CHECK(report.volume == rig.volume.status().id);
        CHECK(rig.volume.settings() == settings);
        CHECK((contents_of(rig.volume) == contents));
        CHECK(rig.volume.verify().ok());

        rig.volume.remove_snapshot("before @ noon");
        CHECK(rig.compact().freed_bytes > 0);
        rig.check_listing();
        CHECK((contents_of(Recovered(rig).volume) == Contents{{"", contents.at("")}}));
    }
}

TEST_CASE_FIXTURE(Rig, "files that were never offloaded are named, and what the tier has of them is set aside") {
    volume.write("mixed", 0, noise(2 * block, 1));
    fill(1);
    volume.write("mixed", block, noise(block, 2));
    volume.write("local", 0, "only here");
    volume.create_snapshot("incomplete");
    volume.offload_files({"f00"});

    const RecoveryReport report = lose_folder();
    CHECK(report.not_offloaded == Names{"local", "local@incomplete", "mixed", "mixed@incomplete"});
    CHECK(report.rescue_snapshots == Names{"incomplete-2", "incomplete-incomplete"});
    set_threshold(0);
    compact();
    const Contents contents = contents_of(volume);
    CHECK((contents.at("") == files));
    CHECK((contents.at("incomplete-2") == Files{{"mixed", noise(block, 1) + std::string(block, '\0')}}));
}

TEST_CASE_FIXTURE(Rig, "so is the version that such a file replaced, while the tier has all of it") {
    fill(8);
    write_file(memory, "in", "newer");
    volume.truncate("f00", 0);
    for (const char* file : {"f00", "f04", "f05", "f06", "f07"}) {
        volume.put(memory, "in", file);
    }
    CHECK(compact().objects_deleted == 1);

    const RecoveryReport report = lose_folder();
    CHECK(report.not_offloaded.size() == 5);
    CHECK(report.rescue_snapshots == Names{"earlier"});
    set_threshold(0);
    compact();
    CHECK((contents_of(volume).at("earlier") == Files{{"f00", noise(block, 0)}}));
}

TEST_CASE("a location that returns with more than the recovery found is not repaired away") {
    Rig rig(Scheme{1, 1});
    rig.fill(1);
    const Files backup = stored_in(rig.memory);
    rig.fill(2);
    const Files latest = stored_in(rig.memory);
    const auto restore = [&](const Files& stored, const char* site) {
        for (const auto& [path, content] : stored) {
            if (path.starts_with(site)) {
                write_file(rig.memory, path, content);
            }
        }
    };
    rig.destroy("tier");
    restore(backup, "tier0");
    CHECK(rig.lose_folder().files == 1);
    restore(latest, "tier1");
    CHECK(error_of([&] { return rig.volume.verify(true); }).kind() == ErrorKind::refused);
    CHECK(rig.lose_folder().files == 2);
    CHECK(rig.volume.verify(true).ok());
    rig.check_files();
}

TEST_CASE("a takeover spreads a part that a killed job left at one location, and does without one that fails") {
    Rig rig(Scheme{2, 1});
    rig.volume.write("f", 0, rig.files["f"] = "data");
    const FaultScript killed;
    killed.on_each([](Operation operation, std::string_view path) {
        return operation == Operation::commit && mentions(path, "/record-") ? Fault::crash_after : Fault::none;
    });
    CHECK(error_of([&] { rig.reopen(killed).offload({}, one_thread); }).kind() == ErrorKind::io);
    const FaultScript read_only;
    read_only.on_each([](Operation operation, std::string_view path) {
        return operation == Operation::create && path.starts_with("tier2") ? Fault::fail : Fault::none;
    });
    CHECK(Recovered(rig, {}, read_only).report.missing_locations == Names{"tier2"});
    rig.destroy("tier0");
    CHECK(rig.lose_folder().ok());
    rig.check_files();
}

TEST_CASE_FIXTURE(Rig, "an old volume that is in the middle of a recording does not take the tier back") {
    fill(4);
    std::optional<Recovered> heir;
    script.on_each([&](Operation operation, std::string_view path) {
        if (operation == Operation::commit && mentions(path, "/record-")) {
            heir.emplace(*this, RecoveryOptions{});
        }
        return Fault::none;
    });
    CHECK(error_of([&] { fill(5); }).kind() == ErrorKind::refused);
    CHECK(heir.value().volume.compact().ok());
}

TEST_CASE("a warm tier recovers with any two locations missing, but not three") {
    for (std::size_t first = 0; first < 6; ++first) {
        Rig rig(warm);
        rig.fill(5);
        const Names lost{"tier" + std::to_string(std::min(first, (first + 1) % 6)),
                         "tier" + std::to_string(std::max(first, (first + 1) % 6))};
        rig.destroy(lost[0]);
        rig.destroy(lost[1]);
        CHECK(rig.lose_folder().missing_locations == lost);
        CHECK(list_folder(rig.memory, lost[0]).empty());
        rig.check_files();
        CHECK(rig.volume.verify(true).ok());
        CHECK(rig.volume.verify().damage.empty());

        for (const std::size_t step : {2, 3}) {
            rig.destroy("tier" + std::to_string((first + step) % 6));
        }
        CHECK((contents_of(Recovered(rig).volume).at("") == rig.files));
        rig.destroy("tier" + std::to_string((first + 4) % 6));
        CHECK(mentions(error_of([&] { return plan_recovery(rig.tier({})); }), "3 are there, and the data needs 4"));
    }
}

TEST_CASE_FIXTURE(Rig, "a preview and a drill leave the tier and the old volume alone") {
    fill(4);
    const Files before = stored_in(memory);
    const RecoveryReport preview = plan_recovery(tier({}));
    CHECK((!preview.applied && preview.files == 4 && preview.bytes == object));

    const Recovered drill(*this);
    CHECK((contents_of(drill.volume).at("") == files));
    CHECK(drill.volume.status().local_bytes == 0);
    CHECK(drill.volume.verify().ok());
    CHECK(drill.volume.recall().bytes == object);
    const std::vector<std::function<void()>> changes{[&] { drill.volume.write("new", 0, "x"); },
                                                     [&] { drill.volume.remove("f00"); },
                                                     [&] { drill.volume.create_snapshot("s"); },
                                                     [&] { drill.volume.put(memory, "vol/dredge-volume", "x"); },
                                                     [&] { drill.volume.offload({}); },
                                                     [&] { std::ignore = drill.volume.compact(); },
                                                     [&] { std::ignore = drill.volume.verify(true); }};
    for (const auto& change : changes) {
        CHECK(error_of(change).kind() == ErrorKind::refused);
    }
    CHECK((stored_in(memory) == before));

    erase({0, 1, 2, 3});
    CHECK(compact().objects_deleted == 1);
    CHECK(drill.volume.verify().damage.size() == 1);
}

TEST_CASE("the old volume is refused once another has recovered, even after its marks were put back") {
    Rig rig(warm);
    rig.fill(4);
    const std::string mark = join_path(dredge::detail::parent_path(rig.first_object()), "dredge-tier");
    const std::string old_mark = read_file(rig.memory, mark);
    const Recovered heir(rig, {});
    write_file(rig.memory, mark, old_mark);
    rig.volume.remove("f00");
    CHECK(error_of([&] { return rig.volume.compact(); }).kind() == ErrorKind::refused);
    CHECK(error_of([&] { rig.volume.offload({}); }).kind() == ErrorKind::refused);
    CHECK(error_of([&] { return rig.volume.verify(true); }).kind() == ErrorKind::refused);
    CHECK(heir.volume.verify(true).ok());
    CHECK((contents_of(heir.volume).at("") == rig.files));
}

TEST_CASE_FIXTURE(Rig, "a volume that is still at work is not pushed aside") {
    fill(4);
    const FaultScript meanwhile;
    before_first(meanwhile, Operation::commit, "index", [&] { fill(8); });
    CHECK(error_of([&] { return Recovered(*this, {}, meanwhile).report; }).kind() == ErrorKind::conflict);
    compact();
}

TEST_CASE("a recovery that crashes at any step can be run again") {
    std::uint64_t steps = 1;
    for (std::uint64_t at = 0; at < steps; ++at) {
        Rig rig(Scheme{2, 1});
        rig.fill(4);
        std::uint64_t seen = 0;
        CHECK(mentions(error_of([&] { return Recovered(rig, {}, fault_at(at, Fault::crash, seen)).report; }),
                       "injected"));
        rig.lose_folder();
        rig.check_files();
        CHECK(rig.volume.verify().ok());
        rig.compact();
        seen = 0;
        const Recovered whole(rig, {}, fault_at(at, Fault::none, seen));
        steps = seen;
    }
    CHECK(steps == 5);
}

TEST_CASE_FIXTURE(Rig, "volumes that share a tier are listed, and one is chosen by its id") {
    fill(1);
    Rig other(cold, Location{AnyFs(memory), "tier"});
    other.fill(2);
    const std::vector<FoundVolume> found = find_volumes(tier({}).sites());
    REQUIRE(found.size() == 2);
    CHECK((found[0].folder == "vol" && found[0].as_of == clock.now() && found[0].locations == Names{"tier0"}));

    const Error unsure = error_of([&] { return plan_recovery(tier({})); });
    CHECK(unsure.kind() == ErrorKind::invalid_argument);
    CHECK((mentions(unsure, found[0].id) && mentions(unsure, found[1].id)));
    CHECK(error_of([&] { return plan_recovery(tier({}), {.volume = "typo"}); }).kind() == ErrorKind::not_found);
    CHECK(Recovered(*this, {.volume = other.volume.status().id}).report.files == 2);
    compact();
}

TEST_CASE_FIXTURE(Rig, "a missing object is reported with its files, which read again if it returns") {
    fill(8);
    const std::string path = first_object();
    const std::string content = read_file(memory, path);
    destroy(path);
    const RecoveryReport report = lose_folder();
    CHECK_FALSE(report.ok());
    CHECK(report.lost_files == Names{"f00", "f01", "f02", "f03"});
    write_file(memory, path, content);
    check_files();
}

TEST_CASE("a part that cannot be read is not taken for the end of the record") {
    Rig rig;
    rig.fill(4);
    const FaultScript outage;
    outage.on_each([](Operation operation, std::string_view path) {
        return operation == Operation::read && path.ends_with("-00000001") ? Fault::fail : Fault::none;
    });
    CHECK(error_of([&] { return plan_recovery(rig.tier(outage)); }).kind() == ErrorKind::io);

    INFO("and a warm tier does without a location that fails");
    Rig spread(warm);
    spread.fill(4);
    outage.on_each([](Operation /*operation*/, std::string_view path) {
        return path.starts_with("tier0") ? Fault::fail : Fault::none;
    });
    const RecoveryReport report = plan_recovery(spread.tier(outage));
    CHECK((report.ok() && report.files == 4 && report.missing_locations == Names{"tier0"}));
}

}  // namespace dredge::tier::test
