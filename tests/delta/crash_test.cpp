#include <dredge/testing/faulty_fs.hpp>

#include "delta/helpers.hpp"

namespace dredge::test {
namespace {

using Job = std::function<bool(const AnyFs&)>;

/// Versions 0 to 6 are 40 days old, with checkpoints at 2 and 5. Versions 7 and 8 are new.
DeltaTable table_with_history(bool v2) {
    DeltaTable table(v2 ? v2_policy : Json::object(), {"v2Checkpoint"});
    while (table.version < 8) {
        table.version % 2 == 0 ? table.overwrite() : table.append();
        table.put(log_file(table.version, "crc"));
        table.put("_delta_log/." + log_file(table.version).substr(11) + ".crc");
        table.put(".f" + std::to_string(table.version) + ".parquet.crc");
        if (table.version == 2 || table.version == 5) {
            table.checkpoint();
        }
        table.clock.advance(table.version == 6 ? days{40} : days{0});
    }
    return table;
}

/// Crashes `job` at each operation in turn. `after_rerun` sees the files once a second run has finished.
void crash_everywhere(const DeltaTable& table, const Job& job,
                      const std::function<void(const MemoryFs&)>& after_rerun) {
    const testing::FaultyFs dry_run(AnyFs(table.memory.clone()));
    REQUIRE(job(AnyFs(dry_run)));
    for (std::uint64_t step = 0; step < dry_run.script().operations(); ++step) {
        CAPTURE(step);
        const MemoryFs memory = table.memory.clone();
        const AnyFs fs(memory);
        const testing::FaultyFs faulty(fs);
        faulty.script().inject(step, testing::Fault::crash_after);
        try {
            CHECK_FALSE(job(AnyFs(faulty)));
        } catch (const Error& error) {
            CHECK(error.kind() == ErrorKind::io);
        }
        CHECK(std::ranges::includes(readable_versions(fs, table.root), Numbers{6, 7, 8}));
        CHECK(table.live_on(fs) == Paths{"f7.parquet", "f8.parquet"});
        CHECK(job(fs));
        after_rerun(memory);
    }
}

}  // namespace

TEST_CASE("a crash at any step of a cleanup or a vacuum is harmless, and a rerun finishes") {
    for (const bool v2 : {false, true}) {
        const DeltaTable table = table_with_history(v2);
        const Job cleanup = [&](const AnyFs& fs) {
            return dredge::apply(fs, delta::plan_cleanup(fs, table.clock, table.root)).ok();
        };
        const Job vacuum = [&](const AnyFs& fs) {
            return delta::apply_vacuum(fs, delta::plan_vacuum(fs, table.clock, table.root)).ok();
        };
        for (const Job& job : {cleanup, vacuum}) {
            const MemoryFs finished = table.memory.clone();
            REQUIRE(job(AnyFs(finished)));
            REQUIRE(finished.paths().size() + 8 <= table.memory.paths().size());
            crash_everywhere(table, job, [&](const MemoryFs& memory) { CHECK(memory.paths() == finished.paths()); });
        }
    }
}

TEST_CASE("a crash at any step of a checkpoint is harmless, and a rerun finishes") {
    for (const bool v2 : {false, true}) {
        const DeltaTable table = table_with_history(v2);
        const Job checkpoint = [&](const AnyFs& fs) {
            return delta::write_checkpoint(fs, table.clock, table.root).version == 8;
        };
        crash_everywhere(table, checkpoint, [&](const MemoryFs& memory) {
            CHECK_FALSE(delta::plan_checkpoint(AnyFs(memory), table.clock, table.root).needed);
        });
    }
}

}  // namespace dredge::test
