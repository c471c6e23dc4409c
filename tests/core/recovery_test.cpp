#include <dredge/core/apply.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/testing.hpp>

#include "support/support.hpp"

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the wrappers are only ever used as themselves.
namespace dredge::test {
namespace {

using PathList = std::vector<std::string>;

Plan plan_of(const MemoryFs& fs, const std::string& root, const PathList& paths) {
    Plan plan;
    plan.root = root;
    Stage& stage = plan.stages.emplace_back();
    for (const std::string& path : paths) {
        write_file(fs, path.starts_with('/') ? path : join_path(root, path), "abc");
        stage.push_back({path, 3});
    }
    return plan;
}

/// Names `path` from its call number `first` on, counting from 1.
Guard wanting(const std::string& path, int first) {
    return [path, first, calls = std::make_shared<int>(0)] { return ++*calls >= first ? PathList{path} : PathList{}; };
}

struct SettingAsideFs : MemoryFs {
    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        for (const std::string_view path : paths) {
            move(root, path, join_path("aside", path));
        }
        return std::vector<Removal>(paths.size());
    }

    [[nodiscard]] bool bring_back(std::string_view root, std::string_view path) const {
        move(root, join_path("aside", path), path);
        return true;
    }
};

struct FailingToBringBackFs : SettingAsideFs {
    bool takes_effect = false;

    [[nodiscard]] bool bring_back(std::string_view root, std::string_view path) const {
        if (takes_effect) {
            std::ignore = SettingAsideFs::bring_back(root, path);
        }
        throw Error(ErrorKind::io, path, "timed out");
    }
};

struct MiscountingFs : MemoryFs {
    std::size_t answers = 0;

    [[nodiscard]] std::vector<Removal> remove(std::string_view /*root*/,
                                              std::span<const std::string_view> /*paths*/) const {
        return std::vector<Removal>(answers);
    }
};

}  // namespace

TEST_CASE("a file that is wanted once it has gone is named as lost") {
    const MemoryFs fs;
    const Plan plan = plan_of(fs, "/t", {"a", "b"});
    SUBCASE("by the look after the last round") {
        const Receipt receipt = dredge::apply(fs, plan, {.guard = wanting("a", 2)});
        CHECK_FALSE(receipt.ok());
        CHECK(receipt.lost == PathList{"a"});
        CHECK(receipt.failed.at(0).path == "a");
        CHECK(receipt.removed.size() == 2);
    }
    SUBCASE("even if the run was stopped") {
        std::stop_source stop;
        const auto progress = [&](std::size_t, std::size_t) { stop.request_stop(); };
        const ApplyOptions options{.guard = wanting("a", 2), .stop = stop.get_token(), .progress = progress};
        CHECK(dredge::apply(fs, plan, options).lost == PathList{"a"});
    }
    SUBCASE("even if its delete was reported as failed, but not if it is still there") {
        for (const testing::Fault fault : {testing::Fault::fail_after, testing::Fault::fail}) {
            const testing::FaultyFs faulty(fs.clone());
            faulty.script().inject(1, fault);
            const Receipt receipt = dredge::apply(faulty, plan, {.guard = wanting("a", 2)});
            CHECK(receipt.lost.size() == (fault == testing::Fault::fail ? 0 : 1));
        }
    }
}

TEST_CASE("a loss ends the run") {
    const MemoryFs fs;
    Plan plan = plan_of(fs, "/t", {"a"});
    plan.stages.push_back(plan_of(fs, "/t", {"b"}).stages[0]);
    CHECK(dredge::apply(fs, plan, {.guard = wanting("a", 2)}).lost == PathList{"a"});
    CHECK(fs.paths() == PathList{"/t/b"});
}

TEST_CASE("a file system that sets files aside gives a wanted one back, through AnyFs too") {
    const SettingAsideFs fs;
    Plan plan = plan_of(fs, "/t", {"a", "b"});
    Guard guard = wanting("a", 2);
    bool is_ok = true;
    SUBCASE("at the last look") {}
    SUBCASE("after a look that failed") {
        plan.stages.push_back(plan_of(fs, "/t", {"c"}).stages[0]);
        is_ok = false;
        guard = [calls = 0, later = wanting("a", 2)]() mutable {
            return ++calls == 2 ? throw Error(ErrorKind::io, "log", "unreachable") : later();
        };
    }
    const Receipt receipt = dredge::apply(AnyFs(fs), plan, {.guard = guard});
    CHECK(receipt.ok() == is_ok);
    CHECK(receipt.lost.empty());
    CHECK(receipt.bytes() == 3);
    CHECK(mentions(receipt.held.back().reason, "brought back"));
    CHECK(fs.stat("/t/a"));
}

