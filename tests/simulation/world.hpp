#pragma once

#include <dredge/core.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/fs.hpp>
#include <dredge/testing/faulty_fs.hpp>
#include <dredge/testing/flat_fs.hpp>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace dredge::simulation {

using std::chrono::days;
using std::chrono::hours;
using testing::FaultScript;
using testing::Operation;

/// A broken promise. It is no `std::exception`, so that nothing in the library can swallow it.
struct Violation {
    std::string what;
};

inline void require(bool holds, const std::string& problem) {
    if (!holds) {
        throw Violation{problem};
    }
}

/// How often each kind of event happened.
using Tally = std::map<std::string, std::uint64_t>;

/// What befell one job, and what Dredge said of it. Paths are whole.
struct JobRecord {
    int faults = 0;
    std::string path_in_hand{};  ///< Of the operation that a writer is overtaking.
    /// Files that a racing writer came to need, or that Dredge had no way to know were needed.
    std::set<std::string> at_risk{};
    std::set<std::string> reported_lost{};
    /// It failed, or said that it could not see some table.
    bool has_warned = false;
    /// Its last look may then have judged ages by another time than its plan did.
    bool has_clock_jumped = false;
    bool uses_trash = false;
};

/// The storage, clocks and dice of one schedule. Everything in it follows from the seed.
class World {
public:
    World(std::uint64_t seed, Tally& tally) : is_object_store(seed % 5 < 2), random_(seed), tally_(&tally) {
        dredge::detail::seeded_entropy().emplace(~seed);
    }

    /// Jobs then list trees flat, and share those listings.
    bool is_object_store;
    /// The writers' and the store's.
    ManualClock clock{Time{days{20'000}}};
    /// That of the machine that runs Dredge, which can be wrong.
    ManualClock cleaner_clock{clock.now()};
    MemoryFs memory{clock};
    std::vector<std::string> trace;
    /// A later file may have an earlier time.
    bool has_unordered_times = false;
    /// Nothing under this path can be read until the job ends. Empty if all can.
    std::string unreadable;
    JobRecord job;
    /// Since the last check, a job or a power failure may have changed the storage. Writers alone
    /// cannot break a table, so without this a table's slower checks are left out.
    bool may_be_harmed = false;

    /// It throws for 0, so that the failure is reported with its seed.
    std::size_t below(std::size_t count) {
        require(count != 0, "the simulation has nothing to choose from");
        return random_() % count;
    }

    bool chance(std::size_t percent) { return below(100) < percent; }

    template <class Value>
    Value one_of(std::initializer_list<Value> values) {
        return std::data(values)[below(values.size())];
    }

    void note(const std::string& event, const std::string& detail = "") {
        ++(*tally_)[event];
        trace.push_back(format_time(clock.now()) + " " + event + " " + detail);
    }

    /// Whether something that happened at `time` was within `retention` for every cleaner so far.
    [[nodiscard]] bool is_young(Time time, Duration retention) const { return time > horizon_ - retention; }

    void pass(Duration time) {
        clock.advance(time);
        cleaner_clock.set(clock.now() + skew_);
        horizon_ = std::max(horizon_, cleaner_clock.now());
    }

    void jump_a_clock() {
        job.has_clock_jumped = true;
        if (chance(25)) {
            note("the store's clock jumps back");
            has_unordered_times = true;
            pass(-hours{1 + below(30)});
        } else {
            skew_ = one_of<Duration>({-days{20}, -hours{3}, {}, hours{3}, days{4}});
            note("the cleaner's clock jumps", "to be " + std::to_string(skew_.count()) + " ms ahead");
            pass({});
        }
    }

    /// Goes so far ahead, with the clocks agreeing, that everything so far has expired.
    void let_all_expire() {
        skew_ = {};
        pass(horizon_ - clock.now() + days{100});
    }

    [[nodiscard]] bool has(std::string_view path) const { return memory.stat(path).has_value(); }

    /// The storage as one run of Dredge sees it.
    [[nodiscard]] AnyFs fs(const FaultScript& script) const {
        const testing::FaultyFs faulty(memory, script);
        return is_object_store ? AnyFs(testing::FlatFs(faulty)) : AnyFs(faulty);
    }

    void audit(const Receipt& receipt) {
        const auto whole = [&](const std::string& path) {
            return path.starts_with('/') ? path : join_path(receipt.root, path);
        };
        for (const PlannedFile& file : receipt.removed) {
            // If the store fails while a file is brought back, nobody can tell where it is.
            const bool is_in_doubt = job.faults != 0 && std::ranges::count(receipt.lost, file.path) != 0;
            require(is_in_doubt || !has(whole(file.path)), "a receipt counts " + file.path + ", which is still there");
            note("a file is deleted", file.path);
        }
        for (const std::string& path : receipt.lost) {
            require(!receipt.ok(), "a receipt with a lost file counts as a success");
            job.reported_lost.insert(whole(path));
        }
        for (const Held& held : receipt.held) {
            if (held.reason.starts_with("brought back")) {
                note("a file is brought back");
            }
        }
        job.has_warned = job.has_warned || std::ranges::count(receipt.failed, "", &Failure::path) != 0;
        hear(receipt.notices);
    }

    void hear(const std::vector<std::string>& notices) {
        for (const std::string& notice : notices) {
            job.has_warned = job.has_warned || notice.starts_with("The needs of");
        }
    }

private:
    std::mt19937_64 random_;
    Tally* tally_;
    Duration skew_{};
    Time horizon_ = clock.now();
};

/// What is being cleaned, with a model of what it must hold.
class Subject {
public:
    Subject() = default;
    Subject(const Subject&) = delete;
    Subject& operator=(const Subject&) = delete;
    virtual ~Subject() = default;

    /// A writer acts while no job runs.
    virtual void write() = 0;
    /// A writer acts just before this operation of a job, if one could.
    virtual void race(Operation operation, std::string_view path) = 0;
    /// Runs some job whose every operation goes through `script`.
    virtual void clean(const FaultScript& script) = 0;
    /// The job has ended, however it did. Power may fail after this.
    virtual void review_job() {}
    /// Drops writes that were not synced. The schedule itself brings deleted files back.
    virtual void lose_power() {}
    /// Reads all that is retained.
    virtual void check() = 0;
    /// With no more faults, the jobs must succeed and leave no waste.
    virtual void finish() = 0;
};

}  // namespace dredge::simulation
