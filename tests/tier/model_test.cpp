#include <dredge/fs/open.hpp>

#include "tier/fixtures.hpp"

#include <set>

namespace dredge::tier::test {
namespace {

/// One random operation: what it does to a volume, and what the contents must then be.
struct Step {
    std::function<void(const TestVolume&)> run;
    Contents after;
    bool records = false;
    bool offloads_all = false;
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
    return {.run = run, .after = now, .records = roll < 72 || roll >= 80, .offloads_all = roll < 72 && roll % 2 != 0};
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

/// What a recovery must give.
class History {
public:
    explicit History(const Rig& rig) { states_[rig.clock.now()] = last_recorded_ = {{"", {}}}; }

    void note_state(Time now, const Contents& contents) {
        states_[now] = contents;
        versions_.insert(contents.at("").begin(), contents.at("").end());
    }

    void after_step(const Step& step, Time now) {
        if (step.records) {
            last_recorded_ = step.after;
            last_job_ = now;
        }
        for (const auto& [view, files] : step.offloads_all ? step.after : Contents{}) {
            offloaded_.insert(files.begin(), files.end());
        }
    }

    /// Every byte is that of the state at `as_of`, which is no older than the last job's. A file is left out only
    /// if it is named, and was not offloaded.
    void check(const RecoveryReport& report, Contents found) const {
        REQUIRE(report.ok());
        Contents expected = states_.at(report.as_of);
        REQUIRE((report.as_of >= last_job_ || expected == last_recorded_));
        for (const std::string& label : report.not_offloaded) {
            const std::string name = label.substr(0, label.find('@'));
            Files& files = expected.at(name == label ? "" : label.substr(name.size() + 1));
            REQUIRE_FALSE(offloaded_.contains({name, files.at(name)}));
            files.erase(name);
        }
        for (const std::string& snapshot : report.rescue_snapshots) {
            for (const auto& file : snapshot == "earlier" ? found.at(snapshot) : Files{}) {
                REQUIRE(versions_.contains(file));
            }
            REQUIRE(found.erase(snapshot) == 1);
        }
        REQUIRE((found == expected));
    }

private:
    std::map<Time, Contents> states_;
    Contents last_recorded_;
    Time last_job_{};
    std::set<std::pair<std::string, std::string>> offloaded_;
    std::set<std::pair<std::string, std::string>> versions_;
};

Contents lose_folder(Rig& rig, const History& history) {
    const RecoveryReport report = rig.lose_folder();
    history.check(report, look_at(rig));
    for (const std::string& snapshot : report.rescue_snapshots) {
        rig.volume.remove_snapshot(snapshot);
    }
    return look_at(rig);
}

/// Tries each step with a fault at its first write, then at its second (or `stride` further), and so
/// on, until it takes effect. After every fault, all that is there must read back, and nothing may leak.
/// The tier alone must then give back the last recorded state, and now and then it has to.
void run_model(Rig& rig, unsigned seed, int steps, std::uint64_t stride) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Contents contents{{"", {}}};
    History history(rig);
    for (int number = 0; number < steps; ++number) {
        CAPTURE(number);
        rig.clock.advance(std::chrono::hours{5});
        rig.set_threshold(random() % 3 == 0 ? 0 : 30);
        Step step = random_step(random, rig.memory, contents);
        history.note_state(rig.clock.now(), contents);
        const Fault fault = std::array{Fault::crash, Fault::crash_after, Fault::fail, Fault::fail_after}[random() % 4];
        bool done = false;
        for (std::uint64_t at = random() % stride; !done; at += stride) {
            std::uint64_t writes = 0;
            try {
                step.run(rig.reopen(fault_at(at, fault, writes)));
                history.after_step(step, rig.clock.now());
                done = true;
            } catch (const Error& error) {
                REQUIRE_MESSAGE(mentions(error, "injected"), std::string(error.what()));
            }
            const Contents found = look_at(rig);
            REQUIRE((found == step.after || (!done && found == contents)));
            done = done || found != contents;
            if (step.records && random() % (2 * stride) == 0) {
                const Recovered drill(rig);
                history.check(drill.report, contents_of(drill.volume));
            }
            if (random() % 40 == 0) {
                step.after = lose_folder(rig, history);
                break;
            }
            rig.clock.advance(Duration{1});
            history.note_state(rig.clock.now(), found);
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

TEST_CASE("random operations, each failing at every step and some losing the folder, agree with a model") {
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
