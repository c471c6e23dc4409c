// Log cleanup through its policies, beside the same work written by hand for one file system.
// compare_delta_cleanup.py counts the instructions of each, on one thread.

#include <dredge/delta/log_cleanup.hpp>
#include <dredge/fs/memory.hpp>

#include "delta/placeholder_log.hpp"

#include <benchmark/benchmark.h>

namespace {

using namespace dredge;
using namespace dredge::delta::detail;

constexpr Time now{std::chrono::days{100}};
constexpr std::chrono::days retention{30};

[[gnu::noinline]] std::size_t with_policies(const MemoryFs& fs, const ManualClock& clock) {
    return delta::cleanup_expired_logs(fs, clock, "t", retention, {.threads = 1});
}

/// The expired part of the log, and the first version to keep.
std::pair<std::vector<LogFile>, std::int64_t> scan_by_hand(const MemoryFs& fs) {
    std::vector<LogFile> log;
    fs.list("t/_delta_log", first_log_name,
            [&](FileInfo&& file) { return log.emplace_back(std::move(file)).modified <= now - retention; });
    const Checkpoint newest = expired_checkpoints(log, now - retention).back();
    const std::string path = "t/_delta_log/" + newest.parts[0].name;
    const bool is_whole =
        fs.read(path, {newest.parts[0].bytes - 8, 8}).ends_with("PAR1") && fs.read(path, {0, 4}) == "PAR1";
    return {std::move(log), is_whole ? newest.version : 0};
}

std::vector<Removal> remove_by_hand(const MemoryFs& fs, const auto& files, auto path_of) {
    std::vector<std::string_view> paths;
    paths.reserve(files.size());
    for (const auto& file : files) {
        paths.push_back(std::invoke(path_of, file));
    }
    return fs.remove("t", paths);
}

/// The same algorithm: plan, check the paths, delete in batches, and keep a receipt.
[[gnu::noinline]] std::size_t without_policies(const MemoryFs& fs, const ManualClock& /*clock*/) {
    const auto [log, first_kept] = scan_by_hand(fs);
    std::vector<Stage> stages = superseded_files(log, first_kept);
    std::vector<PlannedFile> removed;
    removed.reserve(stages[0].size() + stages[1].size());
    for (Stage& stage : stages) {
        for (const PlannedFile& file : stage) {
            require_inside("t", file.path);
        }
        for (std::size_t first = 0; first < stage.size(); first += 1000) {
            const auto batch = std::span(stage).subspan(first, std::min<std::size_t>(1000, stage.size() - first));
            const std::vector<Removal> results = remove_by_hand(fs, batch, &PlannedFile::path);
            for (std::size_t i = 0; i < batch.size(); ++i) {
                if (results[i].outcome == Removal::Outcome::removed) {
                    removed.push_back(std::move(batch[i]));
                }
            }
        }
    }
    return removed.size();
}

/// For scale: no plan, no check of the paths and no receipt.
[[gnu::noinline]] std::size_t without_a_plan(const MemoryFs& fs, const ManualClock& /*clock*/) {
    const auto [log, first_kept] = scan_by_hand(fs);
    std::vector<std::string> paths;
    for (const LogFile& file : log) {
        if (file.parsed.version < first_kept && !file.is(LogKind::other)) {
            paths.push_back(in_log(file.name));
        }
    }
    return std::ranges::count(remove_by_hand(fs, paths, std::identity{}), Removal::Outcome::removed, &Removal::outcome);
}

void in_memory(benchmark::State& state, std::size_t (*clean)(const MemoryFs&, const ManualClock&)) {
    const ManualClock clock(now);
    for ([[maybe_unused]] const auto iteration : state) {
        state.PauseTiming();
        const MemoryFs fs;
        test::for_each_placeholder(state.range(0), [&](const std::string& name, std::string_view content) {
            fs.put("t/_delta_log/" + name, std::string(content), Time{});
        });
        state.ResumeTiming();
        if (std::cmp_not_equal(clean(fs, clock), state.range(0) - 1)) {
            state.SkipWithError("the wrong number of files was deleted");
        }
    }
}

BENCHMARK_CAPTURE(in_memory, with_policies, with_policies)->Arg(20'000)->UseRealTime();
BENCHMARK_CAPTURE(in_memory, without_policies, without_policies)->Arg(20'000)->UseRealTime();
BENCHMARK_CAPTURE(in_memory, without_a_plan, without_a_plan)->Arg(20'000)->UseRealTime();

}  // namespace
