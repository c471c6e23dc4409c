#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/delta/detail/checkpoint/content.hpp>
#include <dredge/delta/detail/owners.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace dredge::delta {

struct CheckpointOptions {
    std::size_t threads = 0;
};

/// A checkpoint that was written, or that would be.
struct CheckpointReport {
    std::int64_t version = 0;
    bool needed = false;  ///< False if the version already has a sound checkpoint.
    bool is_v2 = false;
    std::uint64_t actions = 0;
    std::vector<std::string> written{};  ///< Paths relative to the table. Empty in a plan.
    std::uint64_t written_bytes = 0;
    std::vector<std::string> notices{};
};

namespace detail {

template <FileSystem Fs>
class CheckpointJob {
public:
    CheckpointJob(const Fs& fs, std::string_view table, Time now, std::size_t threads)
        : log_(fs, table, threads), now_(now) {}

    CheckpointReport run(bool write) {
        report_.version = log_.latest_version();
        for (const Checkpoint& checkpoint : log_.checkpoints_at(report_.version)) {
            const auto damage = log_.damage_in(checkpoint);
            if (!damage) {
                const Replay replay = replay_latest(log_, Reading::table_only);
                std::vector<std::string> notices = require_ours(replay);
                return {.version = report_.version, .is_v2 = asks_for_v2(replay), .notices = std::move(notices)};
            }
            damaged_.push_back(&checkpoint);
            report_.notices.push_back("Passed over a damaged checkpoint: " + *damage);
        }
        report_.needed = true;
        while (!try_from_newest_checkpoint(write)) {
        }
        return std::move(report_);
    }

private:
    [[nodiscard]] std::vector<std::string> require_ours(const Replay& replay) const {
        std::vector<std::string> notices = require_changeable(log_, replay);
        require_own_log(log_, replay);
        return notices;
    }

    [[nodiscard]] bool asks_for_v2(const Replay& replay) const {
        constexpr std::string_view name = "delta.checkpointPolicy";
        const Properties properties(log_.table(), replay.metadata());
        const std::string policy = lower_case(trim(properties.text(name).value_or("classic")));
        if (policy != "classic" && policy != "v2") {
            properties.refuse(name, in_quotes(policy) + " is neither classic nor v2");
        }
        // Without the feature, the table's readers have not been told to expect one.
        return policy == "v2" && has_feature(replay.protocol(), "v2Checkpoint");
    }

    [[nodiscard]] std::string classic_name() const { return version_prefix(report_.version) + ".checkpoint.parquet"; }

    /// Left in place, a damaged one would trip readers up. Every table allows a classic checkpoint.
    [[nodiscard]] bool replaces_classic() const {
        return std::ranges::any_of(damaged_,
                                   [&](const Checkpoint* old) { return old->parts.front().name == classic_name(); });
    }

    /// Copying reads columns that replay does not, so damage can come to light only now.
    bool try_from_newest_checkpoint(bool write) {
        const Replay replay = Replayer<Fs>(log_, report_.version, Reading::files).avoiding(damaged_).run();
        const std::vector<std::string> notices = require_ours(replay);
        const CheckpointContent content(log_.table(), replay, now_);
        report_.is_v2 = asks_for_v2(replay) && !replaces_classic();
        report_.actions = content.actions() + (report_.is_v2 ? 2 : 0);
        try {
            if (write) {
                publish(content, layout_for(replay, content));
            }
        } catch (const Error& error) {
            if (!is_damage(error) || replay.checkpoint == nullptr || !log_.damage_in(*replay.checkpoint)) {
                throw;
            }
            damaged_.push_back(replay.checkpoint);
            report_.notices.push_back(std::string("Passed over a damaged checkpoint: ") + error.what());
            return false;
        }
        report_.notices.insert(report_.notices.end(), replay.notices.begin(), replay.notices.end());
        report_.notices.insert(report_.notices.end(), notices.begin(), notices.end());
        return true;
    }

    [[nodiscard]] CheckpointLayout layout_for(const Replay& replay, const CheckpointContent& content) const {
        const Properties properties(log_.table(), replay.metadata());
        CheckpointLayout layout{.table_actions = !report_.is_v2};
        layout.json_stats = properties.flag("delta.checkpoint.writeStatsAsJson").value_or(true);
        // Spark's default is to write the struct, and a table that turns JSON off relies on that.
        if (properties.flag("delta.checkpoint.writeStatsAsStruct").value_or(!layout.json_stats)) {
            layout.parsed.emplace(log_.table(), content.columns());
        }
        return layout;
    }

