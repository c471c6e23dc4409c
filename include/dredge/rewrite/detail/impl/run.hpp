#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/run.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

namespace dredge::rewrite {

namespace detail {

using namespace dredge::detail;

inline GroupReport report_on(const Group& group) {
    GroupReport report{.partition = group.inputs.front().partition, .reason = group.reason, .bytes_in = group.bytes()};
    std::ranges::transform(group.inputs, std::back_inserter(report.inputs), &Input::path);
    return report;
}

class GroupRunner {
public:
    GroupRunner(const Packing& packing, const Steps& steps, const RunOptions& options)
        : groups_(packing.groups), steps_(&steps), options_(&options), write_(options.write) {
        report_.held = packing.held;
        for (const Group& group : groups_) {
            total_bytes_ += group.bytes();
        }
        write_.on_progress = [this](std::uint64_t bytes) { advance(bytes); };
    }

    Report run() && {
        const StopScope heeding(write_.stop);
        options_->elsewhere && steps_->errand ? write_elsewhere(*options_->elsewhere) : write_here();
        const std::scoped_lock lock(mutex_);
        commit_waiting(true);
        advance(total_bytes_);
        return std::move(report_);
    }

private:
    void write_here() {
        // Each group holds a row group's worth of inputs, so their number is what bounds the memory.
        constexpr std::uint64_t group_memory_bytes = std::uint64_t{64} << 20U;
        const std::size_t at_once =
            options_->sorts ? 1
                            : std::clamp<std::uint64_t>(write_.memory_bytes / group_memory_bytes, 1, most_at_once());
        write_.side_by_side = std::clamp<std::size_t>(groups_.size(), 1, at_once);
        const std::vector<std::size_t> order = smallest_first();
        Executor::current(write_.threads)
            .for_each(Work::waiting, order.size(), [&](std::size_t i) { write(order[i]); }, at_once);
    }

    /// Groups go out in waves, two at a time, so that the machines are busy while one ends and is committed.
    void write_elsewhere(const Elsewhere& elsewhere) {
        const std::size_t most_groups = 4 * std::max<std::size_t>(elsewhere.slots, 1);
        std::vector<std::vector<std::size_t>> waves;
        std::size_t inputs = 0;
        for (const std::size_t group : smallest_first()) {
            if (waves.empty() || waves.back().size() == most_groups || inputs >= options_->commit_inputs) {
                waves.emplace_back();
                inputs = 0;
            }
            waves.back().push_back(group);
            inputs += groups_[group].inputs.size();
        }
        Executor::current(write_.threads)
            .for_each(Work::waiting, waves.size(), [&](std::size_t i) { send(waves[i], elsewhere); }, 2);
    }

    void send(std::span<const std::size_t> wave, const Elsewhere& elsewhere) {
        std::vector<std::string> fingerprints;
        std::vector<Written> answers;
        std::optional<Error> error;
        contain(error, "", [&] {
            require_going_on();
            std::vector<std::string> plans;
            for (const std::size_t group : wave) {
                Errand errand = steps_->errand(group);
                plans.push_back(std::move(errand.plan));
                fingerprints.push_back(std::move(errand.inputs));
            }
            answers = elsewhere.write(plans);
        });
        answers.resize(wave.size(), {.error = error && is_stopped() ? Error(ErrorKind::cancelled, "", "") : error});
        for (std::size_t i = 0; i < wave.size(); ++i) {
            Written& answer = answers[i];
            if (!answer.error && answer.result.inputs != fingerprints[i]) {
                answer.error = Error(ErrorKind::io, "", "a worker's reply is not of the group that it was given");
            }
            answer.result.group = wave[i];
            answer.result.inputs = fingerprint_of(groups_[wave[i]]);
            settle(wave[i], std::move(answer));
            advance(groups_[wave[i]].bytes());
        }
    }

    void require_going_on() const {
        if (is_over_ || is_stopped()) {
            throw Error(ErrorKind::cancelled, "", "");
        }
    }

