#include <dredge/fs.hpp>
#include <dredge/merge/files.hpp>

#include "support/support.hpp"

#include <cstddef>
#include <cstdint>
#include <string>

namespace dredge::test {

namespace {

std::string numbered_csv(int first, int count) {
    std::string text = "id,value\n";
    for (int id = first; id < first + count; ++id) {
        text += std::to_string(id) + "," + std::to_string(first) + "\n";
    }
    return text;
}

}  // namespace

TEST_SUITE("concurrent") {
    TEST_CASE("files are read, merged and written alike on any threads and within any budget") {
        const AnyFs fs{MemoryFs{}};
        write_file(fs, "base.csv", numbered_csv(0, 70'000));
        write_parquet(fs, "base.parquet", read_csv(fs, "base.csv"), 3);
        for (int part = 1; part <= 3; ++part) {
            write_file(fs, "changes/" + std::to_string(part) + ".csv", numbered_csv(part * 30'000, 2'000));
        }
        const auto merged = [&](std::size_t threads, std::uint64_t memory_bytes) {
            FileMerge merge({.merge = {.key = {"id"}, .memory_budget_bytes = memory_bytes, .threads = threads}});
            write_parquet(fs, "out.parquet", merge.add(fs, "base.parquet").add(fs, "changes").rows(), threads);
            CHECK(write_json_lines(fs, "out.jsonl", read_parquet(fs, "out.parquet", threads), threads) == 72'000);
            return read_file(fs, "out.jsonl");
        };
        const std::string in_memory = merged(1, 1U << 30U);
        CHECK((merged(4, 1U << 30U) == in_memory));
        CHECK((merged(3, 50'000) == merged(1, 50'000)));

        const Executor tight({.cores = 8, .memory_bytes = 1});
        CHECK((tight.run([&] { return merged(3, 1U << 30U); }) == in_memory));
        CHECK(tight.has_spare_memory());
        CHECK(tight.team(Work::computing, 8).size() == 8);
    }

    TEST_CASE("a large file is synced beside its writer") {
        const ScratchFolder scratch;
        const std::string block(std::size_t{8} << 20U, 'x');
        auto writer = PosixFs::create(scratch / "large", WriteMode::replace);
        for (int i = 0; i < 10; ++i) {
            writer.write(block);
        }
        writer.commit();
        CHECK(PosixFs::stat(scratch / "large")->bytes == 10 * block.size());
    }
}

}  // namespace dredge::test
