#include <dredge/delta/log_cleanup.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/testing.hpp>

#include "support/support.hpp"

#include <random>
#include <set>
#include <thread>

namespace dredge::test {
namespace {

using Names = std::vector<std::string>;

constexpr Time cutoff{std::chrono::days{100}};
constexpr Time expired = cutoff - std::chrono::days{1};
constexpr Time young = cutoff + Duration{1};
constexpr std::string_view parquet_frame("PAR1footer\6\0\0\0PAR1", 18);
constexpr std::string_view json_frame = R"({"checkpointMetadata":{"version":3}}
{"protocol":{}}
{"metaData":{"schemaString":"}\"{"}}
)";

/// A log of placeholder files, named by a version and a suffix.
struct NamedLog {
    MemoryFs fs;

    void put(int version, const std::string& suffix, Time time, std::optional<std::string_view> content = {}) const {
        const std::string path = "t/_delta_log/" + detail::zero_padded(version, 20) + "." + suffix;
        fs.put(path, std::string(content.value_or(suffix.ends_with("parquet") ? parquet_frame : json_frame)), time);
    }

    void commits(int first, int last, Time time) const {
        for (int version = first; version <= last; ++version) {
            put(version, "json", time);
        }
    }

    template <FileSystem Fs>
    static std::size_t clean_through(const Fs& storage) {
        return delta::cleanup_expired_logs(storage, ManualClock(cutoff + std::chrono::days{30}), "t",
                                           std::chrono::days{30});
    }

    /// The files that a cleanup deletes, without their folder and leading zeros.
    [[nodiscard]] Names clean() const {
        const Names before = fs.paths();
        const std::size_t count = clean_through(fs);
        Names gone;
        for (const std::string& path : before) {
            if (!fs.stat(path)) {
                gone.push_back(std::to_string(std::stoi(path.substr(13, 20))) + path.substr(33));
            }
        }
        CHECK(count == gone.size());
        return gone;
    }
};

}  // namespace

static_assert(WallClock<std::chrono::system_clock> && WallClock<std::chrono::file_clock> && WallClock<ManualClock>);
static_assert(!WallClock<std::chrono::steady_clock>);

TEST_CASE("a standard clock tells the cutoff") {
    const auto deleted_with = [](auto clock) {
        const NamedLog log;
        const Time now = SystemClock::now();
        log.commits(0, 2, now - std::chrono::days{3});
        log.put(2, "checkpoint.parquet", now - std::chrono::days{3});
        return std::pair(delta::cleanup_expired_logs(log.fs, clock, "t", std::chrono::hours{73}),
                         delta::cleanup_expired_logs(log.fs, clock, "t", std::chrono::hours{71}));
    };
    const std::pair<std::size_t, std::size_t> only_the_shorter{0, 2};
    CHECK(deleted_with(std::chrono::system_clock{}) == only_the_shorter);
    CHECK(deleted_with(std::chrono::file_clock{}) == only_the_shorter);
}

/// Counts the deletes that come from another thread than the one that made it.
struct OneThreadFs : MemoryFs {
    std::thread::id owner = std::this_thread::get_id();
    std::shared_ptr<std::atomic<int>> strays = std::make_shared<std::atomic<int>>(0);

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a policy is found by its static type.
    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        *strays += std::this_thread::get_id() == owner ? 0 : 1;
        return MemoryFs::remove(root, paths);
    }
};

TEST_CASE("options give one thread, progress and a way to stop") {
    const NamedLog log;
    log.commits(0, 3500, expired);
    log.put(3500, "checkpoint.parquet", expired);
    const OneThreadFs fs{log.fs};
    const ManualClock clock(cutoff);
    const std::stop_source source;
    const delta::ExpiredLogOptions stopping{
        .threads = 1, .stop = source.get_token(), .progress = [&](std::size_t /*done*/, std::size_t total) {
            CHECK(total == 3500);
            std::stop_source(source).request_stop();
        }};
    CHECK(error_of([&] { delta::cleanup_expired_logs(fs, clock, "t", Duration{0}, stopping); }).kind() ==
          ErrorKind::cancelled);
    CHECK(delta::cleanup_expired_logs(fs, clock, "t", Duration{0}, {.threads = 1}) == 2500);
    CHECK(*fs.strays == 0);
}

TEST_CASE("cleanup deletes what comes before the newest expired checkpoint") {
    const NamedLog log;
    log.commits(0, 4, expired);
    log.commits(5, 6, young);
    log.put(1, "checkpoint.parquet", expired);
    log.put(1, "crc", expired);
    log.put(3, "checkpoint.parquet", expired);
    log.put(6, "checkpoint.parquet", young);
    CHECK(log.clean() == Names{"0.json", "1.checkpoint.parquet", "1.json", "2.json"});
    CHECK(log.clean().empty());
}

TEST_CASE("a file exactly at the cutoff has expired") {
    const NamedLog log;
    log.commits(0, 1, cutoff);
    log.put(1, "checkpoint.parquet", young);
    CHECK(log.clean().empty());
    log.put(1, "checkpoint.parquet", cutoff);
    CHECK(log.clean() == Names{"0.json"});
}

TEST_CASE("any young file ends the search, whatever comes after it") {
    for (const char* suffix : {"json", "crc", "stray"}) {
        const NamedLog log;
        log.commits(0, 3, expired);
        log.put(1, suffix, young);
        log.put(3, "checkpoint.parquet", expired);
        CHECK(log.clean().empty());
    }
}

