#pragma once

#include <dredge/delta/log_cleanup.hpp>

#include "simulation/delta_log.hpp"

namespace dredge::simulation {

/// A version's log must replay, and its files be there, until it has been superseded for longer
/// than the table's retentions.
class DeltaSubject : public Subject {
public:
    explicit DeltaSubject(World& world)
        : world_(&world),
          file_retention_(world.one_of({days{2}, days{12}})),
          log_retention_(world.one_of<Duration>({hours{0}, hours{2}, days{1}, days{5}, days{14}})),
          files_(world, root, std::string(root) + "/p=1", "/p=2"),
          log_(world, root,
               {{"delta.deletedFileRetentionDuration", format_duration(file_retention_)},
                {"delta.logRetentionDuration", format_duration(log_retention_)},
                {"delta.checkpointPolicy", world.one_of({"classic", "v2"})}},
               [this](const std::string& path) { return files_.size_of(path); }) {}

    static constexpr const char* root = "/lake/delta";

    [[nodiscard]] DataFiles& files() { return files_; }
    [[nodiscard]] const DeltaLog& log() const { return log_; }

    void write() override {
        const std::size_t roll = world_->below(20);
        if (roll < 3) {
            slow_reader_version_ ? commit_slowly() : start_slow_commit();
        } else if (roll < 5 && !pending_) {
            start_pending_commit();
        } else {
            act(false);
        }
    }

    void race(Operation /*operation*/, std::string_view /*path*/) override { act(true); }

    void clean(const FaultScript& script) override {
        const AnyFs fs = world_->fs(script);
        const ManualClock& clock = world_->cleaner_clock;
        had_sound_hint_ = has_sound_hint();
        const std::size_t roll = world_->below(10);
        if (roll < 3) {
            world_->note("delta checkpoint");
            delta::write_checkpoint(fs, clock, root, {.threads = 1});
        } else if (roll < 6) {
            world_->note("delta vacuum");
            vacuum(fs, roll == 3);
        } else if (roll < 9 || world_->has_unordered_times) {
            world_->note("delta cleanup");
            clean_log(fs);
        } else {
            // Like Kernel, it takes a checkpoint's file time for the age of its version, and leaves the
            // hint and the last day to its caller.
            world_->note("delta cleanup_expired_logs");
            had_sound_hint_ = false;
            delta::cleanup_expired_logs(fs, clock, root, std::max<Duration>(log_retention_, slowest_commit));
        }
    }

    void review_job() override {
        files_.review_job();
        require(!std::exchange(had_sound_hint_, false) || has_sound_hint(), "the hint names a deleted checkpoint");
    }

    /// Another engine was writing a checkpoint in place, and only its start reached the disk.
    void lose_power() override {
        const std::string checkpoint = Table::log_path(log_.table().version, "checkpoint.parquet");
        if (!log_.table().has(checkpoint) && world_->chance(60)) {
            world_->note("a checkpoint is torn", checkpoint);
            log_.table().put(checkpoint, world_->one_of({"", "PAR1 and then nothing more"}));
        }
    }

    void check() override {
        files_.require_bystanders();
        if (world_->may_be_harmed) {
            log_.require_replay_within(log_retention_);
            log_.require_commits_within(slowest_commit);
        }
        files_.require_whole(log_.files_within(file_retention_));
        if (pending_) {
            files_.require_whole({*pending_});
        }
    }

    void finish() override {
        add_checkpoint_to_rely_on();
        world_->let_all_expire();
        vacuum(log_.table().fs, false);
        clean_log(log_.table().fs);
        require_no_waste({});
    }

    void add_checkpoint_to_rely_on() {
        files_.restore_stranded();
        commit(log_.files());
        delta::write_checkpoint(log_.table().fs, world_->cleaner_clock, root, {.threads = 1});
        commit(log_.files());
    }

    /// Other tables need the files in `borrowed`.
    void require_no_waste(FileSet borrowed) const {
        borrowed.insert(log_.files().begin(), log_.files().end());
        files_.require_none_but(borrowed);
        for (std::int64_t number = 0; number + 1 < log_.table().version; ++number) {
            require(!log_.table().has(Table::log_path(number)),
                    "commit " + std::to_string(number) + " is never reclaimed");
        }
    }

