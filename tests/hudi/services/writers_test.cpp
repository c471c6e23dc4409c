#include <dredge/hudi/detail/services/writer_clock.hpp>

#include "hudi/services/fixture.hpp"

namespace dredge::test {
namespace {

hudi::CompactionReport compact_beside_writers(const ServicedHudi& hudi, const AnyFs& fs) {
    return hudi::compact(fs, hudi.clock, "t", {.writers = scheduling_writers, .threads = 1});
}

TEST_CASE("without a lock, both services need the word that no writer runs") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    const Lines stored = hudi.memory.paths();
    CHECK(mentions(hudi.plan({.keep_versions = 1}).notices.at(0), "would be refused"));
    CHECK(
        mentions(error_of([&] { (void)hudi::clean(hudi.fs, hudi.clock, "t", {.keep_versions = 1}); }), "`no_writers`"));
    CHECK(mentions(error_of([&] { compact_beside_writers(hudi, hudi.fs); }), "`no_writers`"));
    CHECK(hudi.memory.paths() == stored);
}

TEST_CASE("the timeline is changed only under the lock, which is then released and not deleted") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    hudi.add_lock();
    const auto is_held = [&] { return nlohmann::json::parse(read_file(hudi.fs, hudi_lock_path))["expired"] == false; };
    const testing::FaultyFs fs(hudi.memory);
    fs.script().on_each([&](testing::Operation operation, std::string_view path) {
        if (operation == testing::Operation::create) {
            CHECK(is_held() == mentions(path, "/timeline/"));
        }
        return testing::Fault::none;
    });
    CHECK(mentions(error_of([&] { (void)hudi::compact(fs, hudi.clock, "t"); }), "`writers_only_schedule`"));
    CHECK(compact_beside_writers(hudi, AnyFs(fs)).ok());
    CHECK(hudi::clean(fs, hudi.clock, "t", {.keep_versions = 1}).ok());
    CHECK(hudi.services() == Lines{"commit completed", "clean completed"});
    CHECK_FALSE(is_held());
}

TEST_CASE("a lock that is held is waited for, and belies the word that no writer runs") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    hudi.add_lock("writer", Duration{-400});
    CHECK(error_of([&] { (void)hudi::clean(hudi.fs, hudi.clock, "t", {.keep_versions = 1}); }).kind() ==
          ErrorKind::conflict);
    CHECK(hudi.clock.slept() >= std::chrono::seconds{30});
    hudi.add_lock("writer", std::chrono::minutes{5});
    CHECK(error_of([&] { hudi.clean({.keep_versions = 1}); }).kind() == ErrorKind::refused);
    write_file(hudi.fs, hudi_lock_path, "{}");
    CHECK(error_of([&] { hudi.clean({.keep_versions = 1}); }).kind() == ErrorKind::corrupt);
    CHECK(hudi.services().empty());
}

TEST_CASE("a lease that was taken meanwhile stops the next change") {
    ServicedHudi hudi;
    hudi.write_slices(1);
    hudi.add_lock();
    const AnyFs fs = hudi.racing_at(".compaction.requested", [&] { hudi.add_lock("other", std::chrono::minutes{5}); });
    CHECK(compact_beside_writers(hudi, fs).errors.at(0).kind() == ErrorKind::conflict);
    CHECK(mentions(read_file(hudi.fs, hudi_lock_path), "other"));
    CHECK(hudi.services() == Lines{"compaction requested"});
}

TEST_CASE("a write that completes before any step of a compaction is never lost") {
    for (const int version : {8, 9}) {
        bool has_raced = true;
        for (std::uint64_t step = 0; has_raced; ++step) {
            CAPTURE(step);
            ServicedHudi hudi(version);
            hudi.write_slices(1);
            hudi.add_lock();
            hudi.table.log(3, avro_block(3, {{"b", 1, "racer"}})).instant(hudi_time(3) + ".deltacommit.inflight");
            has_raced = false;
            const testing::FaultyFs fs(hudi.memory);
            fs.script().on_each([&](testing::Operation /*operation*/, std::string_view /*path*/) {
                // Its clock is so far behind that its log belongs to the slice being compacted.
                const std::string lease = read_file(hudi.fs, hudi_lock_path);
                const bool may_complete = (mentions(lease, "writer") || mentions(lease, "true")) &&
                                          std::ranges::count(hudi.services(), "commit completed") == 0;
                if (!has_raced && fs.script().operations() > step && may_complete) {
                    has_raced = true;
                    hudi.table.commit(3);
                }
                return testing::Fault::none;
            });
            const bool is_done = compact_beside_writers(hudi, AnyFs(fs)).ok();
            fs.script().on_each(nullptr);
            CHECK((is_done || compact_beside_writers(hudi, hudi.fs).ok()));
            CHECK(hudi.names() == (has_raced ? "a=2 b=racer" : "a=2"));
            CHECK(hudi.names(0, true) == hudi.names());
        }
    }
}

TEST_CASE("an earlier write that is pending refuses a compaction in version 6, and without a lock") {
    for (const int version : {6, 8}) {
        ServicedHudi hudi(version);
        hudi.write_slices(1);
        hudi.table.fail(3);
        if (version == 6) {
            hudi.add_lock();
        }
        CHECK(mentions(error_of([&] { hudi.compact(); }), "has not completed"));
    }
}