    /// A small group mostly waits for requests. That costs nothing beside a large one, and much at the end.
    [[nodiscard]] std::vector<std::size_t> smallest_first() const {
        std::multimap<std::uint64_t, std::size_t> by_size;
        for (std::size_t group = 0; group < groups_.size(); ++group) {
            by_size.emplace(groups_[group].bytes(), group);
        }
        std::vector<std::size_t> order;
        std::ranges::copy(std::views::values(by_size), std::back_inserter(order));
        return order;
    }

    /// Small groups spend their time on requests, and take little memory.
    [[nodiscard]] std::uint64_t most_at_once() const {
        std::uint64_t largest = 1;
        for (const Group& group : groups_) {
            largest = std::max(largest, group.bytes());
        }
        return std::clamp<std::uint64_t>((std::uint64_t{32} << 20U) / largest, 2, 16);
    }

    void write(std::size_t group) {
        Written written;
        contain(written.error, "", [&] {
            require_going_on();
            written.result = steps_->write(group, write_);
        });
        settle(group, std::move(written));
    }

    void settle(std::size_t group, Written written) {
        const std::scoped_lock lock(mutex_);
        ++settled_;
        if (const std::optional<Error>& error = written.error) {
            hold_group(group, *error);
            // A wave that fails does so for each of its groups.
            const bool is_repeat =
                !report_.errors.empty() && std::string_view(report_.errors.back().what()) == error->what();
            if (error->kind() != ErrorKind::cancelled && !is_repeat) {
                report_.errors.push_back(*error);
            }
            return;
        }
        const Time now = options_->clock.now();
        oldest_ = waiting_.empty() ? now : oldest_;
        waiting_inputs_ += groups_[group].inputs.size();
        waiting_.push_back(std::move(written.result));
        if (now - oldest_ >= options_->commit_after || waiting_inputs_ >= options_->commit_inputs) {
            commit_waiting(settled_ == groups_.size());
        }
    }

    void hold_group(std::size_t group, const Error& error) {
        const bool is_cut_short = error.kind() == ErrorKind::cancelled;
        report_.cancelled = report_.cancelled || (is_cut_short && is_stopped());
        hold(report_.held,
             is_cut_short ? Reason{"stopped"_code, "the run ended before they were committed"}
                          : Reason{"not_rewritten"_code, error.what()},
             groups_[group].bytes(), groups_[group].inputs.size());
    }

    void commit_waiting(bool is_last) {
        std::vector<GroupResult> results = std::exchange(waiting_, {});
        waiting_inputs_ = 0;
        if (std::exchange(has_made_last_call_, is_last)) {
            return;
        }
        std::ranges::sort(results, {}, &GroupResult::group);
        std::optional<Error> error;
        Landing landing;
        contain(error, "", [&] {
            require_going_on();
            landing = commit(results, is_last);
        });
        error ? give_up(results, *error) : record(results, std::move(landing));
    }

    /// Only an `Error` tells how far it got. Memory, for one, can run out after the commit has landed.
    [[nodiscard]] Landing commit(std::span<const GroupResult> results, bool is_last) const {
        try {
            return steps_->commit(results, is_last);
        } catch (const Error&) {
            throw;
        } catch (const std::exception& thrown) {
            throw Error(ErrorKind::unknown_outcome, "", std::string("a commit was cut short: ") + thrown.what());
        }
    }

    void give_up(std::span<const GroupResult> results, const Error& error) {
        is_over_ = true;
        report_.cancelled = report_.cancelled || (error.kind() == ErrorKind::cancelled && is_stopped());
        if (error.kind() != ErrorKind::cancelled) {
            report_.errors.push_back(error);
        }
        for (const GroupResult& result : results) {
            hold_group(result.group, error);
            if (error.kind() != ErrorKind::unknown_outcome) {
                steps_->discard(result);
            }
        }
    }

