#include <dredge/core/apply.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/testing.hpp>

#include "support/support.hpp"

namespace dredge::test {
namespace {

/// Stores the files of the given stage sizes, named "<stage>-<number>", and plans them all.
Plan stored_plan(const MemoryFs& fs, const std::vector<int>& stage_sizes) {
    Plan plan;
    plan.root = "table";
    plan.versions_lost = {7};
    for (const int size : stage_sizes) {
        const std::string prefix = std::to_string(plan.stages.size()) + "-";
        Stage& stage = plan.stages.emplace_back();
        for (int i = 0; i < size; ++i) {
            stage.push_back({prefix + std::to_string(i), 3, "test"});
            write_file(fs, join_path(plan.root, stage.back().path), "abc");
        }
    }
    return plan;
}

}  // namespace

TEST_CASE("apply deletes in batches of 1,000, and counts only what it deleted" * doctest::test_suite("concurrent")) {
    const MemoryFs fs;
    Plan plan = stored_plan(fs, {2500, 10});
    plan.stages[1].push_back({"already-gone", 99});
    const testing::CountingFs counted(fs);
    std::size_t last_progress = 0;
    const auto progress = [&](std::size_t done, std::size_t /*total*/) { last_progress = done; };

    const Receipt receipt = dredge::apply(counted, plan, {.threads = 2, .progress = progress});
    CHECK(receipt.ok());
    CHECK(receipt.removed.size() == 2510);
    CHECK(receipt.bytes() == 2510 * 3);
    CHECK(counted.calls(testing::Operation::remove) == 4);
    CHECK(last_progress == 2511);
    CHECK(fs.paths().empty());
}

TEST_CASE("a failed delete is reported, and keeps later stages from starting") {
    const MemoryFs fs;
    const testing::FaultyFs faulty(fs);
    faulty.script().inject(1, testing::Fault::fail);
    const Receipt receipt = dredge::apply(faulty, stored_plan(fs, {3, 2}));
    REQUIRE(receipt.failed.size() == 1);
    CHECK(receipt.failed[0].path == "0-1");
    CHECK(receipt.removed.size() == 2);
    CHECK(receipt.held.at(0).files == 2);
    CHECK(fs.paths() == std::vector<std::string>{"table/0-1", "table/1-0", "table/1-1"});
}

TEST_CASE("apply refuses a plan that leaves its root before deleting anything") {
    for (const char* path : {"../other", "/etc/x", "a/../../b", "", "a//b", "."}) {
        const MemoryFs fs;
        Plan plan = stored_plan(fs, {1});
        plan.stages.push_back({{path}});
        CHECK(error_of([&] { return dredge::apply(fs, plan); }).kind() == ErrorKind::refused);
        CHECK(fs.paths().size() == 1);
    }
}

TEST_CASE("a guard is asked between rounds") {
    const MemoryFs fs;
    Plan plan = stored_plan(fs, {2001});
    plan.needs_guard = true;
    CHECK(error_of([&] { return dredge::apply(fs, plan); }).kind() == ErrorKind::refused);

    int calls = 0;
    SUBCASE("and what it names is spared") {
        const Guard guard = [&] {
            return ++calls == 2 ? std::vector<std::string>{"0-2000"} : std::vector<std::string>{};
        };
        CHECK(dredge::apply(fs, plan, {.threads = 1, .guard = guard}).ok());
        CHECK(fs.paths() == std::vector<std::string>{"table/0-2000"});
    }
    SUBCASE("and its failure ends the run") {
        const Guard guard = [&] {
            return ++calls == 2 ? throw Error(ErrorKind::io, "log", "unreachable") : std::vector<std::string>{};
        };
        const Receipt receipt = dredge::apply(fs, plan, {.threads = 1, .guard = guard});
        CHECK(receipt.failed.at(0).error == "log: unreachable");
        CHECK(fs.paths().size() == 1001);
    }
}

TEST_CASE("a stopped run has a true receipt") {
    const MemoryFs fs;
    std::stop_source stop;
    const auto progress = [&](std::size_t /*done*/, std::size_t /*total*/) { stop.request_stop(); };
    const Receipt receipt =
        dredge::apply(fs, stored_plan(fs, {1500}), {.threads = 1, .stop = stop.get_token(), .progress = progress});
    CHECK(receipt.cancelled);
    CHECK(receipt.removed.size() == 1000);
    CHECK(fs.paths().size() == 500);

    CHECK(dredge::apply(fs, stored_plan(fs, {1}), {.stop = stop.get_token()}).versions_lost.empty());
}

TEST_CASE("with an approved plan, only files in both go") {
    const MemoryFs fs;
    const Plan approved = stored_plan(fs, {2});
    const Receipt receipt = dredge::apply(fs, stored_plan(fs, {3}), {.approved = &approved});
    CHECK(receipt.held.at(0).files == 1);
    CHECK(fs.paths() == std::vector<std::string>{"table/0-2"});
}

TEST_CASE("parallel_for rethrows the first failure in order" * doctest::test_suite("concurrent")) {
    const auto fail_from_ten = [](std::size_t i) {
        if (i >= 10) {
            throw Error(ErrorKind::io, "", std::to_string(i));
        }
    };
    CHECK(error_of([&] { detail::parallel_for(1000, 4, fail_from_ten); }).message() == "10");
}

}  // namespace dredge::test