TEST_CASE("a compaction that a writer rolls back, or whose schema it changes, is not published as it was") {
    ServicedHudi hudi;
    hudi.write_slices(1);
    hudi.add_lock();
    hudi.table.request_compaction(3);
    const AnyFs rolling_back =
        hudi.racing_at("_0-0-", [&] { hudi.remove(hudi.paths_with(".compaction.inflight").at(0)); });
    CHECK(mentions(compact_beside_writers(hudi, rolling_back).errors.at(0), "rolled it back"));
    CHECK(hudi.bases() == "1");

    hudi.table.schema = hudi_schema(hudi_row_fields() + "," + hudi_field("added", R"("int")"));
    CHECK(compact_beside_writers(hudi, hudi.racing_at("_0-0-", [&] { hudi.table.commit(4); })).ok());
    CHECK(hudi.rows({.columns = {"name", "added"}}) == Lines{R"(["2",null])"});
}

TEST_CASE("a second run of Dredge, at any step of the first and without a lock, leaves one base and one plan") {
    bool has_raced = true;
    for (std::uint64_t step = 0; has_raced; ++step) {
        CAPTURE(step);
        ServicedHudi hudi;
        hudi.write_slices(1);
        has_raced = false;
        const testing::FaultyFs fs(hudi.memory);
        fs.script().on_each([&](testing::Operation /*operation*/, std::string_view /*path*/) {
            if (fs.script().operations() > step && !std::exchange(has_raced, true)) {
                CHECK(hudi.compact().ok());
            }
            return testing::Fault::none;
        });
        detail::attempt([&] { (void)hudi::compact(fs, hudi.clock, "t", {.writers = no_writers, .threads = 1}); });
        fs.script().on_each(nullptr);
        CHECK(hudi.compact().ok());
        CHECK(hudi.services() == Lines{"commit completed"});
        CHECK(hudi.paths_with(".parquet").size() == 2);
        CHECK(hudi.names(0, true) == "a=2");
    }
}

TEST_CASE("a pending savepoint, restore or rollback refuses both services, as does a table that is not Hudi's own") {
    ServicedHudi hudi(6);
    hudi.write_slices(2);
    SUBCASE("savepoint") { hudi.table.instant(hudi_time(2) + ".savepoint.inflight"); }
    SUBCASE("restore") { hudi.table.instant(hudi_time(5) + ".restore.requested"); }
    SUBCASE("rollback") { hudi.table.instant(hudi_time(5) + ".rollback.inflight"); }
    SUBCASE("XTable's") {
        hudi.table.instant(hudi_time(5) + ".replacecommit", R"({"extraMetadata":{"XTABLE_METADATA":"{}"}})");
    }
    SUBCASE("shared") { write_file(hudi.fs, "t/_delta_log/00000000000000000000.json", "{}"); }
    SUBCASE("a metadata table") {
        const HudiBuilder again(hudi.fs, "t", 6,
                                "hoodie.compaction.payload.class=org.apache.hudi.metadata.HoodieMetadataPayload");
    }
    CHECK(error_of([&] { hudi.clean({.keep_versions = 1}); }).kind() == ErrorKind::refused);
    CHECK(error_of([&] { hudi.compact(); }).kind() == ErrorKind::refused);
}

/// The instant of a compaction at `now`, after writers whose clock read `lead` more than their files' times.
std::string instant_after(std::vector<Duration> leads, const std::string& now, std::optional<std::string> zone = {}) {
    HudiFixture hudi;
    for (int time = 1; const Duration lead : std::exchange(leads, {})) {
        hudi.clock.set(parse_time("2025-01-01") + std::chrono::seconds{time} - lead);
        hudi.table.log(time, avro_block(time, {{"a", time}})).commit(time);
        ++time;
    }
    hudi.clock.set(parse_time(now));
    try {
        return hudi::compact(hudi.fs, hudi.clock, "t", {.writers = {.are_stopped = true, .time_zone = std::move(zone)}})
            .instants.at(0);
    } catch (const Error& error) {
        CHECK(hudi.open().timeline.back().action == "deltacommit");
        return std::string(to_string(error.kind()));
    }
}

TEST_CASE("instants are in the writers' time zone, or not written") {
    using std::chrono::hours;
    using std::chrono::minutes;
    CHECK(instant_after({minutes{-3}, minutes{1}}, "2025-06-01") == "20250601000000000");
    CHECK(instant_after({hours{-8}, hours{-8}}, "2025-01-02T12:00") == "20250102040000000");
    CHECK(instant_after({minutes{345}}, "2025-06-01") == "20250601054500000");
    // A copy, clocks that disagree, and one that may have changed to summer time since.
    CHECK(instant_after({minutes{-25}}, "2025-01-02") == "refused");
    CHECK(instant_after({hours{-72}}, "2025-01-05") == "refused");
    CHECK(instant_after({hours{2}, hours{1}}, "2025-01-02") == "refused");
    CHECK(instant_after({hours{1}}, "2025-06-01") == "refused");
    CHECK(instant_after({hours{1}}, "2025-06-01", "europe/berlin") == "20250601020000000");
    CHECK(instant_after({hours{-72}}, "2025-01-05", " UTC+05:30") == "20250105053000000");
    CHECK(instant_after({hours{0}}, "2025-01-01T01:00", "-03:00") == "refused");
    CHECK(instant_after({hours{0}}, "2025-01-02", "Mars") == "invalid_argument");
}

TEST_CASE("a zone that the table belies is refused") {
    const hudi::CompactOptions in_tokyo{.writers = {.are_stopped = true, .time_zone = "Asia/Tokyo"}};
    for (const std::string properties : {"hoodie.table.timeline.timezone=UTC\n", ""}) {
        HudiFixture hudi(8, properties);
        for (const int time : {1, 1800}) {
            hudi.clock.set(parse_time("2025-01-01") + std::chrono::seconds{time + 1});
            hudi.table.log(time, avro_block(time, {{"a", time}})).commit(time);
        }
        CHECK(mentions(error_of([&] { (void)hudi::compact(hudi.fs, hudi.clock, "t", in_tokyo); }), "not in the zone"));
    }
}

}  // namespace
}  // namespace dredge::test
