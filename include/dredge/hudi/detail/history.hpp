#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/hudi/config.hpp>
#include <dredge/hudi/detail/archive.hpp>
#include <dredge/hudi/detail/file_names.hpp>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

/// "<time>[_<completion>].<action>[.requested|.inflight]", or "<time>.inflight" for a commit.
inline std::optional<Instant> parse_instant_name(std::string_view name) {
    using dredge::detail::take_prefix;
    using dredge::detail::take_suffix;
    using dredge::detail::take_while;
    Instant instant{.time = std::string(take_while(name, dredge::detail::is_digit))};
    if (take_prefix(name, "_")) {
        instant.completion_time = take_while(name, dredge::detail::is_digit);
    }
    if (!take_suffix(name, ".requested")) {
        instant.state = take_suffix(name, ".inflight") ? InstantState::inflight : InstantState::completed;
    }
    if (name.empty() && instant.state == InstantState::inflight) {
        name = ".commit";
    }
    if (instant.time.empty() || !take_prefix(name, ".") || name.empty() ||
        !std::ranges::all_of(name, dredge::detail::is_letter)) {
        return std::nullopt;
    }
    instant.action = name;
    return instant;
}

/// The folder that a property names inside `parent`.
inline std::string configured_folder(const Config& config, const std::string& parent, std::string_view property,
                                     std::string_view usual) {
    const std::string_view name = config.property({property}).empty() ? usual : config.property({property});
    dredge::detail::require_inside(parent, name);
    return join_path(parent, name);
}

inline std::string timeline_folder_of(std::string_view table, const Config& config) {
    const std::string meta = join_path(table, ".hoodie");
    return config.version == 6 ? meta : configured_folder(config, meta, "hoodie.timeline.path", "timeline");
}

/// One state of an active instant.
struct InstantFile {
    Instant instant;
    std::string name;
    Time modified;
};

/// By name, and so oldest first.
inline std::vector<InstantFile> list_instants(const AnyFs& fs, const std::string& timeline_folder) {
    std::vector<InstantFile> files;
    for (FileInfo& file : list_folder(fs, timeline_folder)) {
        if (auto instant = parse_instant_name(file.name)) {
            files.push_back({std::move(*instant), std::move(file.name), file.modified});
        }
    }
    return files;
}

/// Of an active instant, as far as readers care.
inline void read_action(const AnyFs& fs, const std::string& folder, Action& action) {
    const std::string& name = action.instant.action;
    const std::string plan = join_path(folder, action.instant.time + "." + name + ".requested");
    if (action.is_commit() || (action.is_completed() && name == "clean")) {
        take_metadata(action, read_metadata(fs, join_path(folder, action.file)));
    } else if (!action.is_completed() && name == "compaction" && fs.stat(plan)) {
        take_metadata(action, read_metadata(fs, plan));
    } else if (name == "clean") {
        // It only makes time travel fail sooner, so a plan that is half written need not stop a read.
        dredge::detail::attempt([&] { take_metadata(action, read_metadata(fs, plan)); });
    }
}

/// The active and archived instants, oldest first.
inline std::vector<Action> read_actions(const AnyFs& fs, const std::string& folder,
                                        const std::vector<InstantFile>& files, const Config& config,
                                        std::size_t threads) {
    // An action may change its name as it completes, but only a savepoint shares its time with another.
    std::map<std::pair<std::string, bool>, Action> by_time;
    const auto add = [&](Action action) {
        const auto [entry, is_new] = by_time.try_emplace({action.instant.time, action.instant.action == "savepoint"});
        if (is_new || entry->second.instant.state < action.instant.state) {
            entry->second = std::move(action);
        }
    };
    for (const InstantFile& file : files) {
        add({file.instant, file.name});
    }
    // Second, so that an instant being archived just now is in at least one of the two.
    const std::string archive = config.version == 6
                                    ? configured_folder(config, folder, "hoodie.archivelog.folder", "archived")
                                    : configured_folder(config, folder, "hoodie.timeline.history.path", "history");
    for (Action& action : read_archive(fs, archive, config.version, threads)) {
        add(std::move(action));
    }

    std::vector<Action> actions;
    actions.reserve(by_time.size());
    for (auto& entry : by_time) {
        actions.push_back(std::move(entry.second));
    }
    dredge::detail::parallel_for(actions.size(), threads, [&](std::size_t i) {
        if (!actions[i].instant.is_archived) {
            read_action(fs, folder, actions[i]);
        }
    });
    return actions;
}

