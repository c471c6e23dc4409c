#include "tier/fixtures.hpp"

#include <future>

namespace dredge::tier::test {

TEST_SUITE("concurrent") {
    TEST_CASE_FIXTURE(Rig, "the compactor waits for a running offload") {
        volume.write("f", 0, "data");
        std::future<CompactionReceipt> compaction;
        before_first(script, Operation::commit, "tier", [&] {
            CHECK(mentions(error_of([&] { reopen().recall(); }), "another offload or recall"));
            compaction = std::async(std::launch::async, [other = reopen()] { return other.compact(); });
            CHECK(compaction.wait_for(Duration{100}) == std::future_status::timeout);
        });
        volume.offload({}, one_thread);
        CHECK(compaction.get().ok());
    }

    TEST_CASE_FIXTURE(Rig, "during a compaction, volume-level jobs fail and file-level ones run") {
        fill(4);
        erase({0, 1});
        before_first(script, Operation::commit, "tier", [&] {
            const TestVolume other = reopen();
            CHECK(mentions(error_of([&] { other.offload({}); }), "a compaction is running"));
            CHECK(error_of([&] { other.recall(); }).kind() == ErrorKind::conflict);
            CHECK(error_of([&] { return other.compact(); }).kind() == ErrorKind::conflict);
            other.write("new", 0, files["new"] = "new");
            CHECK(other.offload_files({"new"}).bytes == 3);
            CHECK(other.recall_files({"f02"}).bytes == block);
        });
        CHECK(volume.compact({}, one_thread).figures.objects_rewritten == 1);
        check_files();
        check_listing();
    }

    TEST_CASE_FIXTURE(Rig, "an offload takes data whose segment another job has just rewritten") {
        write_file(memory, "in/a", files["a"] = noise(block, 1));
        write_file(memory, "in/b", files["b"] = noise(block, 2));
        volume.put(memory, "in", "");
        before_first(script, Operation::commit, "tier", [&] { reopen().offload_files({"b"}); });
        volume.offload_files({"a"}, one_thread);
        CHECK(volume.status().segment_bytes == 0);
        check_files();
    }

    TEST_CASE_FIXTURE(Rig, "a stopped job keeps what it has committed") {
        volume.write("f", 0, files["f"] = noise(40 * object, 1));
        const std::stop_source source;
        const auto stop_now = [&](std::size_t /*done*/, std::size_t total) {
            CHECK(total == 40 * object);
            source.request_stop();
        };
        CHECK(error_of([&] {
                  volume.offload({}, {.threads = 4, .stop = source.get_token(), .progress = stop_now});
              }).kind() == ErrorKind::cancelled);
        check_listing();
        CHECK(volume.compact({}, {.stop = source.get_token()}).cancelled);
        const std::uint64_t kept = volume.status().offloaded_bytes;
        CHECK((kept > 0 && kept < 40 * object));
        CHECK(volume.offload({}).bytes == (40 * object) - kept);
        check_files();
    }

    TEST_CASE_FIXTURE(Rig, "writers, readers and jobs share a volume") {
        fill(8);
        set_threshold(0);
        constexpr std::size_t rounds = 40;
        const TestVolume other = reopen();
        dredge::detail::parallel_for(5, 5, [&](std::size_t role) {
            for (std::size_t round = 0; round < rounds; ++round) {
                if (role < 2) {
                    // Both writers change the same block, so a lost update would show.
                    (role == 0 ? volume : other).write("shared", (2 * round) + role, "x");
                    volume.offload_files({"shared", name(round % 8)});
                } else if (role == 2) {
                    CHECK(other.compact({.force_recall_expiry = true}).ok());
                } else if (role == 3) {
                    other.recall_files({name(round % 8)});
                    CHECK(other.verify().damage.empty());
                } else {
                    check_files();
                }
            }
        });
        CHECK(volume.read("shared") == std::string(2 * rounds, 'x'));
        compact();
        check_listing();
    }
}

}  // namespace dredge::tier::test
