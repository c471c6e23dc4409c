#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>
#include <dredge/iceberg/detail/reach/snapshot_walk.hpp>

#include <memory>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::iceberg::detail {

/// Whether some part of a relative path starts with "_" or ".".
constexpr bool is_hidden(std::string_view path) {
    return path.starts_with('_') || path.starts_with('.') || path.find("/_") != std::string_view::npos ||
           path.find("/.") != std::string_view::npos;
}

/// The files that a table still needs. It only ever grows.
class LiveFiles {
public:
    explicit LiveFiles(const ReadOptions& options) : walk_(options) {}

    /// Adds what the snapshots reach, and calls `on_new` for each file that is new to the set.
    /// Any of their manifests that cannot be read is an error.
    void add_snapshots(const AnyFs& fs, const Table& table, std::span<const Snapshot* const> snapshots,
                       const ReferenceVisitor& on_new = {}) {
        if (snapshots.empty()) {
            return;
        }
        // A copy, so that after an error no manifest counts as read that was not.
        SnapshotWalk walk = walk_;
        walk.run(fs, table, snapshots, SnapshotWalk::Missing::is_an_error, [&](const Reference& file) {
            if (add(file, reached_) && on_new) {
                on_new(file);
            }
        });
        walk_ = std::move(walk);
        for (const Snapshot* snapshot : snapshots) {
            snapshot_ids_.insert(snapshot->id);
        }
    }

    /// Adds a file that no snapshot's reading depends on, such as an earlier metadata file.
    void add_named(const PathMap& paths, std::string_view recorded) {
        References one;
        one.add(paths, recorded, Role::metadata, 0);
        one.visit_all(0, [&](const Reference& file) { add(file, named_); });
    }

    /// Adds all that the table names. Snapshots that were added before are not read again.
    void add_table(const AnyFs& fs, const Table& table, const ReferenceVisitor& on_new = {}) {
        const Metadata& metadata = table.metadata();
        const PathMap paths(table.root(), metadata);
        add_named(paths, table.metadata_file());
        add_named(paths, join_path(join_path(table.root(), iceberg_mark), hint_name));
        for (const auto* files : {&metadata.previous_files, &table.hint_trail()}) {
            for (const std::string& file : *files) {
                add_named(paths, file);
            }
        }
        for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
            for (const StatisticsFile& file : *files) {
                add_named(paths, file.path);
            }
        }
        std::vector<const Snapshot*> fresh;
        for (const Snapshot& snapshot : metadata.snapshots) {
            if (!snapshot_ids_.contains(snapshot.id)) {
                fresh.push_back(&snapshot);
            }
        }
        add_snapshots(fs, table, fresh, on_new);
    }

    [[nodiscard]] bool is_reached(KeySet::Key key) const { return reached_.contains(key); }
    [[nodiscard]] bool contains(KeySet::Key key) const { return reached_.contains(key) || named_.contains(key); }

    [[nodiscard]] bool has_files_outside() const { return outside_names_.size() != 0; }

    /// A live file that seems to be elsewhere may be this one under another scheme, host or link.
    [[nodiscard]] bool may_be_alias(std::string_view path) const {
        return has_files_outside() && outside_names_.contains(KeySet::key_of(base_name(path)));
    }

    [[nodiscard]] bool protects(std::string_view path) const {
        return contains(KeySet::key_of(path)) || may_be_alias(path);
    }

    [[nodiscard]] std::size_t size() const { return reached_.size() + named_.size(); }

    /// A walk that will pass over every live manifest.
    [[nodiscard]] SnapshotWalk walk_of_the_rest() const { return walk_; }

private:
    bool add(const Reference& file, KeySet& set) {
        if (!file.is_inside) {
            outside_names_.insert(KeySet::key_of(base_name(file.path)));
        }
        return set.insert(file.key);
    }

    SnapshotWalk walk_;
    std::unordered_set<std::int64_t> snapshot_ids_;
    KeySet reached_;
    KeySet named_;
    KeySet outside_names_;
};

/// A plan, and what its guard goes on from.
struct GuardedPlan {
    Plan plan;
    LiveFiles live;
};

/// Throws unless `now` is a later state of `base` that may still be cleaned.
inline void require_same_table(const Table& base, const Table& now) {
    if (now.metadata().uuid != base.metadata().uuid || now.root() != base.root() || now.is_moved() != base.is_moved()) {
        throw Error(ErrorKind::conflict, base.root(), "the table was replaced or moved during the run");
    }
    if (!base.is_guess()) {
        require_certain(now);
    }
    require_gc_enabled(now);
    if (base.bans().deletes.empty()) {
        require_deletes_allowed(now);
    }
}

/// Deletes the plan's files. Around each round it loads the table, and spares what is now live.
inline Receipt apply_guarded(const TableHandle& base, GuardedPlan guarded, ApplyOptions options) {
    std::vector<std::string> planned;
    planned.reserve(guarded.plan.file_count());
    for (const Stage& stage : guarded.plan.stages) {
        for (const PlannedFile& file : stage) {
            planned.push_back(file.path);
        }
    }
    LiveFiles& live = guarded.live;
    std::size_t known = live.size();
    options.guard = dredge::detail::both_guards(std::move(options.guard), [&] {
        const Table now = base.reload();
        require_same_table(base.state(), now);
        try {
            live.add_table(base.fs(), now);
        } catch (const Error& error) {
            // A new snapshot needs a manifest that has gone, and may need any file that it lists.
            const auto is_named = [&](std::string_view path) { return base_name(path) == base_name(error.path()); };
            if (error.kind() != ErrorKind::not_found || std::ranges::none_of(planned, is_named)) {
                throw;
            }
            return planned;
        }
        std::vector<std::string> wanted;
        if (std::exchange(known, live.size()) != live.size()) {
            std::ranges::copy_if(planned, std::back_inserter(wanted),
                                 [&](const std::string& path) { return live.protects(path); });
        }
        return wanted;
    });
    return dredge::apply(base.fs(), std::move(guarded.plan), options);
}

}  // namespace dredge::iceberg::detail
