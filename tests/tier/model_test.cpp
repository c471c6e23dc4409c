#include <dredge/fs/open.hpp>

#include "tier/fixtures.hpp"

namespace dredge::tier::test {
namespace {

using Files = std::map<std::string, std::string>;
/// The current files under "", and each snapshot under its name.
using Contents = std::map<std::string, Files>;

Contents contents_of(const TestVolume& volume) {
    Contents contents{{"", {}}};
    for (const SnapshotStatus& snapshot : volume.snapshots()) {
        contents[snapshot.name] = {};
    }
    for (auto& entry : contents) {
        volume.list(
            "", [&](const FileStatus& file) { entry.second[file.name] = volume.read(file.name, {}, entry.first); },
            entry.first);
    }
    return contents;
}

/// One random operation: what it does to a volume, and what the contents must then be.
struct Step {
    std::function<void(const TestVolume&)> run;
    Contents after;
};

Step random_job(std::size_t roll, const std::string& name, const Contents& now) {
    const bool exists = now.at("").contains(name);
    const auto run = [=](const TestVolume& volume) {
        if (roll < 72) {
            roll % 2 == 0 && exists ? volume.offload_files({name}, one_thread) : volume.offload({}, one_thread);
        } else if (roll < 80) {
            volume.recall(one_thread);
        } else if (!volume.compact({.force_recall_expiry = roll % 2 == 0}, one_thread).ok()) {
            throw Error(ErrorKind::io, "", "injected fault");
        }
    };
    return {run, now};
}

Step random_step(std::mt19937& random, const MemoryFs& outside, Contents contents) {
    const std::string name = Rig::name(random() % 5);
    const std::string snapshot = "s" + std::to_string(random() % 2);
    const std::size_t offset = random() % (3 * block);
    const std::string bytes = noise(1 + (random() % (5 * block)), random());
    const std::size_t roll = random() % 100;
    Files& files = contents[""];
    if (roll >= 55) {
        return random_job(roll, name, contents);
    }
    if (roll >= 47 && contents.erase(snapshot) != 0) {
        return {[=](const TestVolume& volume) { volume.remove_snapshot(snapshot); }, contents};
    }
    if (roll >= 47) {
        contents[snapshot] = files;
        return {[=](const TestVolume& volume) { volume.create_snapshot(snapshot); }, contents};
    }
    if (roll >= 38 && files.erase(name) != 0) {
        return {[=](const TestVolume& volume) { volume.remove(name); }, contents};
    }
    if (roll >= 30 && files.contains(name)) {
        files[name].resize(offset);
        return {[=](const TestVolume& volume) { volume.truncate(name, offset); }, contents};
    }
    if (roll >= 20) {
        write_file(outside, "in", files[name] = bytes);
        return {[=](const TestVolume& volume) { volume.put(AnyFs(outside), "in", name); }, contents};
    }
    files[name].resize(std::max(files[name].size(), offset));
    files[name].replace(offset, bytes.size(), bytes);
    return {[=](const TestVolume& volume) { volume.write(name, offset, bytes); }, contents};
}

/// Reads through a script that forbids writes, so that looking recalls nothing.
Contents look_at(const Rig& rig) {
    rig.script.on_each([](Operation operation, std::string_view /*path*/) {
        return operation == Operation::create ? Fault::fail : Fault::none;
    });
    Contents contents = contents_of(rig.volume);
    rig.script.on_each({});
    return contents;
}

/// Tries each step with a fault at its first write, then at its second (or `stride` further), and so
/// on, until it takes effect. After every fault, all that is there must read back, and nothing may leak.
void run_model(Rig& rig, unsigned seed, int steps, std::uint64_t stride) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Contents contents{{"", {}}};
    for (int number = 0; number < steps; ++number) {
        CAPTURE(number);
        rig.clock.advance(std::chrono::hours{5});
        rig.set_threshold(random() % 3 == 0 ? 0 : 30);
        const Step step = random_step(random, rig.memory, contents);
        const Fault fault = std::array{Fault::crash, Fault::crash_after, Fault::fail, Fault::fail_after}[random() % 4];
        bool done = false;
        for (std::uint64_t at = random() % stride; !done; at += stride) {
            const FaultScript script;
            std::uint64_t writes = 0;
            script.on_each([&](Operation operation, std::string_view /*path*/) {
                const bool changes = operation == Operation::commit || operation == Operation::remove;
                return changes && writes++ == at ? fault : Fault::none;
            });
            try {
                step.run(rig.reopen(script));
                done = true;
            } catch (const Error& error) {
                REQUIRE_MESSAGE(mentions(error, "injected"), std::string(error.what()));
            }
            const Contents found = look_at(rig);
            REQUIRE((found == step.after || (!done && found == contents)));
            done = done || found != contents;
            // Otherwise the next attempt meets what this one left.
            if (writes > at && (done || random() % 2 == 0)) {
                rig.compact();
                rig.check_listing();
            }
        }
        contents = step.after;
    }
    rig.set_threshold(0);
    rig.volume.offload({});
    rig.compact();
    rig.check_listing();
    CHECK(rig.volume.status().offloaded_bytes == rig.volume.status().live_bytes);
    CHECK(rig.volume.verify().ok());
    CHECK((look_at(rig) == contents));
}

}  // namespace

TEST_CASE("random operations, each failing at every step, agree with a model") {
    for (unsigned seed = 0; seed < 6; ++seed) {
        Rig rig(seed % 3 == 2 ? Scheme{2, 1} : cold);
        run_model(rig, seed, 80, 1);
    }
}

TEST_CASE("the same workload runs on MinIO") {
    if (const auto root = s3_scratch()) {
        Rig rig(cold, open_location(*root + "/tier"));
        run_model(rig, 1, 40, 2);
    }
}

}  // namespace dredge::tier::test
