// SQLite has no checksums, so most flipped bits in an index go unnoticed by it.
#include <dredge/fs/open.hpp>

#include "tier/fixtures.hpp"

namespace dredge::tier::test {
namespace {

/// Small pages give small tables several levels.
constexpr std::size_t page_bytes = 512;

/// Runs SQL outside any transaction. Closing the last connection leaves all of the index in one file.
void run_on_index(const std::string& path, const std::string& text) {
    Sql(path, SQLITE_OPEN_READWRITE).script(text.c_str());
}

/// A copy of a volume and its tier, whose index can be damaged while nothing has it open.
class Victim {
public:
    explicit Victim(const Rig& rig) : rig_(&rig), memory_(rig.memory.clone()) {
        run_on_index(rig.folder / "index.db",
                     "PRAGMA page_size = " + std::to_string(page_bytes) + "; VACUUM INTO '" + index_path() + "'");
    }

    [[nodiscard]] std::string index_path() const { return folder_ / "index.db"; }
    [[nodiscard]] std::string index_bytes() const { return read_file(PosixFs{}, index_path()); }
    [[nodiscard]] const MemoryFs& memory() const { return memory_; }

    void reset(const std::string& index) {
        memory_ = rig_->memory.clone();
        write_file(PosixFs{}, index_path(), index);
    }

    [[nodiscard]] TestVolume open() const {
        const AnyFs fs(memory_);
        const std::vector<Site<AnyFs>> sites{{fs, "tier0"}, {fs, "tier1"}};
        const AnyTier tier =
            rig_->scheme == cold ? AnyTier(ColdTier(fs, "tier0")) : AnyTier(WarmTier(sites, rig_->scheme));
        return {fs, "vol", tier, testing::FaultyIndex(SqliteIndex(folder_.path(), {.sync = false})), rig_->clock};
    }

    /// Changes a table behind the back of one of its indexes, as a flipped bit does.
    void change_without(const std::string& index, const std::string& change) const {
        run_on_index(index_path(), "CREATE TABLE hidden AS SELECT * FROM sqlite_master WHERE name = '" + index +
                                       "'; PRAGMA writable_schema = ON; DELETE FROM sqlite_master WHERE name = '" +
                                       index + "'");
        run_on_index(index_path(), change);
        run_on_index(index_path(), "PRAGMA writable_schema = ON; INSERT INTO sqlite_master SELECT * FROM hidden");
    }

    /// Has the entry at position `to` of a one-page b-tree lead to the cell of `from`, as a flipped pointer can.
    void repeat_entry(const std::string& tree, std::size_t from, std::size_t to) {
        const std::int64_t page =
            Sql(index_path(), SQLITE_OPEN_READWRITE).number("SELECT rootpage FROM sqlite_master WHERE name = ?", tree);
        const std::size_t pointers = (static_cast<std::size_t>(page - 1) * page_bytes) + 8;
        std::string index = index_bytes();
        index.replace(pointers + (2 * to), 2, index.substr(pointers + (2 * from), 2));
        reset(index);
    }

