// The record that a volume keeps on its tier: its cost, its damage, and how a volume of format 1 gets one.
#include "tier/fixtures.hpp"

namespace dredge::tier::test {
namespace {

std::vector<std::string> record_files(const Rig& rig, const std::string& site = "tier0") {
    std::vector<std::string> paths = rig.memory.paths();
    std::erase_if(paths,
                  [&](const std::string& path) { return !path.starts_with(site) || !mentions(path, "/record-"); });
    return paths;
}

void put_small_files(const Rig& rig, std::size_t count, std::size_t name_bytes = 1) {
    const MemoryFs source;
    for (std::size_t i = 0; i < count; ++i) {
        write_file(source, "in/" + std::to_string(i) + std::string(name_bytes, 'n'), std::to_string(i));
    }
    rig.volume.put(AnyFs(source), "in", "many");
}

/// Leaves the volume as release 0.1.0 would have. tests/release opens the files that that release did write.
void revert_to_format_1(const Rig& rig) {
    std::string mark;
    rig.index().write([&](Sql& sql) {
        std::string drops =
            "DROP TABLE changes; DROP TABLE record; DROP TABLE switches; DROP TABLE takeover; PRAGMA user_version = 1;";
        for (auto rows = sql.query("SELECT name FROM sqlite_master WHERE name LIKE 'log%'"); rows.next();) {
            drops += "DROP TRIGGER " + rows.text(0) + ";";
        }
        sql.script(drops.c_str());
        const detail::Generation generation = detail::Generation::read(sql);
        mark = detail::with_checksum("format 1\ngeneration " + std::to_string(generation.count) + "\nnonce " +
                                     generation.nonce + "\n");
    });
    for (const auto& site : rig.volume.tier().sites()) {
        const std::string folder = join_path(site.path, rig.volume.status().id);
        rig.destroy(folder + "/record-");
        write_file(rig.memory, folder + "/dredge-tier", mark);
    }
    write_file(rig.memory, "vol/dredge-volume", "format 1\n");
}

}  // namespace

TEST_CASE_FIXTURE(Rig, "the record grows by the change, not by the volume, and an idle job adds nothing") {
    put_small_files(*this, 3000);
    volume.offload({});
    const std::uint64_t before = volume.status().record_bytes;
    CHECK(before > 100'000);
    fill(1);
    volume.remove("many/7n");
    compact();
    const std::uint64_t after = volume.status().record_bytes;
    CHECK(after - before < 1000);
    volume.recall();
    volume.offload({});
    compact();
    CHECK(volume.status().record_bytes == after);

    volume.remove(std::vector<std::string>{"many"}, true);
    compact();
    fill(1);
    CHECK(volume.status().record_bytes < 2000);
}

TEST_CASE_FIXTURE(Rig, "many small changes do not make the record grow without end") {
    for (std::size_t round = 0; round < 60; ++round) {
        fill(1);
        REQUIRE(record_files(*this).size() < 20);
    }
    CHECK((contents_of(Recovered(*this).volume).at("") == files));
}

TEST_CASE("a recording of several parts shows one moment, though writers go on, and counts only when complete") {
    for (const bool is_new_chain : {false, true}) {
        Rig rig;
        rig.fill(4);
        put_small_files(rig, 1500, 3000);
        if (is_new_chain) {
            revert_to_format_1(rig);
        }
        int parts = 0;
        rig.script.on_each([&](Operation operation, std::string_view path) {
            if (operation != Operation::commit || !mentions(path, "/record-") || ++parts != 2) {
                return Fault::none;
            }
            if (!is_new_chain) {
                CHECK((contents_of(Recovered(rig).volume).at("") == rig.files));
            }
            rig.reopen().remove("f00");
            rig.reopen().truncate("f01", 5);
            rig.reopen().create_snapshot("meanwhile");
            return Fault::none;
        });
        rig.volume.offload({}, one_thread);
        CHECK(parts >= 3);
        CHECK((contents_of(Recovered(rig).volume) == contents_of(rig.volume)));
    }
}

TEST_CASE_FIXTURE(Rig, "no object is deleted while the record still leads to it") {
    fill(40);
    erase({0, 1, 2, 3, 4, 9, 14, 19, 39});
    set_threshold(0);
    int deletes = 0;
    script.on_each([&](Operation operation, std::string_view /*path*/) {
        if (operation == Operation::remove || operation == Operation::commit) {
            CHECK(plan_recovery(tier({})).ok());
            deletes += operation == Operation::remove ? 1 : 0;
        }
        return Fault::none;
    });
    CHECK(volume.compact({}, one_thread).ok());
    CHECK(deletes >= 2);
    CHECK((contents_of(Recovered(*this).volume).at("") == files));
}

TEST_CASE_FIXTURE(Rig, "a tier with no room for the record gives up dead objects, but none whose data has moved") {
    fill(12);
    erase({4, 5});
    set_threshold(0);
    bool is_full = false;
    script.on_each([&](Operation operation, std::string_view path) {
        is_full = is_full || (operation == Operation::read && mentions(path, "-0000000000") && objects().size() == 4);
        return is_full && operation == Operation::write && path.starts_with("tier") ? Fault::fail : Fault::none;
    });
    CHECK_FALSE(volume.compact({}, one_thread).ok());
    erase({0, 1, 2, 3});
    const CompactionReceipt receipt = volume.compact({}, one_thread);
    CHECK_FALSE(receipt.ok());
    CHECK(objects().size() >= 3);

    const Recovered drill(*this);
    CHECK(drill.report.ok());
    for (const auto& [file, content] : files) {
        CHECK((drill.volume.read(file) == content));
    }
    script.on_each({});
    compact();
    check_listing();
    CHECK_FALSE(mentions(record_files(*this).back(), "gone"));
}

TEST_CASE_FIXTURE(Rig, "a full tier is compacted though an offload has left the marks behind") {
    fill(8);
    erase({0, 1, 2, 3});
    const std::string dead = first_object();
    script.on_each([&](Operation operation, std::string_view /*path*/) {
        return operation == Operation::write && memory.stat(dead) ? Fault::fail : Fault::none;
    });
    CHECK(error_of([&] { volume.offload({}); }).kind() == ErrorKind::io);
    CHECK(compact().objects_deleted == 1);
}

TEST_CASE_FIXTURE(Rig, "a new chain counts though no mark could be written for it") {
    fill(8);
    erase({0, 1, 4, 5});
    set_threshold(0);
    volume.offload({});
    lose_folder();
    script.on_each([](Operation operation, std::string_view path) {
        return operation == Operation::commit && path.ends_with("dredge-tier") ? Fault::fail : Fault::none;
    });
    CHECK_FALSE(volume.compact().ok());
    CHECK(volume.compact().figures.objects_deleted == 2);
    CHECK((contents_of(Recovered(*this).volume) == Contents{{"", files}}));
}

TEST_CASE_FIXTURE(Rig, "an offload replaces a record that was cut short") {
    fill(4);
    write_file(memory, record_files(*this).front(), "format 2");
    volume.offload({});
    CHECK(plan_recovery(tier({})).files == 4);
}

TEST_CASE_FIXTURE(Rig, "an object that went while the tier was full is not called lost") {
    fill(8);
    erase({0, 1, 2, 3});
    script.on_each([](Operation operation, std::string_view /*path*/) {
        return operation == Operation::write ? Fault::fail : Fault::none;
    });
    CHECK(volume.compact().figures.objects_deleted == 1);
    const Recovered drill(*this);
    CHECK(drill.report.ok());
    CHECK((contents_of(drill.volume) == Contents{{"", files}}));
}

TEST_CASE_FIXTURE(Rig, "a damaged record is reported and gives only a read-only volume, until a repair renews it") {
    fill(4);
    const Files older = files;
    fill(8);
    const std::string path = record_files(*this).back();
    SUBCASE("a flipped byte") { flip_byte(path, 100); }
    SUBCASE("a lost part") { destroy(path); }
    SUBCASE("a lost part and a lost mark") {
        destroy(path);
        destroy(join_path(dredge::detail::parent_path(path), "dredge-tier"));
    }
    SUBCASE("another part") { write_file(memory, path, read_file(memory, record_files(*this).at(1))); }

    const Recovered drill(*this);
    CHECK(mentions(drill.report.damage, std::string(dredge::detail::parent_path(path))));
    CHECK(drill.report.unrecorded_objects == 2);
    CHECK((contents_of(drill.volume).at("") == older));
    CHECK(error_of([&] { return Recovered(*this, {}).report; }).kind() == ErrorKind::refused);

    CHECK(volume.verify().damage.back().path == path);
    CHECK(volume.verify(true).ok());
    CHECK(lose_folder().ok());
    check_files();
}

TEST_CASE("one good copy of each part is enough, a compaction replaces a lost one, and marks are not needed") {
    Rig rig(Scheme{2, 1});
    rig.fill(4);
    rig.flip_byte(record_files(rig, "tier0").front());
    rig.destroy(record_files(rig, "tier1").back());
    rig.flip_byte(record_files(rig, "tier2").back());
    CHECK((contents_of(Recovered(rig).volume).at("") == rig.files));
    rig.compact();
    CHECK(rig.volume.verify().damage.empty());

    for (const auto& site : rig.volume.tier().sites()) {
        rig.destroy(join_path(site.path, rig.volume.status().id + "/dredge-tier"));
    }
    CHECK(rig.lose_folder().ok());
    rig.check_files();
    rig.compact();
}

TEST_CASE_FIXTURE(Rig, "a record with a right checksum and wrong rows gives an error or a volume, never a crash") {
    fill(3);
    volume.create_snapshot("s");
    volume.offload({});
    std::mt19937 random(1);
    std::size_t refusals = 0;
    for (int trial = 0; trial < 300; ++trial) {
        const std::string path = record_files(*this).at(random() % 2);
        const std::string sound = read_file(memory, path);
        std::string text(detail::without_checksum(sound));
        text.replace(random() % text.size(), random() % 3,
                     std::array{"", " ", "\n", "-", "9:", "99999999999"}.at(random() % 6));
        write_file(memory, path, detail::with_checksum(text));
        try {
            const Recovered drill(*this);
            drill.volume.list(
                "", [&](const FileStatus& file) { std::ignore = drill.volume.read(file.name, {.length = object}); });
            refusals += drill.report.ok() ? 0 : 1;
        } catch (const Error&) {
            ++refusals;
        }
        write_file(memory, path, sound);
    }
    CHECK(refusals > 250);
}

TEST_CASE_FIXTURE(Rig, "a record of a newer format is refused") {
    const std::string path = record_files(*this).front();
    std::string text(detail::without_checksum(read_file(memory, path)));
    write_file(memory, path, detail::with_checksum(text.replace(0, 8, "format 3")));
    CHECK(error_of([&] { return plan_recovery(tier({})); }).kind() == ErrorKind::unsupported);
}

TEST_CASE_FIXTURE(Rig, "a copy that was taken while the record grew may not write over it") {
    fill(4);
    const ScratchFolder backup;
    script.on_each([&](Operation operation, std::string_view path) {
        if (operation == Operation::commit && mentions(path, "/record-")) {
            std::filesystem::copy(folder.path(), backup.path());
        }
        return Fault::none;
    });
    fill(5);
    const TestVolume copy(AnyFs(memory), "vol", tier({}), testing::FaultyIndex(SqliteIndex(backup.path())), clock);
    CHECK(error_of([&] { return copy.compact(); }).kind() == ErrorKind::refused);
}

TEST_CASE_FIXTURE(Rig, "reading and writing a volume of format 1 leave it so") {
    fill(4);
    revert_to_format_1(*this);
    const TestVolume old = reopen();
    old.write("new", 0, old.read("f00"));
    old.configure({.threshold_percent = 5});
    CHECK(old.verify().ok());
    CHECK(old.plan_compaction().file_count() == 0);
    CHECK_FALSE(old.status().recorded);
    index().read([](Sql& sql) { CHECK(sql.number("PRAGMA user_version") == 1); });
    CHECK(mentions(error_of([&] { return plan_recovery(tier({})); }), "no record"));

    old.configure({.recall_on_read = false});
    CHECK_FALSE(reopen().settings().recall_on_read);
    old.offload({});
    CHECK(plan_recovery(tier({})).files == 5);
}

TEST_CASE("the migration from format 1 survives a crash at any step") {
    for (const Fault fault : {Fault::crash, Fault::crash_after}) {
        std::uint64_t seen = 0;
        for (std::uint64_t at = 0; at <= seen; ++at) {
            CAPTURE(at);
            Rig rig(Scheme{2, 1});
            rig.fill(8);
            rig.erase({0, 1, 2, 3, 4});
            rig.set_threshold(0);
            revert_to_format_1(rig);
            seen = 0;
            std::ignore = rig.reopen(fault_at(at, fault, seen)).compact({}, one_thread);

            CHECK(rig.reopen().verify().ok());
            if (!record_files(rig).empty()) {
                CHECK((contents_of(Recovered(rig).volume).at("") == rig.files));
            }
            rig.compact();
            rig.check_listing();
            CHECK(read_file(rig.memory, "vol/dredge-volume") == "format 2\n");
            CHECK(rig.lose_folder().ok());
            rig.check_files();
        }
        CHECK(seen > 20);
    }
}

}  // namespace dredge::tier::test
