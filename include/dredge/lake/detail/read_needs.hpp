#pragma once

#include <dredge/delta/detail/logged_files.hpp>
#include <dredge/hudi/table.hpp>
#include <dredge/iceberg/detail/retention.hpp>
#include <dredge/iceberg/detail/snapshot_walk.hpp>
#include <dredge/iceberg/detail/write_folders.hpp>
#include <dredge/lake/table.hpp>
#include <dredge/table/detail/needs.hpp>

#include <exception>
#include <span>
#include <string>
#include <vector>

// What a table needs: the files of its latest version, of its refs, and of the versions inside its
// data retention.
namespace dredge::lake::detail {

using namespace dredge::detail;

/// Runs `action`, and keeps whatever goes wrong in `error`, so that one table cannot stop the rest.
template <class Action>
void contain(std::optional<Error>& error, std::string_view path, Action action) {
    try {
        action();
    } catch (const Error& thrown) {
        error = thrown;
    } catch (const std::exception& thrown) {
        error = Error(ErrorKind::io, path, thrown.what());
    }
}

/// For reading what can be read of a table whose failure has already been reported.
template <class Action>
void attempt(Action action) {
    std::optional<Error> ignored;
    contain(ignored, "", action);
}

inline std::string state_of(const delta::detail::LogListing& log) {
    // A pending commit is not in the listing, so a log that has any never counts as unchanged.
    const bool may_have_pending = std::ranges::count(log.files(), delta::detail::pending_folder, &FileInfo::name) != 0;
    const delta::detail::LogFile* last = log.commit(log.latest_version());
    return may_have_pending ? ""
                            : std::to_string(log.latest_version()) + " " +
                                  std::to_string(last == nullptr ? 0 : last->modified.time_since_epoch().count());
}

inline std::string state_of(const iceberg::Table& table) { return table.metadata().uuid + " " + table.metadata_file(); }

/// A retention that cannot be read keeps everything.
inline Time retention_cutoff_of(std::string_view table, const delta::Metadata& metadata, Time now) {
    Time cutoff = Time::min();
    attempt([&] {
        cutoff =
            delta::detail::retention_cutoff(now, delta::detail::Properties(table, metadata).file_retention().length);
    });
    return cutoff;
}

inline void add_delta_file(const delta::detail::PlacedPath& file, NeedsCollector& needs) {
    if (file.place == delta::detail::Place::inside) {
        needs.add_inside(file.path);
    } else {
        needs.add(file.path);
    }
}

inline void collect_delta(const delta::detail::LogListing& log, const delta::detail::Replay& latest,
                          delta::detail::LoggedFiles& files, Time now, NeedsCollector& needs) {
    const Time cutoff = retention_cutoff_of(log.table(), latest.metadata(), now);
    files.index().for_each([&](const delta::detail::LoggedFile& file) {
        if (file.is_needed(cutoff)) {
            add_delta_file(file.location, needs);
        }
    });
    needs.set_state(state_of(log));
    if (files.unreadable_pending_commit()) {
        needs.fail(files.unreadable_pending_commit()->what());
    } else if (delta::detail::is_catalog_managed(latest.protocol())) {
        needs.fail("it is catalog-managed, so its newest commits may not be in the log");
    }
}

/// Every file that any line or checkpoint of a damaged log still names.
inline void salvage_delta(const AnyFs& fs, const std::string& table, std::size_t threads, NeedsCollector& needs) {
    namespace internals = delta::detail;
    const internals::Log<AnyFs> log(fs, table, threads);
    const auto add_batch = [&](const internals::ActionBatch& batch) {
        internals::TablePaths paths(table);
        for (const internals::FileAction& file : batch.files) {
            add_delta_file(paths.of_data(file.path), needs);
        }
    };
    const auto add_lines = [&](const std::string& content) {
        for (const std::string_view line : split(content, '\n')) {
            attempt([&] { add_batch(internals::read_json_actions(std::string(line), table)); });
        }
    };
    for (const internals::LogFile* commit : log.commits()) {
        attempt([&] { add_lines(read_file(fs, log.path_of(commit->name))); });
    }
    for (const internals::Checkpoint& checkpoint : log.checkpoints()) {
        attempt([&] {
            std::ranges::for_each(log.read_checkpoint(checkpoint, internals::Reading::files).batches, add_batch);
        });
    }
}

class IcebergNeeds {
public:
    IcebergNeeds(const AnyFs& fs, const iceberg::Table& table, std::size_t threads, NeedsCollector& needs)
        : fs_(&fs), table_(&table), walk_({.threads = threads}), needs_(&needs) {
        for (const iceberg::detail::WriteFolder& folder : iceberg::detail::write_folders(table)) {
            if (!folder.is_inside) {
                needs.add_folder(folder.path);
                has_write_folders_ = true;
            }
        }
        for (const iceberg::Snapshot& snapshot : table.metadata().snapshots) {
            all_.push_back(&snapshot);
        }
    }

