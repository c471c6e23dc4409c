#include <dredge/delta/log_cleanup.hpp>
#include <dredge/fs/posix.hpp>

#include "delta/placeholder_log.hpp"
#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

#include <fstream>

namespace {

std::size_t with_dredge(const std::string& table, std::int64_t /*commits*/) {
    const dredge::ManualClock later(dredge::SystemClock::now() + std::chrono::days{31});
    return dredge::delta::cleanup_expired_logs(dredge::PosixFs{}, later, table, std::chrono::days{30});
}

/// The floor: it is told which version to keep, and neither sorts nor checks anything.
std::size_t bare_loop(const std::string& table, std::int64_t commits) {
    const std::string first_kept = dredge::delta::detail::version_prefix(commits - 1);
    DIR* folder = ::opendir((table + "/_delta_log").c_str());
    std::size_t deleted = 0;
    while (const dirent* entry = ::readdir(folder)) {  // NOLINT(concurrency-mt-unsafe): one thread.
        struct stat status{};
        const bool is_file = ::fstatat(::dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode);
        if (is_file && entry->d_name < first_kept && ::unlinkat(::dirfd(folder), entry->d_name, 0) == 0) {
            ++deleted;
        }
    }
    ::closedir(folder);
    return deleted;
}

void on_tmpfs(benchmark::State& state, std::size_t (*clean)(const std::string&, std::int64_t)) {
    const dredge::test::ScratchFolder table("/dev/shm");
    std::filesystem::create_directory(table / "_delta_log");
    dredge::test::for_each_placeholder(state.range(0), [&](const std::string& name, std::string_view content) {
        std::ofstream(table / ("_delta_log/" + name)) << content;
    });
    for ([[maybe_unused]] const auto iteration : state) {
        if (std::cmp_not_equal(clean(table.path(), state.range(0)), state.range(0) - 1)) {
            state.SkipWithError("the wrong number of files was deleted");
        }
    }
}

BENCHMARK_CAPTURE(on_tmpfs, dredge, with_dredge)
    ->Arg(20'000)
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Iterations(1)
    ->UseRealTime();
BENCHMARK_CAPTURE(on_tmpfs, bare, bare_loop)->Arg(20'000)->Iterations(1)->UseRealTime();

}  // namespace
