// Each benchmark runs on the table that DREDGE_BENCH_TABLE names. The scripts in peers/ make them.

#include <dredge/delta.hpp>
#include <dredge/fs/posix.hpp>

#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

namespace {

using namespace dredge;

/// `job` returns how many files it handled, which the scripts compare with the rivals' answers.
void on_table(benchmark::State& state, std::size_t (*job)(const std::string&)) {
    const auto table = test::environment("DREDGE_BENCH_TABLE");
    if (!table) {
        state.SkipWithError("set DREDGE_BENCH_TABLE, or run ./dev bench");
    }
    for ([[maybe_unused]] const auto iteration : state) {
        state.counters["files"] = static_cast<double>(job(*table));
    }
}

std::size_t snapshot(const std::string& table) { return delta::load_snapshot(PosixFs{}, table).files.size(); }

std::size_t with_details(const std::string& table) {
    return delta::load_snapshot(PosixFs{}, table, {.details = true}).details.size();
}

std::size_t checkpoint(const std::string& table) {
    return delta::write_checkpoint(PosixFs{}, SystemClock{}, table).actions;
}

std::size_t cleanup(const std::string& table) {
    return dredge::apply(PosixFs{}, delta::plan_cleanup(PosixFs{}, SystemClock{}, table)).removed.size();
}

std::size_t vacuum_plan(const std::string& table) {
    return delta::plan_vacuum(PosixFs{}, SystemClock{}, table).file_count();
}

BENCHMARK_CAPTURE(on_table, snapshot, snapshot)->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(on_table, with_details, with_details)->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(on_table, checkpoint, checkpoint)->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(on_table, cleanup, cleanup)->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(on_table, vacuum_plan, vacuum_plan)->Iterations(1)->UseRealTime();

}  // namespace
