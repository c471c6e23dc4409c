#pragma once

#include <dredge/delta/detail/log/log.hpp>

#include <set>
#include <string>
#include <unordered_set>
#include <vector>

// The files around a log's commits and checkpoints that expire with them.
namespace dredge::delta::detail {

/// How long a writer may take. Until then it may still refer to its sidecar or temporary file, and
/// only the commit that has its number tells it that it lost a race.
inline constexpr Duration writer_grace = std::chrono::days{1};

inline constexpr std::size_t sidecar_stage = 2;
inline constexpr std::size_t companion_stage = 3;

/// The names under which Spark, delta-rs and Dredge write a file before publishing it.
inline bool is_temporary_name(std::string_view name) {
    const auto mark = name.rfind('#');
    const bool is_upload = mark != std::string_view::npos && parse_integer<unsigned>(name.substr(mark + 1)) &&
                           parse_log_name(name.substr(0, mark)).kind != LogKind::other;
    return is_upload || name.ends_with(".tmp");
}

class LitterPlanner {
public:
    /// `plan` already holds the commits and checkpoints before `first_kept`.
    LitterPlanner(const Log& log, Plan& plan, std::int64_t first_kept, bool is_forced)
        : log_(&log), plan_(&plan), first_kept_(first_kept), is_forced_(is_forced) {
        plan.stages.resize(companion_stage + 1);
    }

    /// `sidecars` must have been listed before the log, so that each one's checkpoint is known.
    void add_all(const std::vector<FileInfo>& sidecars, Time cutoff, Time now) {
        const Time settled = std::min(cutoff, time_before(now, writer_grace));
        add_beside_commits(cutoff, settled);
        const std::vector<FileInfo> staged =
            first_kept_ == 0 ? std::vector<FileInfo>{} : list_folder(log_->fs(), log_->path_of(staged_folder));
        for (const FileInfo& file : staged) {
            const LogName name = parse_log_name(file.name);
            if (name.kind == LogKind::staged_commit && name.version <= first_kept_ && is_expired(file, cutoff)) {
                add(commit_stage, staged_folder, file, {"expired_staged_commit"_code, "expired staged commit"});
            }
        }
        add_sidecars(sidecars, cutoff, settled);

        std::unordered_set<std::string> going;
        for (const Stage& stage : plan_->stages) {
            for (const PlannedFile& file : stage) {
                going.insert(file.path);
            }
        }
        add_companions("", log_->files(), going, settled);
        add_companions(staged_folder, staged, going, settled);
        add_companions(sidecar_folder, sidecars, going, settled);
        add_stale_hint();
    }

private:
    static constexpr std::string_view staged_folder = "_staged_commits";

    void add(std::size_t stage, std::string_view folder, const FileInfo& file, Reason reason) {
        if (file.kind == FileKind::file) {
            plan_->stages[stage].push_back(
                planned_file(in_log(join_path(folder, file.name)), file.bytes, std::move(reason)));
        }
    }

    void add_beside_commits(Time cutoff, Time settled) {
        for (const LogFile& file : log_->files()) {
            const std::int64_t version = file.parsed.version;
            if (file.is(LogKind::checksum) && version < first_kept_) {
                add(commit_stage, "", file, {"expired_checksum"_code, "expired version checksum"});
            } else if (file.is(LogKind::compacted) && first_kept_ != 0 && version <= first_kept_ &&
                       is_expired(file, cutoff)) {
                add(commit_stage, "", file, {"expired_compacted_log"_code, "expired compacted log"});
            } else if (is_temporary_name(file.name) && is_expired(file, settled)) {
                add(commit_stage, "", file, temporary_reason());
            }
        }
    }

    /// Some readers fail on a hint whose checkpoint is gone, and none needs a hint. So it goes first.
    void add_stale_hint() {
        const auto listed = [&](std::string_view name) {
            const auto file = std::ranges::find(log_->files(), name, &FileInfo::name);
            return file != log_->files().end() && file->kind == FileKind::file ? &*file : nullptr;
        };
        const LogFile* hint = first_kept_ == 0 || log_->has_planned_checkpoint() ? nullptr : listed(hint_name);
        if (hint == nullptr ||
            (hint->bytes <= max_evidence_bytes && log_->read_hint().version.value_or(first_kept_) >= first_kept_)) {
            return;
        }
        plan_->stages.emplace(plan_->stages.begin());
        plan_->prerequisite = in_log(hint_name);
        add(0, "", *hint, {"stale_hint"_code, "hint that names an expired checkpoint"});
        if (const LogFile* companion = listed(companion_name(hint_name))) {
            add(0, "", *companion, companion_reason());
        }
    }

