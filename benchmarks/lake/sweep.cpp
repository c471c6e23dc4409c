// Finds and plans the lake that DREDGE_BENCH_LAKE names. compare_lake.py makes it.

#include <dredge/fs/posix.hpp>
#include <dredge/lake/sweep.hpp>

#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

namespace {

void plan_lake(benchmark::State& state) {
    const auto root = dredge::test::environment("DREDGE_BENCH_LAKE");
    if (!root) {
        state.SkipWithError("set DREDGE_BENCH_LAKE, or run ./dev bench");
    }
    for ([[maybe_unused]] const auto iteration : state) {
        const dredge::lake::Lake lake = dredge::lake::find_tables(dredge::AnyFs(dredge::PosixFs{}), *root);
        std::size_t files = 0;
        for (const dredge::lake::TablePlan& plan : dredge::lake::plan_sweep(dredge::SystemClock{}, lake.tables)) {
            files += plan.file_count();
        }
        state.counters["files"] = static_cast<double>(files);
    }
}

BENCHMARK(plan_lake)->Iterations(1)->UseRealTime();

}  // namespace
