#pragma once

#include <dredge/iceberg/detail/reach/live_files.hpp>
#include <dredge/table/detail/stored_files.hpp>

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

class Survey {
public:
    Survey(const TableHandle& table, std::size_t threads, Inventory& inventory)
        : fs_(table.fs()),
          table_(table.state()),
          options_{.threads = threads},
          inventory_(&inventory),
          stored_(list_stored_files(fs_, table_.root(), iceberg_mark, threads, inventory)) {}

    void run() {
        std::vector<const Snapshot*> snapshots;
        for (const Snapshot& snapshot : table_.metadata().snapshots) {
            snapshots.push_back(&snapshot);
        }
        const auto is_current = [&](const Snapshot* snapshot) {
            return snapshot->id == table_.metadata().current_snapshot_id;
        };
        std::ranges::sort(snapshots, {}, [&](const Snapshot* snapshot) {
            return std::pair{is_current(snapshot), snapshot->timestamp};
        });
        const std::vector<const Snapshot*> current_first(snapshots.rbegin(), snapshots.rend());
        count_bytes(current_first, !snapshots.empty() && is_current(snapshots.back()));

        // One walk cannot tell which snapshots share a missing file, so then each is walked alone.
        const bool all_read = reads(snapshots);
        for (const Snapshot*& snapshot : snapshots) {
            inventory_->history.push_back({snapshot->timestamp, all_read || reads({&snapshot, 1})});
            if (!inventory_->history.back().readable) {
                unreadable_.insert(snapshot->id);
            }
        }
        inventory_->travels_since = start_of_unbroken_log();
    }

private:
    using Walk = SnapshotWalk;

    [[nodiscard]] bool is_missing(const Reference& file) const {
        return file.is_inside && !stored_.contains(file.path) && !fs_.stat(join_path(table_.root(), file.path));
    }

    /// Time travel goes by the snapshot log, which a tag's snapshot may have left, and in which some expiries leave
    /// holes.
    [[nodiscard]] std::optional<Time> start_of_unbroken_log() const {
        const Metadata& metadata = table_.metadata();
        std::unordered_map<std::int64_t, const Snapshot*> by_id;
        for (const Snapshot& snapshot : metadata.snapshots) {
            by_id.emplace(snapshot.id, &snapshot);
        }
        std::optional<Time> start;
        for (const HistoryEntry& entry : metadata.history | std::views::reverse) {
            const auto found = by_id.find(entry.snapshot_id);
            if (found == by_id.end() || unreadable_.contains(entry.snapshot_id)) {
                break;
            }
            start = std::min(start.value_or(Time::max()), entry.timestamp);
            if (const auto parent = found->second->parent_id; !parent || !by_id.contains(*parent)) {
                break;
            }
        }
        return start;
    }

    void count_bytes(std::span<const Snapshot* const> snapshots, bool has_current) {
        std::unordered_set<std::string> seen;
        Walk(options_).run(fs_, table_, snapshots, Walk::Missing::is_skipped, [&](const Reference& file) {
            if (!seen.emplace(file.path).second) {
                return;
            }
            const bool is_live = has_current && file.snapshot == 0;
            (is_live ? inventory_->live_paths : inventory_->history_paths).emplace_back(file.path);
            if (file.role != Role::data && file.role != Role::deletes) {
                return;
            }
            const auto stored = stored_.find(file.path);
            if (is_live) {
                inventory_->add_live_file(stored == stored_.end() ? file.bytes : stored->second);
                inventory_->missing_files += is_missing(file) ? 1 : 0;
            } else if (stored != stored_.end()) {
                inventory_->history_bytes += stored->second;
            }
        });
        for (const auto& [path, bytes] : stored_) {
            inventory_->orphan_bytes +=
                is_hidden(path) || is_under(path, iceberg_mark) || seen.contains(path) ? 0 : bytes;
        }
    }

    [[nodiscard]] bool reads(std::span<const Snapshot* const> snapshots) const {
        bool is_whole = true;
        try {
            Walk(options_).run(fs_, table_, snapshots, Walk::Missing::is_an_error,
                               [&](const Reference& file) { is_whole = is_whole && !is_missing(file); });
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found) {
                throw;
            }
            return false;
        }
        return is_whole;
    }

    AnyFs fs_;
    Table table_;
    ReadOptions options_;
    Inventory* inventory_;
    StoredFiles stored_;
    std::unordered_set<std::int64_t> unreadable_;
};

}  // namespace dredge::iceberg::detail
