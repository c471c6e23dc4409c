#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/iceberg/detail/expiry/retention.hpp>
#include <dredge/iceberg/detail/reach/snapshot_walk.hpp>
#include <dredge/iceberg/detail/reach/write_folders.hpp>
#include <dredge/table/needs.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

class NeedsWalk {
public:
    NeedsWalk(const AnyFs& fs, const Table& table, std::size_t threads, NeedsCollector& needs)
        : fs_(&fs), table_(&table), walk_({.threads = threads}), needs_(&needs) {
        for (const WriteFolder& folder : write_folders(table)) {
            if (!folder.is_inside) {
                needs.add_folder(folder.path);
                has_write_folders_ = true;
            }
        }
        for (const Snapshot& snapshot : table.metadata().snapshots) {
            all_.push_back(&snapshot);
        }
    }

    void collect(Time now) {
        const auto add_file = [&](const Reference& file) { add(file); };
        // Nothing that Dredge can see will ever expire the snapshots of such a table.
        bool keeps_all = table_->is_guess() || properties_of(*table_).word("gc.enabled") == "false";
        std::vector<const Snapshot*> needed;
        try {
            needed = RetentionRules(*table_, {}, now, nullptr).decide().kept;
        } catch (const Error&) {
            keeps_all = true;
        }
        for (const auto& [name, ref] : table_->metadata().refs) {
            if (const Snapshot* head = table_->metadata().snapshot(ref.snapshot_id)) {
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
        const PathMap paths(table_->root(), table_->metadata());
        const auto add_file = [&](const Reference& file) { add(file); };
        References lists = named_files();
        for (const Snapshot*& snapshot : all_) {
            lists.add(paths, snapshot->manifest_list, Role::manifest_list, 0);
            attempt([&] { walk_.run(*fs_, *table_, {&snapshot, 1}, Walk::Missing::is_skipped, add_file); });
        }
        lists.visit_all(0, add_file);
    }

private:
    using Walk = SnapshotWalk;

    [[nodiscard]] References named_files() const {
        const Metadata& metadata = table_->metadata();
        const PathMap paths(table_->root(), metadata);
        References files;
        files.add(paths, table_->metadata_file(), Role::metadata, 0);
        for (const auto* statistics : {&metadata.statistics, &metadata.partition_statistics}) {
            for (const StatisticsFile& file : *statistics) {
                files.add(paths, file.path, Role::statistics, 0);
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
    const Table* table_;
    Walk walk_;
    NeedsCollector* needs_;
    std::string root_ = normal_location(table_->root());
    std::string location_ = normal_location(table_->metadata().location);
    std::vector<const Snapshot*> all_;
    bool has_write_folders_ = false;
};

inline void collect_needs(const AnyFs& fs, const Table& table, Time now, std::size_t threads, NeedsCollector& needs) {
    try {
        NeedsWalk(fs, table, threads, needs).collect(now);
    } catch (const Error& error) {
        const Uri location = parse_uri(table.metadata().location);
        if (error.kind() != ErrorKind::not_found || !table.is_moved() ||
            !same_store(location, parse_uri(table.root()))) {
            throw;
        }
        // Only its metadata file is here: it is the table at that location, registered a second time.
        const Table as_recorded(table.metadata(), spelled(location), table.metadata_file(), table.doubt());
        NeedsWalk(fs, as_recorded, threads, needs).collect(now);
    }
}

}  // namespace dredge::iceberg::detail