TEST_CASE("when bringing a file back fails, it is lost only if it is not there") {
    for (const bool takes_effect : {false, true}) {
        FailingToBringBackFs fs;
        fs.takes_effect = takes_effect;
        const Receipt receipt = dredge::apply(fs, plan_of(fs, "/t", {"a"}), {.guard = wanting("a", 2)});
        CHECK(receipt.ok() == takes_effect);
        CHECK(receipt.removed.empty() == takes_effect);
        CHECK(receipt.lost == (takes_effect ? PathList{} : PathList{"a"}));
    }
}

TEST_CASE("apply refuses a guess, and the approval of another table") {
    const MemoryFs fs;
    Plan plan = plan_of(fs, "/lake/b", {"_delta_log/0.json"});
    plan.base.table_id = "new";
    Plan approved = plan;
    SUBCASE("a guess") { plan.is_guess = true; }
    SUBCASE("another root") { approved.root = "/lake/a"; }
    SUBCASE("an earlier table at the same root") { approved.base.table_id = "old"; }
    CHECK(error_of([&] { return dredge::apply(fs, plan, {.approved = &approved}); }).kind() == ErrorKind::refused);
    CHECK(fs.paths().size() == 1);
}

TEST_CASE("an approval holds under another scheme only for the table with the same id") {
    const MemoryFs fs;
    Plan plan = plan_of(fs, "s3://bucket/t", {"a"});
    Plan approved = plan;
    approved.root = "s3a://bucket/t";
    const auto apply = [&] { return dredge::apply(fs, plan, {.approved = &approved}); };
    CHECK(error_of(apply).kind() == ErrorKind::refused);
    plan.base.table_id = approved.base.table_id = "id";
    CHECK(apply().removed.size() == 1);
    approved.root = "s3a://other/t";
    CHECK(error_of(apply).kind() == ErrorKind::refused);
}

TEST_CASE("an approval holds under another spelling of the root, and without an id") {
    const MemoryFs fs;
    Plan plan = plan_of(fs, "/lake/b", {"a"});
    Plan approved = plan;
    plan.base.table_id = "new";
    approved.root = "file:///lake//b/";
    CHECK(dredge::apply(fs, plan, {.approved = &approved}).removed.size() == 1);
}

TEST_CASE("nothing goes if the plan's prerequisite is not approved") {
    const MemoryFs fs;
    const Plan approved = plan_of(fs, "/t", {"checkpoint"});
    Plan plan = plan_of(fs, "/t", {"hint", "checkpoint"});
    plan.prerequisite = "hint";
    CHECK(dredge::apply(fs, plan, {.approved = &approved}).held.at(0).files == 2);
    CHECK(fs.paths().size() == 2);
}

TEST_CASE("a remove that answers for the wrong number of paths fails them all, and ends the run") {
    for (const std::size_t answers : {0, 999, 1001}) {
        MiscountingFs fs;
        fs.answers = answers;
        PathList paths;
        for (int i = 0; i < 1500; ++i) {
            paths.push_back(std::to_string(i));
        }
        const Receipt receipt = dredge::apply(fs, plan_of(fs, "/t", paths), {.threads = 1});
        CHECK(receipt.removed.empty());
        CHECK(receipt.failed.size() == 1000);
        CHECK(receipt.held.at(0).files == 500);
    }
}

TEST_CASE("a whole path is deleted only inside one of the plan's places") {
    const MemoryFs fs;
    Plan plan = plan_of(fs, "/t", {"a", "/data/p=1/b", "c"});
    for (const char* place : {"/dat", "/data/p=1/b", "/other"}) {
        plan.places = {place};
        CHECK(error_of([&] { return dredge::apply(fs, plan); }).kind() == ErrorKind::refused);
    }
    plan.places = {"/data"};
    CHECK(dredge::apply(fs, plan).removed.size() == 3);
    CHECK(fs.paths().empty());
    plan.stages = {{{"/data/../t/a"}}};
    CHECK(error_of([&] { return dredge::apply(fs, plan); }).kind() == ErrorKind::refused);
}

}  // namespace dredge::test
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
