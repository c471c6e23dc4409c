// Planning on the table in DREDGE_BENCH_TABLE. benchmarks/peers/compare_iceberg_*.py write the tables.
#include <dredge/fs/posix.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>
#include <dredge/iceberg/detail/scan/pruner.hpp>
#include <dredge/table/detail/tree_listing.hpp>
#include <dredge/testing/counting_fs.hpp>

#include "support/peak_memory.hpp"
#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

#include <atomic>

namespace {

using namespace dredge;
using Fs = testing::CountingFs<PosixFs>;

/// `job` returns the number of files that it found.
void on_table(benchmark::State& state, std::size_t (*job)(const Fs&, const std::string&)) {
    const auto table = test::environment("DREDGE_BENCH_TABLE");
    if (!table) {
        state.SkipWithMessage("DREDGE_BENCH_TABLE is not set");
        return;
    }
    for ([[maybe_unused]] const auto iteration : state) {
        const Fs fs{PosixFs{}};
        state.counters["files"] = static_cast<double>(job(fs, *table));
        state.counters["reads"] = static_cast<double>(fs.calls(testing::Operation::read));
    }
    state.counters["peak_bytes"] = test::peak_resident_mib() * 1024 * 1024;
}

std::size_t scan(const Fs& fs, const std::string& table) {
    std::vector<iceberg::ScanTask> tasks;
    iceberg::plan_scan(fs, iceberg::open_table(fs, table), {.filter = iceberg::parse_filter("c0 = 4200")},
                       [&](iceberg::ScanTask&& task) { tasks.push_back(std::move(task)); });
    return tasks.size();
}

std::size_t expiry(const Fs& fs, const std::string& table) {
    return plan_expiry(fs, SystemClock{}, iceberg::PathCatalog(fs), table,
                       {.older_than = Duration{0}, .keep_last = 100})
        .file_count();
}

std::size_t orphans(const Fs& fs, const std::string& table) {
    return plan_orphan_removal(fs, SystemClock{}, iceberg::PathCatalog(fs), table,
                               {.older_than = Duration{0}, .force = true})
        .file_count();
}

std::size_t bare_listing(const Fs& fs, const std::string& table) {
    std::atomic<std::size_t> files = 0;
    detail::TreeListing(AnyFs(fs), table, 0).walk([&](const std::string&, const std::vector<FileInfo>& entries) {
        files += entries.size();
    });
    return files;
}

/// Passes over every entry, and keeps nothing.
std::size_t bare_manifests(const Fs& fs, const std::string& root) {
    const iceberg::Table table = iceberg::open_table(fs, root);
    const auto manifests = read_manifests(fs, table, *choose_snapshot(table.metadata()).snapshot);
    const AnyFs storage(fs);
    iceberg::detail::ManifestSource source(storage, table, true);
    std::atomic<std::size_t> files = 0;
    detail::parallel_for(manifests.size(), 0, [&](std::size_t i) {
        std::size_t entries = 0;
        source.read_entries(manifests[i], nullptr, {}, [&](const iceberg::detail::EntryReader&) { ++entries; });
        files += entries;
    });
    return files;
}

/// The floor: only reads and decompresses the manifests.
std::size_t inflate_only(const Fs& fs, const std::string& root) {
    const iceberg::Table table = iceberg::open_table(fs, root);
    const auto manifests = read_manifests(fs, table, *choose_snapshot(table.metadata()).snapshot);
    std::atomic<std::size_t> files = 0;
    detail::parallel_for(manifests.size(), 0, [&](std::size_t i) {
        const std::string bytes = read_file(fs, table.resolve(manifests[i].path));
        files += avro::Container(bytes, root).for_each_record([](avro::Cursor& block) {
            block.read_fixed(block.remaining());
        });
    });
    return files;
}

BENCHMARK_CAPTURE(on_table, scan, scan)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(on_table, expiry, expiry)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(on_table, orphans, orphans)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(on_table, bare_listing, bare_listing)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(on_table, bare_manifests, bare_manifests)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(on_table, inflate_only, inflate_only)->UseRealTime()->MeasureProcessCPUTime();

}  // namespace
