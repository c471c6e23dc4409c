#include <dredge/codec/json_lines.hpp>
#include <dredge/fs.hpp>
#include <dredge/hudi.hpp>
#include <dredge/lake.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include "delta/test_table.hpp"
#include "hudi/table_builder.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// With rows_test.cpp and the "concurrent" tests of the other suites, this reaches every use of the executor.
namespace dredge::test {

namespace {

constexpr std::size_t busy_threads = 4;

void write_busy_delta(const ManualClock& clock, const MemoryFs& memory, const std::string& root, bool is_v2) {
    DeltaTable table(
        clock, memory, root,
        {{"delta.checkpointPolicy", is_v2 ? "v2" : "classic"}, {"delta.checkpoint.writeStatsAsStruct", "true"}},
        {"v2Checkpoint"});
    for (int commit = 0; commit < 12; ++commit) {
        std::vector<nlohmann::json> actions;
        for (int i = 0; i < 8; ++i) {
            const std::string path = "p=" + std::to_string(i) + "/f" + std::to_string(commit) + ".parquet";
            table.put(path);
            actions.push_back(DeltaTable::add(path, {{"stats", R"({"numRecords":1,"minValues":{"id":1}})"}}));
        }
        table.commit(actions);
        if (commit == 8) {
            table.overwrite();
            static_cast<void>(delta::write_checkpoint(memory, clock, root, {.threads = busy_threads}));
        }
    }
}

/// Commits `count` files, and a V2 checkpoint with a sidecar for each. Those come from tables of one file.
void checkpoint_in_sidecars(DeltaTable& table, int count) {
    std::vector<nlohmann::json> adds;
    std::string sidecar_lines;
    for (int i = 0; i < count; ++i) {
        const std::string path = "p=" + std::to_string(i) + "/f.parquet";
        table.put(path);
        adds.push_back(DeltaTable::add(path, {{"stats", R"({"numRecords":1,"minValues":{"id":1}})"}}));
        DeltaTable single({{"delta.checkpointPolicy", "v2"}}, {"v2Checkpoint"});
        single.commit({adds.back()});
        const std::string sidecar = single.checkpoint().front();
        table.put(sidecar, single.content(sidecar));
        const nlohmann::json fields{{"path", dredge::detail::base_name(sidecar)},
                                    {"sizeInBytes", single.content(sidecar).size()},
                                    {"modificationTime", 1}};
        sidecar_lines += nlohmann::json{{"sidecar", fields}}.dump() + '\n';
    }
    table.commit(adds);
    table.put(DeltaTable::log_path(1, "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"),
              R"({"checkpointMetadata":{"version":1}})"
              "\n" +
                  table.content(DeltaTable::log_path(0)) + sidecar_lines);
}

void write_busy_iceberg(const ManualClock& clock, const MemoryFs& memory, const std::string& root) {
    const testing::IcebergTableWriter writer(AnyFs(memory), clock, root);
    const auto path = [](int i) { return "data/p" + std::to_string(i) + "/f.parquet"; };
    for (int i = 0; i < 12; ++i) {
        writer.append({path(i)}, i % 2 == 0 ? DeltaTable::Paths{} : DeltaTable::Paths{path(i - 1)});
        write_file(memory, root + "/metadata/stray" + std::to_string(i) + ".metadata.json", "{}");
    }
}

void write_busy_hudi(const MemoryFs& memory, const std::string& root) {
    HudiBuilder table(AnyFs(memory), root);
    for (int i = 0; i < 6; ++i) {
        const std::string id = std::to_string(100 + i);
        table.group(id, "p" + id).base(1 + i, {{id, 1, "old"}}).commit(1 + i);
        table.log(10 + i, avro_block(10 + i, {{id, 2, "new"}}) + avro_block(10 + i, {{id, 3, "newest"}}))
            .commit(10 + i);
    }
}

}  // namespace

TEST_SUITE("concurrent") {
    TEST_CASE("a lake is examined, swept, put back and emptied on many threads, as on one") {
        for (const std::string root : {"/lake", "mem://lake"}) {
            CAPTURE(root);
            const ManualClock clock(Time{days{20'000}});
            const MemoryFs memory(clock);
            const AnyFs fs(memory);
            write_busy_delta(clock, memory, root + "/a", false);
            write_busy_delta(clock, memory, root + "/b", true);
            write_busy_iceberg(clock, memory, root + "/c");
            write_busy_hudi(memory, root + "/d");
            clock.advance(days{40});

            const auto tables = lake::find_tables(fs, root, {.threads = busy_threads}).tables;
            const auto report = lake::examine(clock, tables, {.threads = busy_threads});
            CHECK(lake::as_json(report) == lake::as_json(lake::examine(clock, tables, {.threads = 1})));

            const std::vector<std::string> paths{root + "/a", root + "/b", root + "/c"};
            const auto sweep = [&](const std::string& run) {
                const lake::SweepOptions options{.trash_run = run, .threads = busy_threads};
                const auto receipts =
                    lake::apply_sweep(clock, tables, lake::plan_sweep(clock, tables, options), options);
                CHECK(std::ranges::all_of(receipts, &lake::TableReceipt::ok));
                return receipts.at(0).bytes();
            };
            const std::uint64_t trashed = sweep("first");
            CHECK(trashed > 0);
            CHECK(lake::undo(fs, paths, "first", {.threads = busy_threads}).size() == 3);
            CHECK(sweep("second") == trashed);
            CHECK(lake::empty_trash(fs, clock, root, paths, {.threads = busy_threads}).bytes() > trashed);
        }
    }

    TEST_CASE("one Delta table and one Iceberg handle serve several threads") {
        const ManualClock clock(Time{days{20'000}});
        const MemoryFs memory(clock);
        write_busy_delta(clock, memory, "/a", true);
        write_busy_iceberg(clock, memory, "/c");
        clock.advance(days{40});
        const delta::Table table = delta::open_table(memory, "/a");
        const iceberg::TableHandle handle = iceberg::load_table(memory, iceberg::PathCatalog(memory), "/c");
        std::vector<std::uint64_t> found(6);
        Executor({.cores = 12}).for_each(Work::computing, found.size(), [&](std::size_t i) {
            found[i] = delta::plan_vacuum(table, clock.now()).bytes() +
                       delta::plan_cleanup(table, clock.now()).bytes() +
                       iceberg::plan_expiry(handle, clock.now()).bytes() +
                       iceberg::files_json(handle.fs(), handle.state()).files +
                       iceberg::scan_json(handle.fs(), handle.state(), {}).report.manifests_read;
        });
        CHECK(std::ranges::count(found, found.front()) == 6);

        const lake::CatalogSource source{
            {"x", "y", "z"}, [&](const std::string& /*name*/) { return lake::folder_access(handle.fs(), "/c"); }};
        CHECK(lake::find_tables(source).tables.at(2).path == "/c");
    }

    TEST_CASE("a checkpoint of several sidecars is read, checked and written again on many threads") {
        DeltaTable table({{"delta.checkpointPolicy", "v2"}, {"delta.checkpoint.writeStatsAsStruct", "true"}},
                         {"v2Checkpoint"});
        checkpoint_in_sidecars(table, 3);
        table.commit({table.remove("p=0/f.parquet")});
        const delta::Table opened = delta::open_table(table.fs, table.root, {.threads = busy_threads});
        CHECK(delta::check_versions(opened).versions.back().readable());
        CHECK(delta::write_checkpoint(opened, table.clock.now()).actions > 3);
        CHECK(table.live() == DeltaTable::Paths{"p=1/f.parquet", "p=2/f.parquet"});
    }

    TEST_CASE("Hudi's file groups and log blocks are read on many threads") {
        const MemoryFs memory;
        write_busy_hudi(memory, "/d");
        const hudi::Table table = hudi::open_table(memory, "/d", {.threads = busy_threads});
        const auto rows = [&](std::size_t threads) {
            return sample_rows(hudi::read(memory, table, {.keep_order = true, .threads = threads}), 10).first_lines;
        };
        CHECK(rows(1).size() == 6);
        CHECK(rows(3) == rows(1));
        CHECK(rows(12) == rows(1));
    }
}

}  // namespace dredge::test