    /// Whether each piece is still in some object or segment.
    [[nodiscard]] bool holds(const std::vector<std::string>& pieces) const {
        std::string stored;
        for (const std::string& path : memory_.paths()) {
            const std::string content = read_file(memory_, path);
            const bool is_shard = rig_->scheme != cold && path.starts_with("tier");
            const std::size_t step = is_shard ? detail::Stripe::frame_bytes : detail::Stripe::payload_bytes;
            for (std::size_t at = 0; at < content.size(); at += step) {
                stored += content.substr(at, detail::Stripe::payload_bytes);
            }
        }
        return std::ranges::all_of(pieces, [&](const std::string& piece) { return mentions(stored, piece); });
    }

private:
    const Rig* rig_;
    MemoryFs memory_;
    ScratchFolder folder_{std::filesystem::exists("/dev/shm") ? "/dev/shm" : std::filesystem::temp_directory_path()};
};

/// Gives a volume data in every state. Returns the pieces that `flip_jobs` must leave in storage.
std::vector<std::string> fill_for_flips(Rig& rig) {
    rig.fill(24);
    for (std::size_t i = 24; i < 64; ++i) {
        write_file(rig.memory, "in/" + Rig::name(i), rig.files[Rig::name(i)] = noise(block, i));
    }
    rig.volume.put(AnyFs(rig.memory), "in", "");
    rig.destroy("in/");
    rig.volume.write("long", 0, noise(3 * block, 100));
    rig.erase({0, 1, 2, 3, 5, 6, 9, 25, 26});
    rig.volume.create_snapshot("kept");
    rig.volume.truncate("f30", 500);
    rig.volume.write("brief", 0, noise(block, 101));
    rig.volume.create_snapshot("dropped");
    rig.volume.remove("brief");
    rig.volume.write("late", 0, noise(3 * block, 102));
    rig.volume.write("later", 0, noise(block, 103));
    rig.volume.recall_files({"f04", "f12", "f13"});
    rig.set_threshold(0);
    write_file(rig.memory,
               std::string(dredge::detail::parent_path(rig.first_object())) + "/1000000000000000-0000000000", "litter");

    std::vector<std::string> pieces{noise(block, 103), noise(3 * block, 102).substr(10, block - 10),
                                    noise(3 * block, 102).substr(block, 100)};
    for (const auto& [name, content] : rig.files) {
        pieces.push_back(content);
    }
    for (std::size_t i = 0; i < 3; ++i) {
        pieces.push_back(noise(3 * block, 100).substr(i * block, block));
    }
    return pieces;
}

using FlipJob = void (*)(const TestVolume&);

constexpr std::array<FlipJob, 12> flip_jobs{
    [](const TestVolume& volume) { volume.remove(std::vector<std::string>{"f07", "f24", "f27", "f40", "long"}); },
    [](const TestVolume& volume) { volume.write("late", 0, "0123456789"); },
    [](const TestVolume& volume) {
        const MemoryFs source;
        write_file(source, "new", "new");
        volume.put(source, "new", "f41");
    },
    [](const TestVolume& volume) { volume.truncate("late", block + 100); },
    [](const TestVolume& volume) { volume.truncate("f31", 1); },
    [](const TestVolume& volume) { volume.remove_snapshot("dropped"); },
    [](const TestVolume& volume) { volume.offload({}, one_thread); },
    [](const TestVolume& volume) { volume.recall(one_thread); },
    [](const TestVolume& volume) {
        // A flipped bit can make a file vast.
        volume.list("", [&](const FileStatus& file) { std::ignore = volume.read(file.name, {.length = object}); });
    },
    [](const TestVolume& volume) { std::ignore = volume.verify(true, one_thread); },
    [](const TestVolume& volume) { std::ignore = volume.compact({}, one_thread); },
    [](const TestVolume& volume) { std::ignore = volume.compact({.force_recall_expiry = true}, one_thread); },
};

/// Runs every job in a random order, and returns how many threw.
std::size_t run_flip_jobs(const Victim& victim, std::mt19937& random) {
    std::optional<TestVolume> volume;
    try {
        volume.emplace(victim.open());
    } catch (const Error&) {
        return flip_jobs.size();
    }
    auto jobs = flip_jobs;
    std::ranges::shuffle(jobs, random);
    std::size_t refusals = 0;
    for (const FlipJob job : jobs) {
        try {
            job(*volume);
        } catch (const Error&) {
            ++refusals;
        }
    }
    return refusals;
}

void flip_random_bits(std::string& index, std::mt19937& random) {
    for (std::size_t flips = 1 + (random() % 4); flips > 0;) {
        const std::size_t at = 1 + (random() % (index.size() - 1));
        // Unused space is all zeros.
        if (index[at] != 0 || index[at - 1] != 0) {
            index[at] = static_cast<char>(index[at] ^ (1U << (random() % 8)));
            --flips;
        }
    }
}

/// A compaction must say that the index is damaged, by throwing or in its receipt, and delete nothing.
void check_compaction_refuses(const Victim& victim) {
    const auto before = victim.memory().paths();
    std::string error;
    try {
        error = victim.open().compact().failed.at(0).error;
    } catch (const Error& thrown) {
        error = thrown.what();
    }
    CHECK(mentions(error, victim.index_path() + ": the index is damaged"));
    CHECK(std::ranges::includes(victim.memory().paths(), before));
}

}  // namespace

TEST_CASE("no job loses data, whichever bits of the index flip") {
    const unsigned trials =
        dredge::detail::parse_integer<unsigned>(environment("DREDGE_FLIP_TRIALS").value_or("")).value_or(200);
    for (unsigned variant = 0; variant < 2; ++variant) {
        CAPTURE(variant);
        dredge::detail::seeded_entropy().emplace(variant);
        Rig rig(variant == 0 ? cold : Scheme{1, 1});
        const std::vector<std::string> pieces = fill_for_flips(rig);
        Victim victim(rig);
        const std::string sound = victim.index_bytes();
        std::mt19937 random(variant);
        REQUIRE(run_flip_jobs(victim, random) == 0);
        REQUIRE(victim.holds(pieces));
        for (unsigned seed = variant * trials; seed < (variant + 1) * trials; ++seed) {
            CAPTURE(seed);
            random.seed(seed);
            std::string index = sound;
            flip_random_bits(index, random);
            victim.reset(index);
            run_flip_jobs(victim, random);
            CHECK(victim.holds(pieces));
        }
    }
    dredge::detail::seeded_entropy().reset();
}

TEST_CASE_FIXTURE(Rig, "a live object or segment is not litter because the b-tree of names has lost it") {
    fill(4);
    volume.write("local", 0, "only here");
    for (const std::string& path : {first_object(), list_folder(memory, "vol/segments").at(0).name}) {
        Victim victim(*this);
        std::string index = victim.index_bytes();
        // Tables are copied before their indexes.
        const std::string_view its_name = dredge::detail::base_name(path);
        index.at(index.rfind(its_name) + its_name.size() - 1) ^= 1;
        victim.reset(index);
        check_compaction_refuses(victim);
    }
}

TEST_CASE_FIXTURE(Rig, "nor because the index has forgotten it altogether") {
    fill(4);
    const Victim victim(*this);
    run_on_index(victim.index_path(), "DELETE FROM packs");
    check_compaction_refuses(victim);
}

TEST_CASE_FIXTURE(Rig, "litter is kept while a live object is missing, because it may be that object") {
    fill(4);
    const auto before = objects();
    index().write([](Sql& sql) { sql.run("UPDATE packs SET name = substr(name, 1, 26) || '1'"); });
    const CompactionReceipt receipt = volume.compact();
    CHECK(receipt.held.back().bytes == object);
    CHECK(mentions(receipt.notices.at(0), "0000000001 is missing"));
    CHECK((objects() == before));
}

TEST_CASE_FIXTURE(Rig, "an object is not dead because one b-tree has lost its extents") {
    fill(4);
    const Victim victim(*this);
    run_on_index(victim.index_path(), "UPDATE extents SET tier_pack = tier_pack + 64");
    victim.change_without("extents_by_tier_pack", "UPDATE extents SET tier_pack = tier_pack - 64");
    check_compaction_refuses(victim);
}

TEST_CASE_FIXTURE(Rig, "nor does such an index spoil the record, which is its cure") {
    fill(4);
    const Victim victim(*this);
    run_on_index(victim.index_path(), "UPDATE extents SET tier_pack = tier_pack + 64");
    victim.change_without("extents_by_tier_pack", "UPDATE extents SET tier_pack = tier_pack - 64");
    for (int run = 0; run < 12; ++run) {
        victim.open().configure({});
        CHECK_FALSE(victim.open().compact().ok());
    }
    const RecoveryReport report = plan_recovery(ColdTier(victim.memory(), "tier0"));
    CHECK((report.ok() && report.files == 4));
}

TEST_CASE_FIXTURE(Rig, "an object is not deleted because a flag or a trigger says so") {
    fill(4);
    const Victim victim(*this);
    SUBCASE("a flag") { run_on_index(victim.index_path(), "UPDATE packs SET retired = 1"); }
    SUBCASE("a trigger") {
        run_on_index(victim.index_path(),
                     "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'file =', 'file <')");
    }
    check_compaction_refuses(victim);
}

TEST_CASE_FIXTURE(Rig, "a change is undone rather than drop data that a snapshot shows") {
    volume.write("a", 0, noise(block, 1));
    volume.create_snapshot("s");
    const Victim victim(*this);
    run_on_index(victim.index_path(), "UPDATE blocks SET extent = extent + 64 WHERE file = 2");
    victim.change_without("blocks_by_extent", "UPDATE blocks SET extent = extent - 64 WHERE file = 2");
    const TestVolume damaged = victim.open();
    CHECK(error_of([&] { damaged.remove("a"); }).path() == victim.index_path());
    CHECK(error_of([&] { damaged.truncate("a", 0); }).kind() == ErrorKind::corrupt);
    CHECK(error_of([&] { damaged.write("a", 0, noise(block, 2)); }).kind() == ErrorKind::corrupt);
    CHECK((damaged.read("a", {}, "s") == noise(block, 1)));
}

TEST_CASE_FIXTURE(Rig, "a name that leads to another file changes neither") {
    for (const char* file : {"a", "dir/b", "c"}) {
        volume.write(file, 0, file);
    }
    Victim victim(*this);
    std::string index = victim.index_bytes();
    // In the b-tree by snapshot and name, the name is followed by the file's id.
    for (auto at = index.find("dir/b\2"); at != std::string::npos; at = index.find("dir/b\2")) {
        index.at(at + 5) ^= 1;
    }
    victim.reset(index);
    const TestVolume damaged = victim.open();
    CHECK(error_of([&] { damaged.truncate("dir/b", 0); }).kind() == ErrorKind::corrupt);
    CHECK(error_of([&] { damaged.remove(std::vector<std::string>{"dir"}, true); }).kind() == ErrorKind::corrupt);
    write_file(memory, "new", "new");
    CHECK(error_of([&] { damaged.put(memory, "new", "dir/b"); }).kind() == ErrorKind::corrupt);
    CHECK(damaged.read("c") == "c");
}

TEST_CASE_FIXTURE(Rig, "a current file among a snapshot's entries does not go with the snapshot") {
    for (const char* file : {"a", "b", "d"}) {
        volume.write(file, 0, file);
    }
    volume.create_snapshot("s");
    volume.remove("b");
    volume.remove("d");
    volume.write("c", 0, noise(block, 1));
    Victim victim(*this);
    victim.repeat_entry("sqlite_autoindex_files_1", 1, 3);
    const TestVolume damaged = victim.open();
    CHECK(error_of([&] { damaged.remove_snapshot("s"); }).kind() == ErrorKind::corrupt);
    CHECK((damaged.read("c") == noise(block, 1)));
}

TEST_CASE_FIXTURE(Rig, "a block among another file's entries does not go with those") {
    volume.write("a", 0, noise(block, 1));
    volume.write("b", 0, noise(3 * block, 2));
    Victim victim(*this);
    victim.repeat_entry("blocks", 0, 2);
    const TestVolume damaged = victim.open();
    CHECK(mentions(error_of([&] { damaged.remove("b"); }), "the blocks of another"));
    CHECK(victim.holds({noise(block, 1)}));
}

TEST_CASE_FIXTURE(Rig, "a block that one b-tree has lost is not taken for a hole") {
    volume.write("a", 0, noise(2 * block, 1));
    const Victim victim(*this);
    SUBCASE("the first") { victim.change_without("blocks_by_extent", "UPDATE blocks SET file = 0 WHERE number = 0"); }
    SUBCASE("the last") { victim.change_without("blocks_by_extent", "UPDATE blocks SET file = 3 WHERE number = 1"); }
    const TestVolume damaged = victim.open();
    CHECK(error_of([&] { return damaged.read("a"); }).path() == victim.index_path());
    CHECK(error_of([&] { damaged.write("a", block - 1, "xy"); }).path() == victim.index_path());
}

TEST_CASE_FIXTURE(Rig, "a wrong length cuts nothing off") {
    volume.write("a", 0, files["a"] = noise(block, 1));
    index().write([](Sql& sql) { sql.run("UPDATE extents SET live = 1"); });
    CHECK(error_of([&] { volume.offload({}); }).kind() == ErrorKind::corrupt);
    index().write([](Sql& sql) { sql.run("UPDATE files SET bytes = 1"); });
    CHECK(error_of([&] { volume.write("a", 0, "x"); }).kind() == ErrorKind::corrupt);
    index().write([](Sql& sql) { sql.run("UPDATE files SET bytes = ?", block); });
    check_files();
}

TEST_CASE_FIXTURE(Rig, "nor does one that is no number, even if a b-tree has lost the data's blocks") {
    volume.write("a", 0, noise(block, 1));
    const Victim victim(*this);
    run_on_index(victim.index_path(), "UPDATE extents SET live = 'garbage'; UPDATE blocks SET extent = 64");
    victim.change_without("blocks_by_extent", "UPDATE blocks SET extent = 1");
    CHECK(error_of([&] { victim.open().offload({}); }).kind() == ErrorKind::corrupt);
    CHECK(victim.holds({noise(block, 1)}));
}

TEST_CASE_FIXTURE(Rig, "a repair forgets no copy whose place the index has wrong") {
    fill(4);
    volume.recall();
    SUBCASE("on the tier") {
        index().write([](Sql& sql) { sql.run("UPDATE extents SET tier_offset = tier_offset + 1"); });
    }
    SUBCASE("in a segment") {
        index().write([](Sql& sql) { sql.run("UPDATE extents SET local_offset = local_offset + 1"); });
    }
    CHECK(error_of([&] { return volume.verify(true); }).path() == folder / "index.db");
    CHECK(volume.status().recalled_bytes == object);
}

TEST_CASE("a repair writes no shard over another because two locations have become one") {
    const ScratchFolder scratch;
    create_volume(scratch / "v", {{scratch / "site0", scratch / "site1"}, Scheme{1, 1}}, open_location);
    run_on_index(scratch / "v/index.db", "UPDATE sites SET path = (SELECT max(path) FROM sites)");
    CHECK(error_of([&] { return open_volume(scratch / "v", open_location); }).path() == scratch / "v/index.db");
}

TEST_CASE_FIXTURE(Rig, "beside a large index, emptied segments gather until they are worth the check") {
    index().write([](Sql& sql) { sql.script("CREATE TABLE ballast AS SELECT zeroblob(600000)"); });
    const auto segments_after_a_write = [&] {
        volume.write("a", 0, files["a"] = noise(block, 1));
        return list_folder(memory, "vol/segments").size();
    };
    for (const std::size_t expected : {1, 2, 3, 1, 2}) {
        CHECK(segments_after_a_write() == expected);
    }
    SUBCASE("a compaction does not wait") { compact(); }
    SUBCASE("nor an offload") { volume.offload({}); }
    CHECK(volume.status().segment_bytes == volume.status().local_bytes);
    check_listing();
    check_files();
}

TEST_CASE_FIXTURE(Rig, "beside a large index, coalescing still ends with the old objects deleted") {
    index().write([](Sql& sql) { sql.script("CREATE TABLE ballast AS SELECT zeroblob(600000)"); });
    fill(8);
    erase({0, 1, 4, 5});
    CHECK(compact().objects_rewritten == 2);
    CHECK(objects().size() == 1);
    check_files();
}

}  // namespace dredge::tier::test
