// Reads the merge-on-read table in DREDGE_BENCH_INPUT, and first writes it if it is not there.
#include <dredge/fs/posix.hpp>
#include <dredge/hudi.hpp>
#include <dredge/hudi/detail/plan_read.hpp>

#include "hudi/table_builder.hpp"
#include "support/peak_memory.hpp"
#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

#include <random>

namespace {

using namespace dredge;

constexpr std::size_t group_count = 20;
constexpr std::size_t rows_per_group = 500'000;
constexpr int log_commits = 2;

test::HudiRow random_row(std::size_t key, std::uint64_t first_ts, std::mt19937_64& random) {
    return {"order-" + detail::zero_padded(static_cast<std::int64_t>(key), 10), first_ts + (random() % 1000),
            "customer-" + std::to_string(random() % 1'000'000), static_cast<double>(random() % 100'000) / 100};
}

/// Each commit updates a tenth of every group's rows, in random order. A third of the updates are late.
void write_table(const std::string& path) {
    test::HudiBuilder table(AnyFs(PosixFs{}), path);
    std::mt19937_64 random(1);
    std::vector<std::size_t> order(rows_per_group);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    for (int time = 1; time <= 1 + log_commits; ++time) {
        for (std::size_t group = 0; group < group_count; ++group) {
            const std::size_t count = time == 1 ? rows_per_group : rows_per_group / 10;
            test::HudiRows rows;
            for (std::size_t i = 0; i < count; ++i) {
                const std::size_t key = time == 1 ? i : order[(time * count) + i];
                rows.push_back(random_row((key * group_count) + group, time == 1 ? 0 : 200, random));
            }
            table.group("group-" + std::to_string(group));
            time == 1 ? table.base(time, rows) : table.log(time, test::avro_block(time, rows));
        }
        table.commit(time);
    }
}

std::string table_path() {
    const std::string path = test::environment("DREDGE_BENCH_INPUT").value_or("build/bench-input/hudi");
    if (list_folder(PosixFs{}, join_path(path, ".hoodie/timeline")).size() <= log_commits) {
        write_table(path);
    }
    return path;
}

void drain(benchmark::State& state, const detail::BatchCursor& next) {
    double rows = 0;
    while (const auto batch = next()) {
        rows += static_cast<double>(batch->num_rows());
    }
    state.counters["rows"] = rows;
    state.counters["peak_mib"] = test::peak_resident_mib();
}

void hudi_streamed(benchmark::State& state) {
    const std::string path = table_path();
    for ([[maybe_unused]] const auto iteration : state) {
        const BatchStream rows = hudi::read(PosixFs{}, hudi::open_table(PosixFs{}, path));
        drain(state, [&] { return rows.next(); });
    }
}

/// The hudi package returns the whole table, so this is what is compared with it.
void hudi_collected(benchmark::State& state) {
    const std::string path = table_path();
    for ([[maybe_unused]] const auto iteration : state) {
        const auto rows = hudi::read(PosixFs{}, hudi::open_table(PosixFs{}, path)).to_table();
        state.counters["rows"] = static_cast<double>(rows->num_rows());
    }
}

/// Decodes the same base files and log blocks to Arrow, on the same threads, and merges nothing.
void hudi_unmerged(benchmark::State& state) {
    const std::string path = table_path();
    for ([[maybe_unused]] const auto iteration : state) {
        const auto scan = hudi::detail::plan_scan(AnyFs(PosixFs{}), hudi::open_table(PosixFs{}, path), nullptr, {});
        const auto read_group = [&](std::size_t group) -> detail::BatchCursor {
            return [inputs = scan->inputs_of_group(group)] {
                const auto change = inputs.second().batch;
                return change ? change : inputs.first().batch;
            };
        };
        drain(state,
              detail::concatenate(detail::numbered_parts(scan->group_count(), read_group), 0, detail::PartOrder::any));
    }
}

BENCHMARK(hudi_streamed)->UseRealTime()->MeasureProcessCPUTime()->Iterations(1)->Unit(benchmark::kMillisecond);
BENCHMARK(hudi_collected)->UseRealTime()->MeasureProcessCPUTime()->Iterations(1)->Unit(benchmark::kMillisecond);
BENCHMARK(hudi_unmerged)->UseRealTime()->MeasureProcessCPUTime()->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
