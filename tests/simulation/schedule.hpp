#pragma once

#include "simulation/world.hpp"

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <utility>

namespace dredge::simulation {

/// Interleaves writers, jobs and mishaps at random, and checks the subject after each step.
class RandomSchedule {
public:
    RandomSchedule(World& world, Subject& subject) : world_(&world), subject_(&subject) {}

    void run() {
        for (int step = 0; step < steps; ++step) {
            const auto pause = world_->one_of<Duration>({hours{0}, hours{1}, hours{7}, days{1}, days{3}, days{9}});
            world_->pass(pause + Duration{1});
            if (world_->chance(6)) {
                world_->jump_a_clock();
            }
            world_->chance(55) ? subject_->write() : run_job();
            subject_->check();
            world_->may_be_harmed = false;
        }
        world_->note("the last jobs run");
        world_->job = {};
        subject_->finish();
        world_->may_be_harmed = true;
        subject_->check();
    }

private:
    using Fault = testing::Fault;

    static constexpr int steps = 20;
    static constexpr int most_races = 3;

    struct DeletedFile {
        std::string path;
        std::string content;
        Time modified;
    };

    void run_job() {
        races_ = 0;
        world_->job = {};
        may_fail_ = world_->chance(60);
        const FaultScript script;
        script.on_each([this](Operation operation, std::string_view path) {
            // Thrown here, it could meet a `noexcept` in the library, and end the program without its seed.
            try {
                return violation_ ? Fault::crash : before(operation, path);
            } catch (const Violation& violation) {
                violation_ = violation;
                return Fault::crash;
            }
        });
        std::optional<std::string> failure;
        try {
            subject_->clean(script);
        } catch (const Error& error) {
            failure = error.what();
        } catch (const Violation& violation) {
            violation_ = violation_.value_or(violation);
        }
        require(!violation_, violation_.value_or(Violation{}).what);
        if (failure) {
            require(races_ + world_->job.faults != 0, "an undisturbed job failed: " + *failure);
            world_->note("a job fails", *failure);
            world_->job.has_warned = true;
        }
        require(!has_seen_another_thread_, "a job that was given one thread uses more");
        world_->unreadable.clear();
        subject_->review_job();
        if (world_->chance(script.crashed() ? 60 : 10)) {
            lose_power();
        } else if (world_->chance(50)) {
            unsynced_.clear();
        }
    }

    Fault before(Operation operation, std::string_view path) {
        if (std::this_thread::get_id() != thread_) {
            has_seen_another_thread_ = true;
            return Fault::none;
        }
        const bool changes = operation >= Operation::commit;
        world_->may_be_harmed = world_->may_be_harmed || changes;
        const std::size_t usual_percent = changes || operation == Operation::list ? 8 : 1;
        const bool takes_data = operation >= Operation::move && path.ends_with(".parquet");
        // A sweep would otherwise use up its races while it is still listing.
        const int allowed_races = takes_data ? 2 * most_races : most_races;
        if (races_ < allowed_races && world_->chance(takes_data ? 40 : usual_percent)) {
            ++races_;
            race(operation, path);
        }
        if (!world_->unreadable.empty() && !changes && path.starts_with(world_->unreadable)) {
            ++world_->job.faults;
            return Fault::fail;
        }
        if (const auto file = operation == Operation::remove ? world_->memory.stat(path) : std::nullopt) {
            unsynced_.push_back({std::string(path), read_file(world_->memory, path), file->modified});
        }
        if (!may_fail_ || world_->below(1000) >= (changes ? 150U : 8U)) {
            return Fault::none;
        }
        ++world_->job.faults;
        const auto [fault, event] = world_->one_of<std::pair<Fault, const char*>>({
            {Fault::fail, "an operation fails"},
            {Fault::fail_after, "an operation takes effect and fails"},
            {Fault::crash, "a job crashes"},
            {Fault::crash_after, "a job crashes after an operation"},
        });
        world_->note(event, std::string(path));
        return fault;
    }

    void race(Operation operation, std::string_view path) {
        world_->note("a job is overtaken", std::string(path));
        world_->job.path_in_hand = path;
        try {
            world_->chance(10) ? world_->jump_a_clock() : subject_->race(operation, path);
        } catch (const Error& error) {
            throw Violation{std::string("a racing writer failed: ") + error.what()};
        }
    }

    /// Deletes are not synced, so any of the recent ones can be undone.
    void lose_power() {
        world_->note("the power fails");
        world_->may_be_harmed = true;
        for (DeletedFile& file : std::exchange(unsynced_, {})) {
            if (!world_->has(file.path) && world_->chance(50)) {
                world_->note("a delete is lost", file.path);
                world_->memory.put(file.path, std::move(file.content), file.modified);
            }
        }
        subject_->lose_power();
    }

    World* world_;
    Subject* subject_;
    std::vector<DeletedFile> unsynced_;
    int races_ = 0;
    bool may_fail_ = false;
    std::optional<Violation> violation_;
    std::thread::id thread_ = std::this_thread::get_id();
    std::atomic<bool> has_seen_another_thread_{false};
};

}  // namespace dredge::simulation
