#pragma once

#include <dredge/delta/restore.hpp>

#include "rewrite/row_table.hpp"
#include "simulation/world.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace dredge::simulation {

/// A Delta table with real rows, under appends, deletes, compactions, restores and vacuums.
class RowsSubject : public Subject {
public:
    explicit RowsSubject(World& world)
        : world_(&world),
          retention_(world.one_of({days{5}, days{12}})),
          table_(world.clock, world.memory, "/lake/rows",
                 {{"delta.deletedFileRetentionDuration", format_duration(retention_)},
                  {"delta.checkpointInterval", world.one_of({"4", "100", "100"})}}),
          versions_(2) {
        append();
        append();
    }

    void write() override {
        catch_up();
        world_->chance(60) || versions_.back().rows.empty() ? append() : delete_rows();
    }

    /// A vacuum and a restore cannot safely overlap, so neither overtakes the other.
    void race(Operation /*operation*/, std::string_view /*path*/) override {
        const std::size_t roll = world_->below(10);
        if (roll < 2) {
            require(compact(table_.fs).ok(), "a racing compaction fails");
        } else if (roll < 3 && running_ == Job::compaction) {
            vacuum(table_.fs);
        } else {
            write();
        }
    }

    void clean(const FaultScript& script) override {
        const AnyFs fs = world_->fs(script);
        running_ = world_->one_of({Job::compaction, Job::compaction, Job::vacuum, Job::restore});
        if (running_ == Job::compaction) {
            audit(compact(fs));
        } else if (running_ == Job::vacuum) {
            vacuum(fs);
        } else {
            restore(fs);
        }
    }

    void check() override {
        catch_up();
        for (std::int64_t number = std::ssize(versions_) - 1; number >= first_version && is_retained(number);
             --number) {
            require(rows_of(number) == versions_[number].rows,
                    "version " + std::to_string(number) + " has the wrong rows");
            if (!world_->may_be_harmed) {
                return;
            }
        }
    }

    void finish() override {
        const delta::CompactOptions options{.purge = true};
        require(delta::compact(table_.open(), options, {}, {.write = {.threads = 1}, .clock = AnyClock(world_->clock)})
                    .ok(),
                "the last compaction fails");
        require(delta::plan_compaction(table_.open(), options).packing.groups.empty(), "a second compaction has work");
        catch_up();
        world_->let_all_expire();
        vacuum(table_.fs);
        require(table_.stored_data() == table_.live(), "a file that a compaction left behind is never reclaimed");
    }

private:
    enum class Job { compaction, vacuum, restore };
    using Rows = test::RowTable::Rows;
    using Json = test::RowTable::Json;

    /// Before it, the table has no partition column.
    static constexpr std::int64_t first_version = 1;

    struct Version {
        Rows rows{};
        Time superseded = Time::max();  ///< The earliest time of any later commit.
    };

    [[nodiscard]] bool is_retained(std::int64_t number) const {
        return world_->is_young(versions_[number].superseded, retention_);
    }

    [[nodiscard]] Rows rows_of(std::int64_t number) const {
        try {
            return table_.rows(number);
        } catch (const Error& error) {
            throw Violation{"version " + std::to_string(number) + " cannot be read: " + error.what()};
        }
    }

    void record(Rows rows, Time time) {
        for (Version& version : versions_) {
            version.superseded = std::min(version.superseded, time);
        }
        versions_.push_back({std::move(rows)});
    }

    void append() {
        const std::string partition = world_->one_of({"a", "a", "b"});
        Rows rows = versions_.back().rows;
        test::Ids ids(1 + world_->below(4));
        for (std::int64_t& id : ids) {
            // Unique, and not in the order of their arrival.
            id = static_cast<std::int64_t>((world_->below(100) * 10'000) + ++rows_made_);
            rows.emplace(id, partition);
        }
        record(std::move(rows), world_->clock.now());
        world_->note("rows are appended", table_.append_rows(ids, partition));
    }

    void delete_rows() {
        Rows rows = versions_.back().rows;
        std::set<std::int64_t> doomed;
        std::erase_if(rows, [&](const auto& row) { return world_->chance(30) && doomed.insert(row.first).second; });
        record(std::move(rows), world_->clock.now());
        world_->note("rows are deleted", Json(doomed).dump());
        table_.delete_rows(doomed);
    }

    /// Learns what Dredge's own commits were meant to do, from nothing but their first lines.
    void catch_up() {
        while (table_.has(test::RowTable::log_path(std::ssize(versions_)))) {
            const std::vector<Json> actions = table_.actions_of(std::ssize(versions_));
            const Json& info = actions.front().at("commitInfo");
            world_->note("Dredge commits", std::to_string(versions_.size()) + " " + info.at("operation").dump());
            Time time = world_->memory.stat(table_.at(test::RowTable::log_path(std::ssize(versions_))))->modified;
            for (const Json& action : actions) {
                if (action.contains("remove")) {
                    time = std::min(time, Time{Duration{action["remove"].at("deletionTimestamp").get<std::int64_t>()}});
                }
            }
            const bool is_restore = info["operation"] == "RESTORE";
            const std::size_t like =
                is_restore ? std::stoul(info["operationParameters"].value("version", "")) : versions_.size() - 1;
            record(versions_[like].rows, time);
        }
    }

    rewrite::Report compact(const AnyFs& fs) {
        world_->note("delta compact");
        delta::CompactOptions options{.target_size = world_->one_of<std::uint64_t>({1200, 1 << 20}),
                                      .purge = world_->chance(20)};
        if (world_->chance(15)) {
            options.sort_by = {"id"};
        }
        return delta::compact(table_.open(fs), options, {},
                              {.write = {.threads = 1},
                               .commit_inputs = world_->one_of<std::size_t>({1, 1000}),
                               .clock = AnyClock(world_->cleaner_clock)});
    }

    void audit(const rewrite::Report& report) {
        if (!report.conflicts.empty()) {
            world_->note("a group is dropped");
        }
        catch_up();
        std::string log;
        for (std::int64_t number = 0; number < std::ssize(versions_); ++number) {
            log += table_.content(test::RowTable::log_path(number));
        }
        for (const rewrite::GroupReport& group : report.groups) {
            const auto is_logged = [&](const std::string& path) { return log.find(path) != std::string::npos; };
            require(std::ranges::all_of(group.outputs, is_logged), "a report counts a file that was never committed");
        }
        if (!report.errors.empty()) {
            throw Error(report.errors.front());
        }
    }

    void vacuum(const AnyFs& fs) {
        world_->note("delta vacuum");
        Plan plan = delta::plan_vacuum(fs, world_->cleaner_clock, table_.root, {.threads = 1});
        world_->audit(delta::apply_vacuum(fs, std::move(plan), {.threads = 1}));
    }

    void restore(const AnyFs& fs) {
        catch_up();
        const auto number = first_version + static_cast<std::int64_t>(world_->below(versions_.size() - first_version));
        world_->note("delta restore", std::to_string(number));
        try {
            delta::restore(table_.open(fs), AnyClock(world_->cleaner_clock), number);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::refused || is_retained(number)) {
                throw;
            }
            world_->note("a restore finds its files gone");
        }
    }

    World* world_;
    Duration retention_;
    test::RowTable table_;
    std::vector<Version> versions_;
    std::size_t rows_made_ = 0;
    Job running_ = Job::vacuum;
};

}  // namespace dredge::simulation
