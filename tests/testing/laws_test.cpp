// Each model here would make Dredge lose data or hang, so its law suite must reject it.
#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/testing.hpp>

#include "support/support.hpp"

#include <functional>
#include <mutex>

namespace dredge::test {
namespace {

using Visitor = std::function<bool(FileInfo&&)>;
using Paths = std::span<const std::string_view>;

/// A sound store, until one of its hooks is set.
struct HookedFs {
    MemoryFs inner;
    std::function<void(FileInfo&)> on_listed = [](FileInfo& /*file*/) {};
    std::function<void(FileInfo&)> on_stat = [](FileInfo& /*file*/) {};
    std::function<void(std::vector<Removal>&)> on_removed = [](std::vector<Removal>& /*results*/) {};
    /// What it returns is held during the operation.
    std::function<std::shared_ptr<void>()> on_start = [] { return nullptr; };
    std::size_t most_listed = SIZE_MAX;

    void list(std::string_view folder, std::string_view from, const Visitor& visit) const {
        const auto held = on_start();
        std::size_t count = 0;
        inner.list(folder, from, [&](FileInfo&& file) {
            on_listed(file);
            return count++ < most_listed && visit(std::move(file));
        });
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        const auto held = on_start();
        std::optional<FileInfo> file = inner.stat(path);
        if (file) {
            on_stat(*file);
        }
        return file;
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const { return inner.read(path, range); }
    [[nodiscard]] auto create(std::string_view path, WriteMode mode) const { return inner.create(path, mode); }
    void move(std::string_view root, std::string_view from, std::string_view to) const { inner.move(root, from, to); }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, Paths paths) const {
        std::vector<Removal> results = inner.remove(root, paths);
        on_removed(results);
        return results;
    }
};

struct HookedClock {
    std::function<Time()> now;
};

bool includes_law(const testing::Violations& violations, std::string_view law) {
    return std::ranges::any_of(violations, [&](const std::string& line) { return mentions(line, law); });
}

bool breaks(const HookedFs& fs, std::string_view law) {
    return includes_law(testing::check_file_system_laws(fs, "scratch"), law);
}

template <class Mutex>
HookedFs locking_fs() {
    const auto mutex = std::make_shared<Mutex>();
    return {.on_start = [mutex] { return std::make_shared<std::unique_lock<Mutex>>(*mutex); }};
}

void forget_time(FileInfo& file) { file.modified = {}; }

}  // namespace

TEST_CASE("the laws reject a listing without sizes, without times, or without its end") {
    CHECK(breaks({.on_listed = [](FileInfo& file) { file.bytes = 0; }}, "size"));
    CHECK(breaks({.on_listed = forget_time}, "the time that stat gives"));
    CHECK(breaks({.on_listed = [](FileInfo& file) { file.modified = SystemClock::now(); }}, "keeps its time"));
    CHECK(breaks({.most_listed = 1000}, "past 1,000"));

    const HookedFs timeless{.on_listed = forget_time, .on_stat = forget_time};
    CHECK(includes_law(testing::check_file_system_laws(timeless, "scratch", SystemClock{}), "when it was written"));
}

TEST_CASE("the laws reject a delete that answers for other paths than it was given") {
    using Results = std::vector<Removal>;
    CHECK(breaks({.on_removed = [](Results& results) { results.clear(); }}, "answers for each"));
    CHECK(breaks({.on_removed = [](Results& results) { results.emplace_back(); }}, "answers for each"));
    CHECK(breaks({.on_removed = [](Results& results) { std::ranges::reverse(results); }}, "in the order"));
    const auto first_page = [](Results& results) { results.resize(std::min<std::size_t>(results.size(), 1000)); };
    CHECK(breaks({.on_removed = first_page}, "more than 1,000"));

    const testing::FaultyFs wrapped(HookedFs{.on_removed = [](Results& results) { results.clear(); }});
    const std::string_view path = "a";
    CHECK(wrapped.remove("", {&path, 1}).at(0).outcome == Removal::Outcome::failed);
}

TEST_CASE("the laws reject a store that `visit` cannot use, even one that hangs") {
    CHECK(breaks(locking_fs<std::mutex>(), "`visit` may use"));
    CHECK(testing::check_file_system_laws(locking_fs<std::recursive_mutex>(), "scratch").empty());

    const auto refuse_nested_use = [] {
        thread_local std::weak_ptr<void> running;
        if (!running.expired()) {
            throw Error(ErrorKind::io, "", "the connection is busy");
        }
        std::shared_ptr<void> operation = std::make_shared<int>();
        running = operation;
        return operation;
    };
    CHECK(breaks({.on_start = refuse_nested_use}, "`visit` may use"));
}

TEST_CASE("the laws reject a clock that runs in other units or from another start, and a store dated by one") {
    const auto since_1970 = [] { return SystemClock::now().time_since_epoch(); };
    const Time started = SystemClock::now();
    const std::vector<HookedClock> clocks{
        {[=] { return Time{since_1970() * 1000}; }},
        {[=] { return Time{since_1970() / 1000}; }},
        {[=] { return Time{SystemClock::now() - started}; }},
        {[] { return SystemClock::now() + std::chrono::hours{1}; }},
    };
    // Each check waits for a tick, so they run together.
    std::vector<testing::Violations> found(2 * clocks.size());
    detail::parallel_for(found.size(), found.size(), [&](std::size_t i) {
        const HookedClock& clock = clocks[i / 2];
        found[i] = i % 2 == 0 ? testing::check_clock_laws(clock)
                              : testing::check_file_system_laws(HookedFs{MemoryFs(clock)}, "scratch");
    });
    for (const testing::Violations& violations : found) {
        CHECK(includes_law(violations, "milliseconds since 1970"));
    }
}

TEST_CASE("a manual or frozen clock is lawful, and so is a store dated by one") {
    const HookedClock frozen{[] { return Time{std::chrono::days{3}}; }};
    CHECK(testing::check_clock_laws(frozen).empty());
    CHECK(testing::check_clock_laws(ManualClock{}).empty());
    CHECK(testing::check_file_system_laws(MemoryFs(frozen), "scratch", frozen).empty());
    CHECK(testing::check_file_system_laws(AnyFs(MemoryFs(ManualClock{})), "scratch").empty());
}

}  // namespace dredge::test
