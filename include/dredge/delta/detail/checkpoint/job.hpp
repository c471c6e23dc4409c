#pragma once

#include <dredge/delta/detail/checkpoint/publisher.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/owners.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

/// Decides whether the latest version needs a checkpoint, and from which history to make it.
class CheckpointJob {
public:
    CheckpointJob(TableState& state, Time now) : state_(&state), log_(&state.log()), now_(now) {
        report_.version = log_->latest_version();
        report_.needed = !has_sound_checkpoint();
    }

    CheckpointReport plan() && {
        if (!report_.needed) {
            return up_to_date();
        }
        const Replay& replay = replay_without_damage();
        const std::vector<std::string> notices = require_ours(replay);
        describe(replay, CheckpointContent(log_->table(), replay, now_));
        return finish(replay, notices);
    }

    CheckpointReport write() && {
        if (!report_.needed) {
            return up_to_date();
        }
        // Copying reads columns that replay does not, so damage can come to light only now.
        // Each round that fails rules out one more checkpoint.
        while (true) {
            const Replay& replay = replay_without_damage();
            const std::vector<std::string> notices = require_ours(replay);
            const CheckpointContent content(log_->table(), replay, now_);
            describe(replay, content);
            try {
                CheckpointPublisher(*log_, now_, replaces_classic(), report_)
                    .publish(content, layout_for(replay, content));
                return finish(replay, notices);
            } catch (const Error& error) {
                if (!is_damage(error) || replay.checkpoint == nullptr || !log_->damage_in(*replay.checkpoint)) {
                    throw;
                }
                pass_over(*replay.checkpoint, error.what());
            }
        }
    }

private:
    bool has_sound_checkpoint() {
        return std::ranges::any_of(log_->checkpoints_at(report_.version), [&](const Checkpoint& checkpoint) {
            const auto damage = log_->damage_in(checkpoint);
            if (damage) {
                pass_over(checkpoint, *damage);
            }
            return !damage;
        });
    }

    void pass_over(const Checkpoint& checkpoint, const std::string& damage) {
        damaged_.push_back(&checkpoint);
        report_.notices.push_back("Passed over a damaged checkpoint: " + damage);
    }

    [[nodiscard]] CheckpointReport up_to_date() const {
        const Replay& replay = state_->latest(Reading::table_only);
        std::vector<std::string> notices = require_ours(replay);
        return {.version = report_.version, .is_v2 = asks_for_v2(replay), .notices = std::move(notices)};
    }

    const Replay& replay_without_damage() {
        if (damaged_.empty()) {
            return state_->latest(Reading::files);
        }
        return own_replay_.emplace(Replayer(*log_, report_.version, Reading::files).avoiding(damaged_).run());
    }

    void describe(const Replay& replay, const CheckpointContent& content) {
        report_.is_v2 = asks_for_v2(replay) && !replaces_classic();
        report_.actions = content.actions() + (report_.is_v2 ? 2 : 0);
    }

    CheckpointReport finish(const Replay& replay, const std::vector<std::string>& notices) {
        report_.notices.insert(report_.notices.end(), replay.notices.begin(), replay.notices.end());
        report_.notices.insert(report_.notices.end(), notices.begin(), notices.end());
        return std::move(report_);
    }

    [[nodiscard]] std::vector<std::string> require_ours(const Replay& replay) const {
        std::vector<std::string> notices = require_changeable(*log_, replay, Capability::checkpoint);
        require_own_log(*log_, replay);
        return notices;
    }

    [[nodiscard]] bool asks_for_v2(const Replay& replay) const {
        constexpr std::string_view name = "delta.checkpointPolicy";
        const Properties properties(log_->table(), replay.metadata());
        const std::string policy = properties.word(name).value_or("classic");
        if (policy != "classic" && policy != "v2") {
            properties.refuse(name, in_quotes(policy) + " is neither classic nor v2");
        }
        // Without the feature, the table's readers have not been told to expect one.
        return policy == "v2" && has_feature(replay.protocol(), "v2Checkpoint");
    }

    /// Left in place, a damaged one would trip readers up. Every table allows a classic checkpoint.
    [[nodiscard]] bool replaces_classic() const {
        return std::ranges::any_of(
            damaged_, [&](const Checkpoint* old) { return old->parts.front().name == classic_name(report_.version); });
    }

    [[nodiscard]] CheckpointLayout layout_for(const Replay& replay, const CheckpointContent& content) const {
        const Properties properties(log_->table(), replay.metadata());
        CheckpointLayout layout{.table_actions = !report_.is_v2};
        layout.json_stats = properties.flag("delta.checkpoint.writeStatsAsJson").value_or(true);
        // Spark's default is to write the struct, and a table that turns JSON off relies on that.
        if (properties.flag("delta.checkpoint.writeStatsAsStruct").value_or(!layout.json_stats)) {
            layout.parsed.emplace(log_->table(), content.columns());
        }
        return layout;
    }

    TableState* state_;
    const Log* log_;
    Time now_;
    CheckpointReport report_;
    std::vector<const Checkpoint*> damaged_;
    std::optional<Replay> own_replay_;
};

}  // namespace dredge::delta::detail