    void add_sidecars(const std::vector<FileInfo>& sidecars, Time cutoff, Time settled) {
        std::vector<const FileInfo*> candidates;
        for (const FileInfo& file : sidecars) {
            if (file.name.ends_with(".parquet") && !file.name.starts_with('.')) {
                candidates.push_back(&file);
            } else if (is_own_temporary(file.name) && is_expired(file, settled)) {
                add(sidecar_stage, sidecar_folder, file, temporary_reason());
            }
        }
        const auto referenced = candidates.empty() ? std::nullopt : referenced_sidecars();
        const bool lifts_grace = is_forced_ && settled < cutoff && !candidates.empty();
        const std::set<std::string> published = lifts_grace ? sidecars_of_expired() : std::set<std::string>{};
        for (const FileInfo* file : candidates) {
            if (!referenced) {
                hold_file(plan_->held, {"damaged_checkpoint"_code, "sidecars that a damaged checkpoint may refer to"},
                          in_log(join_path(sidecar_folder, file->name)), file->bytes);
            } else if (referenced->contains(file->name)) {
                continue;
            } else if (is_expired(*file, published.contains(file->name) ? cutoff : settled)) {
                add(sidecar_stage, sidecar_folder, *file,
                    {"unreferenced_sidecar"_code, "sidecar of no remaining checkpoint"});
            } else {
                hold_file(plan_->held,
                          {"too_young"_code, "unreferenced sidecars within the retention or under a day old"},
                          in_log(join_path(sidecar_folder, file->name)), file->bytes);
            }
        }
    }

    /// Nothing if a remaining checkpoint cannot be read.
    [[nodiscard]] std::optional<std::set<std::string>> referenced_sidecars() const {
        std::set<std::string> names;
        try {
            for (const Checkpoint& checkpoint : log_->checkpoints()) {
                if (checkpoint.version >= first_kept_ && !log_->is_planned(checkpoint.parts.front())) {
                    const CheckpointActions actions = log_->read_checkpoint(checkpoint, Reading::table_only);
                    if (actions.sidecars.empty() && log_->damage_in(checkpoint)) {
                        return std::nullopt;
                    }
                    names.insert(actions.sidecars.begin(), actions.sidecars.end());
                }
            }
        } catch (const Error& error) {
            if (!is_damage(error)) {
                throw;
            }
            return std::nullopt;
        }
        return names;
    }

    /// Those of the checkpoints that go. No writer is still about to publish one of these.
    [[nodiscard]] std::set<std::string> sidecars_of_expired() const {
        std::set<std::string> names;
        for (const Checkpoint& checkpoint : log_->checkpoints()) {
            if (checkpoint.version < first_kept_ && !log_->damage_in(checkpoint)) {
                const CheckpointActions actions = log_->read_checkpoint(checkpoint, Reading::table_only);
                names.insert(actions.sidecars.begin(), actions.sidecars.end());
            }
        }
        return names;
    }

    /// A companion goes with its file, or later if an interrupted run left it behind.
    template <class Files>
    void add_companions(std::string_view folder, const Files& files, const std::unordered_set<std::string>& going,
                        Time settled) {
        for (const FileInfo& file : files) {
            const std::string_view owner = companion_owner(file.name);
            if (owner.empty()) {
                continue;
            }
            const LogName name = parse_log_name(owner);
            const bool is_past =
                (name.kind != LogKind::other && name.version < first_kept_) || is_expired(file, settled);
            const bool is_stray = is_past && !std::ranges::binary_search(files, owner, {}, &FileInfo::name);
            if (is_stray || going.contains(in_log(join_path(folder, owner)))) {
                add(companion_stage, folder, file, companion_reason());
            }
        }
    }

    const Log* log_;
    Plan* plan_;
    std::int64_t first_kept_;
    bool is_forced_;
};

}  // namespace dredge::delta::detail
