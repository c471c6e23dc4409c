#include <dredge/testing/counting_fs.hpp>

#include "delta/helpers.hpp"

#include <random>

namespace dredge::test {

TEST_CASE("versions says why each unreadable version is so") {
    DeltaTable table;
    table.append();
    table.overwrite();
    table.append(3);
    table.checkpoint();
    table.append();
    table.erase("f1.parquet");
    table.erase(log_file(3));

    const auto versions = delta::check_versions(table.fs, table.root).versions;
    CHECK(readable_versions(table.fs, table.root) == Numbers{0, 2, 5, 6});
    CHECK(versions.at(1).problem == "it needs 1 missing file, such as f1.parquet");
    CHECK(versions.at(3).problem == "its commit is gone");
    CHECK(mentions(versions.at(4).problem, "commit 3 is gone"));
}

TEST_CASE("versions reads each commit once") {
    DeltaTable table;
    table.append(50);
    table.checkpoint();
    const testing::CountingFs counted(table.fs);
    CHECK(readable_versions(AnyFs(counted), table.root).size() == 51);
    CHECK(counted.calls(testing::Operation::read) <= 52);
}

TEST_CASE("versions checks deletion vectors and clones' files, and opens no other store") {
    DeltaTable table;
    table.put("f");
    write_file(table.fs, "/lake/source/shared", "x");
    table.commit({DeltaTable::add("file:///lake/source/shared"), DeltaTable::add("hdfs://cluster/far")});
    table.commit({DeltaTable::add("f", DeltaTable::vector("p", "/lake/t/gone.bin"))});
    table.commit({table.remove("f", DeltaTable::vector("p", "/lake/t/gone.bin")), DeltaTable::add("../source/gone")});
    CHECK(readable_versions(table.fs, table.root) == Numbers{0, 1});
    CHECK(mentions(delta::check_versions(table.fs, table.root).notices.at(0), "1 file in other stores"));
}

TEST_CASE("one pass agrees with replaying each version of a randomly damaged table") {
    for (unsigned seed = 0; seed < 25; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        DeltaTable table;
        while (table.version < 14) {
            random() % 3 == 0 ? table.overwrite() : table.append();
            if (random() % 4 == 0) {
                table.checkpoint();
            }
        }
        for (const std::string& path : table.memory.paths()) {
            if (const auto roll = random() % 24; roll < 2 && !path.ends_with("14.json")) {
                roll == 0 ? table.erase(path.substr(table.root.size() + 1)) : write_file(table.fs, path, "{");
            }
        }
        Numbers expected;
        for (std::int64_t version = 0; version <= table.version; ++version) {
            try {
                if (std::ranges::all_of(table.live(version),
                                        [&](const std::string& path) { return table.has(path); })) {
                    expected.push_back(version);
                }
            } catch (const Error& error) {
                CHECK((error.kind() == ErrorKind::corrupt || error.kind() == ErrorKind::not_found));
            }
        }
        CHECK(readable_versions(table.fs, table.root) == expected);
    }
}

}  // namespace dredge::test
