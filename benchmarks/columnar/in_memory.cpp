// Merges the base.parquet and updates.parquet in DREDGE_BENCH_INPUT, which compare_columnar_merge.py
// writes, after loading them into memory.
#include <dredge/codec/parquet.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/merge/columnar.hpp>

#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

namespace {

void merge_in_memory(benchmark::State& state) {
    const auto folder = dredge::test::environment("DREDGE_BENCH_INPUT");
    if (!folder) {
        state.SkipWithError("run it through ./dev bench columnar_merge");
        return;
    }
    static const auto base = dredge::read_parquet(dredge::PosixFs{}, *folder + "/base.parquet").to_table();
    static const auto updates = dredge::read_parquet(dredge::PosixFs{}, *folder + "/updates.parquet").to_table();
    for ([[maybe_unused]] const auto iteration : state) {
        const auto merged = dredge::merge_batches(dredge::Merger<dredge::EventTime<>>{}, {"base", base},
                                                  {{"updates", updates}}, {.key = {"id"}, .order_by = {"ts"}})
                                .to_table();
        state.counters["rows"] = static_cast<double>(merged->num_rows());
    }
}

BENCHMARK(merge_in_memory)->UseRealTime()->MeasureProcessCPUTime()->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
