#include "hudi/services/fixture.hpp"

#include <array>

namespace dredge::test {
namespace {

struct CrashSetting {
    int version;
    bool has_metadata_table;
    bool has_lock;
};

constexpr std::array faults{testing::Fault::crash, testing::Fault::crash_after, testing::Fault::fail,
                            testing::Fault::fail_after};

// A run is many times slower under AddressSanitizer, so there the faults take the steps in turn.
#ifdef __SANITIZE_ADDRESS__
constexpr std::uint64_t stride = faults.size();
#else
constexpr std::uint64_t stride = 1;
#endif

/// Whether it reported success.
using HudiJob = std::function<bool(const AnyFs&, const ManualClock&)>;

/// Has `job` fail in each way at each of its operations. The rows must stay, and a second run must finish.
void fail_at_every_step(const HudiJob& job, const std::function<void(ServicedHudi&, CrashSetting)>& check_end) {
    for (const CrashSetting setting : {CrashSetting{6, false, false}, {8, true, false}, {9, false, true}}) {
        for (std::size_t fault = 0; fault < faults.size(); ++fault) {
            bool has_failed = true;
            for (std::uint64_t step = fault % stride; has_failed; step += stride) {
                INFO("version ", setting.version, ", fault ", fault, ", step ", step);
                ServicedHudi hudi(setting.version, setting.has_metadata_table ? metadata_table_on : "");
                hudi.write_slices(3);
                hudi.table.instant(hudi_time(2) + (setting.version == 6 ? "" : "_" + hudi_time(7)) + ".savepoint");
                hudi.table.group("other", "p").log(8, avro_block(8, {{"b", 1, "8"}})).commit(8);
                if (setting.has_metadata_table) {
                    write_file(hudi.fs, "t/.hoodie/metadata/files/.log", "");
                }
                if (setting.has_lock) {
                    hudi.add_lock();
                }
                const testing::FaultyFs fs(hudi.memory);
                fs.script().inject(step, faults.at(fault));
                bool is_done = false;
                detail::attempt([&] { is_done = job(AnyFs(fs), hudi.clock); });
                has_failed = fs.script().operations() > step;
                REQUIRE(hudi.names() == "a=6 b=8");
                REQUIRE(hudi.names(2) == "a=2");
                REQUIRE((is_done || job(hudi.fs, hudi.clock)));
                REQUIRE(hudi.names() == "a=6 b=8");
                check_end(hudi, setting);
            }
        }
    }
}

TEST_CASE("a clean that dies at any step leaves the table as it read, and running again finishes it") {
    const auto clean = [](const AnyFs& fs, const ManualClock& clock) {
        return hudi::clean(fs, clock, "t", {.keep_commits = 2, .writers = no_writers, .threads = 1}).ok();
    };
    fail_at_every_step(clean, [](ServicedHudi& hudi, CrashSetting setting) {
        REQUIRE(hudi.bases() == "1 5");
        REQUIRE(hudi.services() == Lines{setting.has_metadata_table ? "clean inflight" : "clean completed"});
    });
}

TEST_CASE("a compaction that dies at any step leaves the table as it read, and running again finishes it") {
    const auto compact = [](const AnyFs& fs, const ManualClock& clock) {
        return hudi::compact(fs, clock, "t", {.writers = no_writers, .drop_metadata_table = true, .threads = 1}).ok();
    };
    fail_at_every_step(compact, [](ServicedHudi& hudi, CrashSetting /*setting*/) {
        REQUIRE(hudi.names(0, true) == "a=6 b=8");
        REQUIRE(hudi.paths_with(".parquet").size() == 5);
        REQUIRE((hudi.paths_with("metadata/").empty() && hudi.paths_with(".backup").empty()));
        REQUIRE(
            std::ranges::all_of(hudi.services(), [](const std::string& line) { return line == "commit completed"; }));
    });
}

TEST_CASE("a compaction that is stopped stays pending") {
    ServicedHudi hudi;
    hudi.write_slices(1);
    std::stop_source source;
    const AnyFs fs = hudi.racing_at("_0-0-", [&] { source.request_stop(); });
    CHECK(hudi::compact(fs, hudi.clock, "t", {.writers = no_writers, .stop = source.get_token()}).cancelled);
    CHECK(hudi.services() == Lines{"compaction inflight"});
}

}  // namespace
}  // namespace dredge::test