TEST_CASE("young versions keep the expired commits that they are built on") {
    const NamedLog log;
    log.commits(0, 8, expired);
    log.commits(9, 10, young);
    log.put(10, "checkpoint.parquet", young);
    CHECK(log.clean().empty());
}

TEST_CASE("a checkpoint that ends the listing deletes nothing") {
    const NamedLog log;
    log.commits(0, 2, expired);
    log.put(3, "checkpoint.parquet", expired);
    CHECK(log.clean().empty());
}

TEST_CASE("multi-part checkpoints count only when every part of one set is there") {
    const NamedLog log;
    log.commits(0, 5, expired);
    log.put(1, "checkpoint.0000000002.0000000002.parquet", expired);
    log.put(3, "checkpoint.0000000001.0000000002.parquet", expired);
    log.put(3, "checkpoint.0000000002.0000000003.parquet", expired);
    CHECK(log.clean().empty());
    log.put(3, "checkpoint.0000000002.0000000002.parquet", expired);
    CHECK(log.clean() == Names{"0.json", "1.checkpoint.0000000002.0000000002.parquet", "1.json", "2.json"});
}

TEST_CASE("UUID-named checkpoints count, and a classic twin stays beside one") {
    for (const std::string format : {"json", "parquet"}) {
        const NamedLog log;
        log.commits(0, 1, expired);
        log.put(1, "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11." + format, expired);
        log.put(1, "checkpoint.parquet", expired);
        CHECK(log.clean() == Names{"0.json"});
    }
}

TEST_CASE("a checkpoint cut at any length gives way to an older one") {
    for (const std::string suffix : {"checkpoint.parquet", "checkpoint.id.json"}) {
        const std::string_view whole = suffix.ends_with("json") ? detail::trim(json_frame) : parquet_frame;
        for (std::size_t length = 0; length < whole.size(); ++length) {
            CAPTURE(length);
            const NamedLog log;
            log.commits(0, 3, expired);
            log.put(1, "checkpoint.parquet", expired);
            log.put(3, suffix, expired, whole.substr(0, length));
            CHECK(log.clean() == Names{"0.json"});
        }
    }
}

TEST_CASE("cleanup reports bad arguments and failures") {
    const NamedLog log;
    CHECK(error_of([&] { return log.clean(); }).kind() == ErrorKind::not_found);
    log.commits(0, 1, expired);
    log.put(1, "checkpoint.parquet", expired);
    CHECK(error_of([&] { return delta::cleanup_expired_logs(log.fs, SystemClock{}, "t", Duration{-1}); }).kind() ==
          ErrorKind::invalid_argument);
    CHECK(delta::cleanup_expired_logs(log.fs, SystemClock{}, "t", Duration::max()) == 0);

    const testing::FaultyFs faulty(log.fs);
    faulty.script().on_each([](testing::Operation operation, std::string_view /*path*/) {
        return operation == testing::Operation::remove ? testing::Fault::fail : testing::Fault::none;
    });
    CHECK(error_of([&] { return NamedLog::clean_through(faulty); }).path() == "t/_delta_log/00000000000000000000.json");
}

TEST_CASE("after a crash at any operation, the kept versions are whole and a rerun finishes") {
    const NamedLog original;
    original.commits(0, 8, expired);
    for (const int version : {2, 4, 6}) {
        original.put(version, "checkpoint.parquet", expired);
    }
    const testing::FaultyFs finished(original.fs.clone());
    NamedLog::clean_through(finished);
    const NamedLog expected{original.fs.clone()};
    REQUIRE(expected.clean().size() == 8);

    for (std::uint64_t step = 0; step < finished.script().operations(); ++step) {
        const MemoryFs fs = original.fs.clone();
        const testing::FaultyFs faulty(fs);
        faulty.script().inject(step, testing::Fault::crash_after);
        CHECK_THROWS_AS(NamedLog::clean_through(faulty), Error);
        CHECK(std::ranges::includes(fs.paths(), expected.fs.paths()));
        NamedLog::clean_through(fs);
        CHECK(fs.paths() == expected.fs.paths());
    }
}

TEST_CASE("with shuffled times, every unexpired version that could be rebuilt still can") {
    std::size_t deleted = 0;
    for (unsigned seed = 0; seed < 300; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const NamedLog log;
        std::set<int> sound_checkpoints;
        int first_young = 29;
        for (int version = 29; version >= 0; --version) {
            const bool is_young = random() % 15 == 0;
            first_young = is_young ? version : first_young;
            log.put(version, "json", is_young ? young : expired);
            if (const auto roll = random() % 12; roll < 2) {
                log.put(version, "checkpoint.parquet", random() % 8 == 0 ? young : expired);
                sound_checkpoints.insert(version);
            } else if (roll == 2) {
                log.put(version, "checkpoint.parquet", expired, "PAR1");
            }
        }
        const Names gone = log.clean();
        const int first_kept = gone.empty() ? 0 : std::stoi(gone.back()) + 1;
        CHECK(first_kept <= first_young);
        CHECK((first_kept == 0 || sound_checkpoints.contains(first_kept)));
        deleted += gone.size();
    }
    CHECK(deleted > 1000);
}

}  // namespace dredge::test