    void vacuum(const AnyFs& fs, bool log_only) {
        Plan plan = delta::plan_vacuum(fs, world_->cleaner_clock, root, {.log_only = log_only, .threads = 1});
        world_->audit(delta::apply_vacuum(fs, std::move(plan), {.threads = 1}));
    }

    void clean_log(const AnyFs& fs) {
        Plan plan = delta::plan_cleanup(fs, world_->cleaner_clock, root, {.threads = 1});
        world_->audit(dredge::apply(fs, std::move(plan), {.threads = 1}));
    }

private:
    using Table = test::DeltaTable;

    static constexpr days slowest_commit{1};

    void act(bool is_racing) {
        FileSet next = log_.files();
        const std::size_t roll = world_->below(10);
        if (roll < 2) {
            files_.start_slow_write();
            return;
        }
        if (const auto old = roll < 5 ? files_.any_survivor() : std::nullopt) {
            world_->note(is_racing ? "a file is restored during a job" : "a file is restored", *old);
            next.insert(*old);
            commit(std::move(next));
            return;
        }
        std::erase_if(next, [&](const std::string& /*path*/) { return world_->chance(50); });
        const std::string written = *next.insert(files_.finish_write(file_retention_, is_racing)).first;
        commit(std::move(next));
        if (!world_->has(written)) {
            world_->note("a write outlasts the retention", written);
            require(vacuum_says("missing file"), "a vacuum does not say that " + written + " is missing");
            files_.restore_from_backup(written);
        }
    }

    /// A pending commit either lands first, or has lost its race to this one.
    void commit(FileSet next) {
        if (const auto pending = std::exchange(pending_, std::nullopt); pending && world_->chance(70)) {
            FileSet landed = log_.files();
            landed.insert(*pending);
            next.insert(*pending);
            log_.commit(std::move(landed));
        }
        log_.commit(std::move(next));
    }

    void start_pending_commit() {
        pending_ = files_.create();
        const std::string name = dredge::detail::zero_padded(log_.table().version + 1, 20) + ".json.id";
        world_->note("a commit is pending", *pending_);
        log_.table().put("_delta_log/.tmp/" + name, log_.add(*pending_).dump() + '\n');
    }

    void start_slow_commit() {
        slow_reader_version_ = log_.table().version;
        world_->note("a slow writer reads the table", std::to_string(*slow_reader_version_));
    }

    /// Like Spark, it takes the next number if that name is free, and otherwise tries again later.
    void commit_slowly() {
        const std::int64_t number = *std::exchange(slow_reader_version_, std::nullopt) + 1;
        if (number > log_.table().version || log_.table().has(Table::log_path(number))) {
            return;
        }
        require(!world_->is_young(log_.versions()[number].committed, slowest_commit),
                "a writer of under a day takes the freed number " + std::to_string(number) + ", and loses its commit");
        // Only its time tells such a commit from one that a cleanup has yet to delete.
        if (!world_->has_unordered_times) {
            const std::string file = files_.create();
            world_->note("a commit comes too late", file);
            log_.table().put(Table::log_path(number), log_.add(file).dump() + '\n');
            require(vacuum_says("was written after checkpoint"), "a vacuum does not mention the late commit");
            log_.table().erase(Table::log_path(number));
        }
    }

    /// In a notice. A refusal says enough too.
    [[nodiscard]] bool vacuum_says(std::string_view words) const {
        try {
            const Plan plan = delta::plan_vacuum(log_.table().fs, world_->cleaner_clock, root, {.threads = 1});
            return std::ranges::any_of(
                plan.notices, [&](const std::string& notice) { return notice.find(words) != std::string::npos; });
        } catch (const Error&) {
            return true;
        }
    }

    [[nodiscard]] bool has_sound_hint() const {
        constexpr std::string_view hint = "_delta_log/_last_checkpoint";
        if (!log_.table().has(hint)) {
            return true;
        }
        const std::int64_t version = Table::Json::parse(log_.table().content(hint)).at("version");
        const std::string start = log_.table().at(Table::log_path(version, "checkpoint"));
        return std::ranges::any_of(world_->memory.paths(),
                                   [&](const std::string& path) { return path.starts_with(start); });
    }

    World* world_;
    Duration file_retention_;
    Duration log_retention_;
    DataFiles files_;
    DeltaLog log_;
    std::optional<std::string> pending_;  // The file of a commit that waits in `.tmp`.
    std::optional<std::int64_t> slow_reader_version_;
    bool had_sound_hint_ = false;
};

}  // namespace dredge::simulation
