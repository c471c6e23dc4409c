// Traces DREDGE_BENCH_WHERE in the tables that DREDGE_BENCH_TABLES has on its lines. compare_nightly.py sets them.

#include <dredge/lake/trace.hpp>

#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

#include <set>
#include <sstream>
#include <string>

namespace {

void trace_tables(benchmark::State& state) {
    const auto tables = dredge::test::environment("DREDGE_BENCH_TABLES");
    const auto where = dredge::test::environment("DREDGE_BENCH_WHERE");
    if (!tables || !where) {
        state.SkipWithError("run ./dev bench nightly");
        return;
    }
    const dredge::lake::Session session({});
    for ([[maybe_unused]] const auto iteration : state) {
        std::set<std::string> files;
        std::istringstream lines(*tables);
        for (std::string table; std::getline(lines, table);) {
            for (const auto& place : dredge::lake::trace_rows(session, table, {.where = *where}).found) {
                if (place.rows != 0) {
                    files.insert(table + place.path);
                }
            }
        }
        state.counters["files"] = static_cast<double>(files.size());
    }
}

BENCHMARK(trace_tables)->Iterations(1)->UseRealTime();

}  // namespace
