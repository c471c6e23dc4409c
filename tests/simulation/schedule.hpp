#pragma once

#include "simulation/world.hpp"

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
        }
        world_->note("the last jobs run");
        subject_->finish();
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
        faults_ = 0;
        may_fail_ = world_->chance(60);
        const FaultScript script;
        script.on_each([this](Operation operation, std::string_view path) { return before(operation, path); });
        try {
            subject_->clean(script);
        } catch (const Error& error) {
            require(races_ + faults_ != 0, std::string("an undisturbed job failed: ") + error.what());
            world_->note("a job fails", error.what());
        }
        if (world_->chance(script.crashed() ? 60 : 10)) {
            lose_power();
        } else if (world_->chance(50)) {
            unsynced_.clear();
        }
    }

    Fault before(Operation operation, std::string_view path) {
        const bool changes = operation >= Operation::commit;
        if (races_ < most_races && world_->chance(changes || operation == Operation::list ? 8 : 1)) {
            ++races_;
            race(operation, path);
        }
        if (const auto file = operation == Operation::remove ? world_->memory.stat(path) : std::nullopt) {
            unsynced_.push_back({std::string(path), read_file(world_->memory, path), file->modified});
        }
        if (!may_fail_ || world_->below(1000) >= (changes ? 150U : 8U)) {
            return Fault::none;
        }
        ++faults_;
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
        try {
            world_->chance(10) ? world_->jump_a_clock() : subject_->race(operation, path);
        } catch (const Error& error) {
            throw Violation{std::string("a racing writer failed: ") + error.what()};
        }
    }

    /// Deletes are not synced, so any of the recent ones can be undone.
    void lose_power() {
        world_->note("the power fails");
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
    int faults_ = 0;
    bool may_fail_ = false;
};

}  // namespace dredge::simulation