    void collect(Time now) {
        const auto add_file = [&](const Reference& file) { add(file); };
        // Nothing that Dredge can see will ever expire the snapshots of such a table.
        bool keeps_all = table_->is_guess() || iceberg::detail::property(*table_, "gc.enabled") == "false";
        std::vector<const iceberg::Snapshot*> needed;
        try {
            needed = iceberg::detail::RetentionRules(*table_, {}, now, nullptr).decide().kept;
        } catch (const Error&) {
            keeps_all = true;
        }
        for (const auto& [name, ref] : table_->metadata().refs) {
            if (const iceberg::Snapshot* head = table_->metadata().snapshot(ref.snapshot_id)) {
                needed.push_back(head);
            }
        }
        walk_.run(*fs_, *table_, needed, Walk::Missing::is_an_error, add_file);
        named_files().visit_all(0, add_file);
        // In its own data folders, only its own expiry may take what an old snapshot still lists.
        if (keeps_all || has_write_folders_) {
            walk_.run(*fs_, *table_, all_, Walk::Missing::is_skipped, [&](const Reference& file) {
                if (keeps_all || (!file.is_inside && needs_->writes_to(file.path))) {
                    add(file);
                }
            });
        }
    }

    /// Every file that a damaged table still names.
    void salvage() {
        const iceberg::detail::PathMap paths(table_->root(), table_->metadata());
        const auto add_file = [&](const Reference& file) { add(file); };
        iceberg::detail::References lists = named_files();
        for (const iceberg::Snapshot*& snapshot : all_) {
            lists.add(paths, snapshot->manifest_list, iceberg::detail::Role::manifest_list, 0);
            attempt([&] { walk_.run(*fs_, *table_, {&snapshot, 1}, Walk::Missing::is_skipped, add_file); });
        }
        lists.visit_all(0, add_file);
    }

private:
    using Walk = iceberg::detail::SnapshotWalk;
    using Reference = iceberg::detail::Reference;

    [[nodiscard]] iceberg::detail::References named_files() const {
        const iceberg::Metadata& metadata = table_->metadata();
        const iceberg::detail::PathMap paths(table_->root(), metadata);
        iceberg::detail::References files;
        files.add(paths, table_->metadata_file(), iceberg::detail::Role::metadata, 0);
        for (const auto* statistics : {&metadata.statistics, &metadata.partition_statistics}) {
            for (const iceberg::StatisticsFile& file : *statistics) {
                files.add(paths, file.path, iceberg::detail::Role::statistics, 0);
            }
        }
        return files;
    }

    void add(const Reference& file) const {
        if (!file.is_inside) {
            needs_->add(file.path);
            return;
        }
        if (table_->is_moved()) {
            // Engines read the paths that are recorded, so a copy still needs the original's files.
            needs_->add_if_in_a_table(join_path(location_, file.path));
        }
        needs_->add_if_in_a_table(join_path(root_, file.path));
    }