    void record(std::span<const GroupResult> results, Landing landing) {
        for (const GroupResult& result : results) {
            if (std::ranges::count(landing.conflicts, result.group, &Conflict::group) != 0) {
                steps_->discard(result);
                continue;
            }
            GroupReport group = report_on(groups_[result.group]);
            group.rows_purged = result.rows_purged;
            for (const Output& output : result.outputs) {
                group.outputs.push_back(output.path);
                ++group.files_out;
                group.bytes_out += output.bytes;
            }
            report_.add_group(std::move(group));
        }
        report_.add({.conflicts = std::move(landing.conflicts),
                     .errors = std::move(landing.errors),
                     .version = landing.version,
                     .notices = std::move(landing.notices)});
    }

    void advance(std::uint64_t bytes) {
        const std::scoped_lock lock(progress_mutex_);
        done_bytes_ = std::min(done_bytes_ + bytes, total_bytes_);
        if (options_->progress) {
            options_->progress(done_bytes_, total_bytes_);
        }
    }

    std::span<const Group> groups_;
    const Steps* steps_;
    const RunOptions* options_;
    WriteOptions write_;
    std::atomic<bool> is_over_{false};

    std::mutex mutex_;  // Guards these, and the commits.
    Report report_{.applied = true};
    std::vector<GroupResult> waiting_;
    std::size_t waiting_inputs_ = 0;
    std::size_t settled_ = 0;
    bool has_made_last_call_ = false;
    Time oldest_{};

    std::mutex progress_mutex_;
    std::uint64_t total_bytes_ = 0;
    std::uint64_t done_bytes_ = 0;
};

}  // namespace detail

DREDGE_INLINE void Report::add_group(GroupReport group) {
    files_in += group.inputs.size();
    files_out += group.files_out;
    bytes_in += group.bytes_in;
    bytes_out += group.bytes_out;
    rows_purged += group.rows_purged;
    groups.push_back(std::move(group));
}

DREDGE_INLINE void Report::add(Report later) {
    const auto append = [](auto& list, auto& more) { std::ranges::move(more, std::back_inserter(list)); };
    files_in += later.files_in;
    files_out += later.files_out;
    bytes_in += later.bytes_in;
    bytes_out += later.bytes_out;
    rows_purged += later.rows_purged;
    append(groups, later.groups);
    append(conflicts, later.conflicts);
    append(errors, later.errors);
    append(notices, later.notices);
    append(held, later.held);
    cancelled = cancelled || later.cancelled;
    version = later.version ? later.version : version;
}

DREDGE_INLINE void require_results_of(const Packing& packing, std::span<const GroupResult> results,
                                      std::string_view table) {
    std::vector<bool> is_given(packing.groups.size());
    for (const GroupResult& result : results) {
        if (result.group >= is_given.size() || is_given[result.group]) {
            throw Error(ErrorKind::invalid_argument, table, "the results must be of the plan's groups, one for each");
        }
        is_given[result.group] = true;
        const Group& group = packing.groups[result.group];
        std::uint64_t surplus = result.rows_purged;
        for (const Output& output : result.outputs) {
            surplus += output.rows;
        }
        for (const Input& input : group.inputs) {
            surplus -= input.rows.value_or(0);
        }
        const bool is_counted =
            std::ranges::all_of(group.inputs, [](const Input& input) { return input.rows.has_value(); });
        if (result.inputs != fingerprint_of(group) || (is_counted && surplus != 0)) {
            throw Error(ErrorKind::invalid_argument, table,
                        "the result for group " + std::to_string(result.group) + " is not of that group's rows");
        }
    }
}

DREDGE_INLINE Report preview(const Packing& packing, std::uint64_t target_bytes) {
    Report report{.held = packing.held};
    for (const Group& group : packing.groups) {
        GroupReport estimate = detail::report_on(group);
        estimate.bytes_out = group.live_bytes();
        estimate.files_out = (estimate.bytes_out + target_bytes - 1) / target_bytes;
        estimate.rows_purged = group.deleted_rows();
        report.add_group(std::move(estimate));
    }
    return report;
}

DREDGE_INLINE Report run_groups(const Packing& packing, const Steps& steps, const RunOptions& options) {
    return detail::GroupRunner(packing, steps, options).run();
}

}  // namespace dredge::rewrite