/// A completed commit's claim on part of a file.
struct Claim {
    std::string instant;
    ByteRange bytes;
    bool is_archived = false;
};

/// What the timeline means to a reader at one time.
class History {
public:
    History(const std::vector<Action>& actions, std::optional<std::string> as_of, int version)
        : as_of_(std::move(as_of)), version_(version) {
        for (const Action& action : actions) {
            if (action.instant.action == "savepoint") {
                savepoints.insert(action.instant.time);
            }
        }
        for (const Action& action : actions) {
            const Instant& instant = action.instant;
            if (action.is_commit()) {
                add_commit(action);
                // A savepoint can hold a commit on the active timeline while later ones are archived.
                if (active_start_.empty() && !instant.is_archived && !savepoints.contains(instant.time)) {
                    active_start_ = instant.time;
                }
            } else if (!action.is_completed() && instant.action != "savepoint") {
                pending_.insert(instant.time);
                being_compacted.insert(action.groups.begin(), action.groups.end());
            }
            earliest_retained = std::max(earliest_retained, action.earliest_retained);
        }
    }

    [[nodiscard]] const std::optional<std::string>& as_of() const { return as_of_; }
    [[nodiscard]] int version() const { return version_; }
    [[nodiscard]] bool is_too_late(std::string_view time) const { return as_of_ && time > *as_of_; }

    /// As in Hudi, whatever is older than the active timeline counts, even if no archive has it.
    [[nodiscard]] bool is_committed(std::string_view time) const {
        return completions_.contains(time) ||
               (is_instant_time(time) && time < active_start_ && !pending_.contains(time));
    }

    /// `time` itself where the completion is not known.
    [[nodiscard]] std::string completion_of(const std::string& time) const {
        const auto found = completions_.find(time);
        return found == completions_.end() ? time : std::max(found->second, time);
    }

    [[nodiscard]] bool knows_completion_of(std::string_view time) const {
        const auto found = completions_.find(time);
        return found != completions_.end() && !found->second.empty();
    }

    [[nodiscard]] bool predates_active_timeline(std::string_view time) const { return time < active_start_; }

    /// A log belongs to the last base file at or before this time.
    [[nodiscard]] std::string slice_time(const DataFile& log) const {
        return version_ == 6 ? log.instant : completion_of(log.instant);
    }

    // These leave out commits after `as_of`.
    std::map<std::string, std::vector<Claim>> claims;  ///< By path.
    std::map<GroupId, Instant> replaced;               ///< With the first commit that replaced each.
    std::string last_commit;
    std::string schema;  ///< Of the last write to complete that has one.
    bool has_schema_history = false;
    std::string foreign_file;  ///< One that a commit names, and that has no name of Hudi's.
    bool is_derived = false;   ///< Whether `last_commit` is.

    std::set<std::string> savepoints;
    std::set<GroupId> being_compacted;
    std::string earliest_retained;  ///< A clean may have deleted what an earlier time needs.

private:
    void add_commit(const Action& action) {
        const Instant& instant = action.instant;
        completions_[instant.time] = instant.completion_time;
        if (is_too_late(instant.time)) {
            schema = schema.empty() ? action.schema : schema;  // A table has columns before it has rows.
            return;
        }
        last_commit = instant.time;
        is_derived = action.is_derived;
        for (const GroupId& group : action.groups) {
            replaced.try_emplace(group, instant);
        }
        has_schema_history = has_schema_history || action.has_schema_history;
        for (const WrittenFile& file : action.written) {
            claims[file.path].push_back({instant.time, file.bytes, instant.is_archived});
            if (!file.path.empty() && !parse_file_name(file.path, 0)) {
                foreign_file = file.path;
            }
        }
        if (action.is_service) {
            schema = schema.empty() ? action.schema : schema;
        } else if (!action.schema.empty() && completion_of(instant.time) >= schema_time_) {
            schema = action.schema;
            schema_time_ = completion_of(instant.time);
        }
    }

    std::optional<std::string> as_of_;
    int version_;
    std::map<std::string, std::string, std::less<>> completions_;
    std::set<std::string, std::less<>> pending_;
    std::string active_start_;
    std::string schema_time_;
};

}  // namespace dredge::hudi::detail
