#include "hudi/fixture.hpp"

#include <random>

namespace dredge::test {
namespace {

std::string named_block(int time, const std::string& id, const std::string& name, const HudiHeaders& headers = {}) {
    return avro_block(time, {{id, 1, name}}, headers);
}

TEST_CASE("an empty log does not end the scan (hudi#2584), and logs go in numeric order (hudi#13115)") {
    for (const int version : hudi_versions) {
        HudiFixture hudi(version);
        hudi.table.base(1, {{"a", 1, "base"}}).commit(1).log(2, named_block(2, "b", "early")).log(2, "");
        for (int i = 3; i <= 11; ++i) {
            hudi.table.log(2, named_block(2, "a", std::to_string(i)));
        }
        hudi.table.commit(2);
        CHECK(hudi.names() == "a=11 b=early");
        CHECK(hudi.notices.empty());
    }
}

TEST_CASE("a block cut off after its magic does not take the next one with it (hudi#4015)") {
    HudiFixture hudi(6);
    hudi.table.log(1, named_block(1, "a", "one")).commit(1).append("#HUDI#").fail(2);
    hudi.table.append(named_block(3, "b", "three")).commit(3);
    CHECK(hudi.names() == "a=one b=three");
    REQUIRE(hudi.notices.size() == 1);
    CHECK(mentions(hudi.notices[0], "6 bytes of a torn write"));
}

TEST_CASE("a cut block is not made whole by the next one (hudi#1332)") {
    HudiFixture hudi(6);
    const std::string filler = named_block(2, "b", "two");
    const std::string whole = named_block(1, "a", std::string(2000, 'x'));
    hudi.table.log(1, whole.substr(0, whole.size() - filler.size())).fail(1);
    hudi.table.append(filler).commit(2).append(named_block(3, "c", "three")).commit(3);
    CHECK(hudi.names() == "b=two c=three");
}

TEST_CASE("a rollback counts even if it is later than the time read (hudi#12033)") {
    HudiFixture hudi(6);
    hudi.table.base(1, {{"a", 1, "base"}}).commit(1).log(2, named_block(2, "a", "failed")).forget();
    hudi.table.log(6, rollback_block(6, 2)).forget().log(5, named_block(5, "b", "five")).commit(5);
    CHECK(hudi.names(5) == "a=base b=five");
    CHECK(hudi.notices.empty());

    // Once its neighbours are archived, only the rollback tells it from a commit.
    hudi.remove("t/.hoodie/" + hudi_time(1) + ".deltacommit");
    CHECK(hudi.names(5) == "a=base b=five");
}

TEST_CASE("a rollback cancels only the blocks before it, so a retry under the same instant counts") {
    HudiFixture hudi(6);
    hudi.table.log(1, named_block(1, "a", "old")).commit(1);
    hudi.table.log(2, avro_block(2, {{"a", 9, "failed"}, {"b", 9, "failed"}})).log(2, rollback_block(3, 2)).forget();
    hudi.table.log(2, named_block(2, "a", "retry")).commit(2);
    CHECK(hudi.names() == "a=retry");
}

TEST_CASE("a log that is far larger than a read is scanned and decoded in pieces") {
    HudiFixture hudi(6);
    HudiRows many;
    for (int i = 0; i < 3000; ++i) {
        many.push_back({std::to_string(i), 1, std::string(static_cast<std::size_t>(i % 50), 'x')});
    }
    hudi.table.log(1, avro_block(1, many)).commit(1);
    // The magic of the next block lies across the end of a window, at each offset in turn.
    for (int time = 2; time < 12; ++time) {
        hudi.table.append(std::string(32760U + static_cast<std::size_t>(time), '#')).forget();
        hudi.table.append(named_block(time, "after " + std::to_string(time), std::string(500, 'y'))).commit(time);
    }
    struct SmallReads : MemoryFs {
        [[nodiscard]] static std::uint64_t best_read_bytes() { return 100; }
    };
    const Lines whole = hudi.rows({});
    CHECK(whole.size() == 3010);
    CHECK(sorted_rows_of(hudi::read(SmallReads{hudi.memory}, hudi.open())) == whole);
}

TEST_CASE("two logs of one commit both count (hudi#10803)") {
    HudiFixture hudi;
    hudi.table.log(1, named_block(1, "a", "x")).log(1, named_block(1, "b", "y")).commit(1);
    CHECK(hudi.names() == "a=x b=y");
}

TEST_CASE("a log compaction takes the place of what it lists, and may nest") {
    for (const int version : hudi_versions) {
        HudiFixture hudi(version);
        hudi.table.log(1, named_block(1, "a", "one")).commit(1).log(2, named_block(2, "dropped", "two")).commit(2);
        hudi.table.log(3, named_block(3, "a", "three")).commit(3);
        hudi.table.log(4, named_block(4, "a", "compacted", {{4, hudi_time(2) + "," + hudi_time(1)}})).commit(4);
        CHECK(hudi.names() == "a=three");
        CHECK(hudi.names(3) == "a=three dropped=two");
        hudi.table.log(5, named_block(5, "a", "nested", {{4, hudi_time(4) + "," + hudi_time(3)}})).commit(5);
        hudi.table.log(6, named_block(6, "a", "unfinished", {{4, hudi_time(5)}})).fail(6);
        CHECK(hudi.names() == "a=nested");
    }
}

TEST_CASE("losing any tail of committed bytes is an error, and a torn tail past them is a notice") {
    for (const int version : {6, 8}) {
        HudiFixture hudi(version);
        const std::string log = delete_block(2, {{"a", ""}}) + delete_block(2, {{"b", ""}});
        hudi.table.base(1, {{"a", 1, "x"}, {"b", 1, "x"}, {"c", 1, "x"}}).commit(1).log(2, log).commit(2);
        const std::string next = delete_block(3, {{"c", ""}});
        for (std::size_t size = 0; size < log.size() + next.size(); ++size) {
            CAPTURE(size);
            write_file(hudi.fs, hudi.table.last_file(), (log + next).substr(0, size));
            if (size < log.size()) {
                const Error error = hudi.failure();
                CHECK((error.kind() == ErrorKind::corrupt && error.path() == hudi.table.last_file()));
            } else {
                CHECK(hudi.names() == "c=x");
                CHECK(hudi.notices.size() == (size > log.size() ? 1 : 0));
            }
        }
    }
}

TEST_CASE("no damaged byte of a committed block costs a row silently") {
    HudiFixture hudi;
    const std::string log = avro_block(1, {{"a", 1, "x"}, {"bb", 2, "y"}});
    hudi.table.log(1, log).commit(1);
    const hudi::Table table = hudi.open();
    std::mt19937 random(1);
    int errors = 0;
    for (std::size_t at = 0; at < log.size(); ++at) {
        std::string damaged = log;
        damaged[at] = static_cast<char>(damaged[at] ^ static_cast<char>(1 + (random() % 255)));
        write_file(hudi.fs, hudi.table.last_file(), damaged);
        try {
            const auto rows = hudi::read(hudi.fs, table, {.threads = 1}).to_table()->num_rows();
            CHECK_MESSAGE(rows == 2, "byte ", at);
        } catch (const Error& error) {
            errors += error.path() == hudi.table.last_file() ? 1 : 0;
        }
    }
    CHECK(errors > std::ssize(log) / 2);
}

TEST_CASE("blocks that cannot be read are refused by name") {
    const auto refusal = [](const std::string& block) {
        HudiFixture hudi;
        hudi.table.log(1, block).commit(1);
        return hudi.failure();
    };
    CHECK(mentions(refusal(hudi_block(4, 1, {}, "")), "HFile"));
    CHECK(mentions(refusal(delete_block(1, {{"a", ""}}, 2)), "version 2"));
    CHECK(mentions(refusal(delete_block(1, {{"a", ordering_value(20, 0)}})), "unknown type 20"));
    CHECK(mentions(refusal(hudi_block(0, 1, {{3, "7"}}, "")), "command '7'"));
    CHECK(mentions(refusal(avro_block(1, R"({"name":"name","type":["int","string"]})", {})), "union"));
    CHECK(refusal(avro_block(1, hudi_field("name", R"("row")"), {})).kind() == ErrorKind::limit_exceeded);
}

}  // namespace
}  // namespace dredge::test