    const AnyFs* fs_;
    const iceberg::Table* table_;
    Walk walk_;
    NeedsCollector* needs_;
    std::string root_ = normal_location(table_->root());
    std::string location_ = normal_location(table_->metadata().location);
    std::vector<const iceberg::Snapshot*> all_;
    bool has_write_folders_ = false;
};

inline void collect_iceberg(const AnyFs& fs, const iceberg::Table& table, Time now, std::size_t threads,
                            NeedsCollector& needs) {
    try {
        IcebergNeeds(fs, table, threads, needs).collect(now);
    } catch (const Error& error) {
        const Uri location = parse_uri(table.metadata().location);
        if (error.kind() != ErrorKind::not_found || !table.is_moved() ||
            !same_store(location, parse_uri(table.root()))) {
            throw;
        }
        // Only its metadata file is here: it is the table at that location, registered a second time.
        const iceberg::Table as_recorded(table.metadata(), spelled(location), table.metadata_file(), table.doubt());
        IcebergNeeds(fs, as_recorded, threads, needs).collect(now);
    }
    needs.set_state(state_of(table));
}

/// Goes by the metadata file that was written last, among those that read.
inline void salvage_iceberg(const AnyFs& fs, const std::string& root, std::size_t threads, NeedsCollector& needs) {
    const std::string folder = join_path(root, iceberg_mark);
    std::vector<FileInfo> files = list_folder(fs, folder);
    std::erase_if(files, [](const FileInfo& file) { return !is_iceberg_metadata_name(file.name); });
    std::ranges::stable_sort(files, {}, &FileInfo::modified);
    std::optional<iceberg::Table> table;
    for (; !table && !files.empty(); files.pop_back()) {
        attempt([&] { table = iceberg::open_table(fs, join_path(folder, files.back().name)); });
    }
    if (table) {
        IcebergNeeds(fs, *table, threads, needs).salvage();
        if (table->is_moved()) {
            needs.add_if_in_a_table(join_path(normal_location(table->metadata().location), iceberg_mark));
        }
    }
}

/// A Hudi table keeps its files in its own folder.
inline void collect_hudi(const AnyFs& fs, const std::string& path, std::size_t threads, NeedsCollector& needs) {
    if (!needs.is_contested()) {
        return;
    }
    const auto add_slice = [&](const hudi::FileSlice& slice) {
        for (const hudi::DataFile& log : slice.logs) {
            needs.add_inside(log.path);
        }
        if (slice.base) {
            needs.add_inside(slice.base->path);
        }
    };
    for (const hudi::FileGroup& group : hudi::open_table(fs, path, {.threads = threads}).file_groups) {
        add_slice(group.current);
        std::ranges::for_each(group.superseded, add_slice);
    }
}

/// False, with nothing collected, if the table is still in `known_state`.
inline bool collect(const Table& table, std::string_view known_state, Time now, std::size_t threads,
                    NeedsCollector& needs) {
    const Access access = table.open();
    if (table.format == RootKind::delta) {
        const delta::detail::Log<AnyFs> log(access.fs, table.path, threads);
        if (!known_state.empty() && state_of(log) == known_state) {
            return false;
        }
        const delta::detail::Replay latest = delta::detail::replay_for_history(log);
        delta::detail::LoggedFiles files(log, latest, now);
        collect_delta(log, latest, files, now, needs);
    } else if (table.format == RootKind::iceberg) {
        const iceberg::Table state = access.catalog.load(access.name);
        if (state_of(state) == known_state) {
            return false;
        }
        collect_iceberg(access.fs, state, now, threads, needs);
    } else {
        collect_hudi(access.fs, table.path, threads, needs);
    }
    return true;
}

/// Never throws: a table that cannot be read has a `problem`. `earlier` may be null.
inline Needs read_needs(const Table& table, NeedsCollector needs, const Needs* earlier, Time now, std::size_t threads) {
    std::optional<Error> error;
    bool has_changed = true;
    contain(error, table.path,
            [&] { has_changed = collect(table, earlier != nullptr ? earlier->state : "", now, threads, needs); });
    if (!has_changed && earlier != nullptr) {
        return *earlier;
    }
    if (!error) {
        return std::move(needs).finish();
    }
    needs.fail(error->what());
    if (!table.path.empty() && table.format != RootKind::hudi) {
        const auto salvage = table.format == RootKind::delta ? salvage_delta : salvage_iceberg;
        attempt([&] { salvage(table.open().fs, table.path, threads, needs); });
    }
    Needs known = std::move(needs).finish();
    known.folders.insert(table.writes_to.begin(), table.writes_to.end());
    if (earlier != nullptr) {
        std::ranges::copy(earlier->paths, std::back_inserter(known.paths));
        std::ranges::copy(earlier->names, std::back_inserter(known.names));
        known.folders.insert(earlier->folders.begin(), earlier->folders.end());
    }
    return known;
}

}  // namespace dredge::lake::detail