    void publish(const CheckpointContent& content, const CheckpointLayout& layout) {
        nlohmann::ordered_json hint{
            {"version", report_.version}, {"size", report_.actions}, {"numOfAddFiles", content.adds()}};
        if (report_.is_v2) {
            hint["v2Checkpoint"] = publish_v2(content, layout);
        } else if (!publish_classic(content, layout)) {
            return;
        }
        hint["sizeInBytes"] = report_.written_bytes;
        const std::int64_t current = log_.read_hint().version.value_or(0);
        const bool is_newer =
            current > report_.version && log_.fs().stat(log_.path_of(version_prefix(current) + ".json"));
        if (!is_newer) {
            remove_companion(hint_name);
            write_file(log_.fs(), log_.path_of(hint_name), hint.dump());
        }
    }

    /// False if another writer published this checkpoint first.
    bool publish_classic(const CheckpointContent& content, const CheckpointLayout& layout) {
        const std::string name = classic_name();
        const bool replaces = replaces_classic();
        if (replaces) {
            remove_companion(name);
        }
        try {
            write_parquet(name, replaces ? WriteMode::replace : WriteMode::if_absent, content, layout);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::already_exists) {
                throw;
            }
            report_.notices.emplace_back("Another writer made this checkpoint first.");
            report_.needed = false;
        }
        return report_.needed;
    }

    /// Returns the hint's description of it.
    nlohmann::ordered_json publish_v2(const CheckpointContent& content, const CheckpointLayout& layout) {
        const auto describe = [&](const std::string& name, std::uint64_t bytes) {
            return nlohmann::ordered_json{
                {"path", name}, {"sizeInBytes", bytes}, {"modificationTime", now_.time_since_epoch().count()}};
        };
        const std::string sidecar = random_uuid() + ".parquet";
        write_parquet(join_path(sidecar_folder, sidecar), WriteMode::if_absent, content, layout);

        // The sidecar comes before the protocol, so that a copy cut short is seen to be incomplete.
        std::string lines =
            nlohmann::ordered_json{{"checkpointMetadata", {{"version", report_.version}}}}.dump() + '\n';
        lines += nlohmann::ordered_json{{"sidecar", describe(sidecar, report_.written_bytes)}}.dump() + '\n';
        lines += content.table_lines();
        const std::string name = version_prefix(report_.version) + ".checkpoint." + random_uuid() + ".json";
        write_file(log_.fs(), log_.path_of(name), lines, WriteMode::if_absent);
        report_.written.push_back(in_log(name));
        report_.written_bytes += lines.size();
        return describe(name, lines.size());
    }

    void write_parquet(const std::string& name, WriteMode mode, const CheckpointContent& content,
                       const CheckpointLayout& layout) {
        const std::string path = log_.path_of(name);
        CheckpointFile file(log_.fs().create(path, mode), path, layout, log_.threads());
        if (layout.table_actions) {
            content.write_table_actions(file);
        }
        content.write_file_actions(log_.fs(), file);
        report_.written_bytes += file.commit();
        report_.written.push_back(in_log(name));
    }

    /// Hadoop would check a new file against the checksum of the one that it replaced.
    void remove_companion(std::string_view name) const {
        const std::string companion = companion_name(name);
        if (log_.fs().stat(log_.path_of(companion))) {
            apply_or_throw(log_.fs(), log_.table(), {Stage{{.path = in_log(companion)}}});
        }
    }

    Log<Fs> log_;
    Time now_;
    CheckpointReport report_;
    std::vector<const Checkpoint*> damaged_;
};

}  // namespace detail

/// Says what `write_checkpoint` would do, and changes nothing.
template <FileSystem Fs, Clock C>
[[nodiscard]] CheckpointReport plan_checkpoint(const Fs& fs, const C& clock, std::string_view table,
                                               const CheckpointOptions& options = {}) {
    return detail::CheckpointJob<Fs>(fs, table, clock.now(), options.threads).run(false);
}

/// Writes a checkpoint of the latest version, classic or V2 as the table asks, unless it has a sound
/// one. Sidecar, checkpoint and `_last_checkpoint` are each published atomically, in that order.
///
/// Throws `refused` for a table that a catalog or another system manages, and `unsupported` for an unknown feature.
template <FileSystem Fs, Clock C>
CheckpointReport write_checkpoint(const Fs& fs, const C& clock, std::string_view table,
                                  const CheckpointOptions& options = {}) {
    return detail::CheckpointJob<Fs>(fs, table, clock.now(), options.threads).run(true);
}

}  // namespace dredge::delta
