#pragma once

#include <dredge/properties/detail/rows.hpp>

#include <mutex>
#include <shared_mutex>
#include <stop_token>
#include <string>
#include <vector>

namespace dredge::properties::detail {

/// Writers share it, and each short step of a compaction has it alone. The turnstile keeps a steady
/// stream of writers from starving that step.
class WriteGate {
public:
    [[nodiscard]] std::shared_lock<std::shared_mutex> share() {
        const std::scoped_lock turn(turnstile_);
        return std::shared_lock(mutex_);
    }

    [[nodiscard]] std::unique_lock<std::shared_mutex> close() {
        const std::scoped_lock turn(turnstile_);
        return std::unique_lock(mutex_);
    }

private:
    std::mutex turnstile_;
    std::shared_mutex mutex_;
};

/// Erases markers, the cells that they hide, and cells that a newer write replaced.
///
/// Candidates are found without a lock. Each step then closes the gate, reads them again and writes
/// one bounded batch. A marker goes only in a batch that leaves nothing under it, so neither a
/// crash nor a racing insert can uncover a hidden cell.
template <KeyValueStore Kv>
class Purge {
public:
    Purge(const Kv& kv, WriteGate& gate, std::stop_token stop, CompactionReport& report)
        : kv_(&kv), gate_(&gate), stop_(std::move(stop)), report_(&report) {}

    void run() {
        for (std::string from(row_space); !from.empty();) {
            purge_rows(find_candidates(from));
        }
        for (std::string from(entity_space); !from.empty();) {
            purge_entity_after(from);
        }
    }

private:
    using Cursor = CursorOf<Kv>;

    static constexpr std::size_t rows_per_scan = 16384;
    static constexpr std::size_t rows_per_step = 256;
    static constexpr std::size_t erasures_per_step = 2048;
    static constexpr std::size_t bytes_per_step = 4 << 20;

    static bool is_full(const KvBatch& batch) {
        return batch.size() >= erasures_per_step || batch.bytes() >= bytes_per_step;
    }

    void check_stop() const {
        if (stop_.stop_requested()) {
            throw Error(ErrorKind::cancelled, "", "the compaction was stopped; running it again finishes the job");
        }
    }

    /// Rows with a marker or several writes. Moves `from` on, and clears it at the end.
    std::vector<std::string> find_candidates(std::string& from) const {
        check_stop();
        Cursor cursor = kv_->cursor();
        RowCursor rows(cursor, from, prefix_end(row_space));
        std::vector<std::string> candidates;
        for (std::size_t seen = 0; seen < rows_per_scan && candidates.size() < rows_per_step; ++seen) {
            if (!rows.next_row()) {
                from.clear();
                return candidates;
            }
            if (rows.marker() || has_history(rows)) {
                candidates.push_back(rows.row());
            }
        }
        from = prefix_end(rows.row());
        return candidates;
    }

    static bool has_history(RowCursor<Cursor>& rows) {
        for (const Time newest = rows.time(); rows.has_cell(); rows.next_cell()) {
            if (rows.time() != newest) {
                return true;
            }
        }
        return false;
    }

    /// `fill(cursor, batch)` adds erasures, with no writer running.
    template <class Fill>
    void step(Fill fill) {
        check_stop();
        const auto closed = gate_->close();
        Cursor cursor = kv_->cursor();
        KvBatch batch;
        fill(cursor, batch);
        if (!batch.empty()) {
            kv_->write(batch, Durability::buffered);
        }
    }

    void purge_rows(const std::vector<std::string>& candidates) {
        for (std::size_t next = 0; next < candidates.size();) {
            step([&](Cursor& cursor, KvBatch& batch) {
                while (next < candidates.size() && purge_row(cursor, candidates[next], batch)) {
                    ++next;
                }
            });
        }
    }

    /// False if the batch filled up first.
    bool purge_row(Cursor& cursor, const std::string& row, KvBatch& batch) {
        RowCursor rows(cursor, row);
        if (!rows.next_row()) {
            return true;
        }
        for (NameSet newer; rows.has_cell(); rows.next_cell()) {
            if (rows.has_visible_cell() && newer.emplace(rows.tag_name()).second) {
                continue;
            }
            if (is_full(batch)) {
                return false;
            }
            batch.erase(rows.cell_key());
            ++report_->values_removed;
        }
        if (rows.marker()) {
            batch.erase(row + marker_cell);
            ++report_->markers_removed;
        }
        return true;
    }

    /// Purges the first deleted entity at or after `from`. Moves `from` on, and clears it at the end.
    void purge_entity_after(std::string& from) {
        std::string entity;
        {
            Cursor cursor = kv_->cursor();
            cursor.seek(from, prefix_end(entity_space));
            if (!cursor.valid()) {
                from.clear();
                return;
            }
            entity = cursor.key().substr(1);
        }
        from = entity_marker_key(entity) + '\0';
        // Starting each step where the last one ended avoids reading its erasures again. The marker
        // goes only after a step that started at the beginning, and so saw every racing insert.
        std::string resume;
        bool done = false;
        while (!done) {
            step([&](Cursor& cursor, KvBatch& batch) {
                const bool sees_all = resume.empty();
                resume = erase_entity_cells(cursor, entity, resume, batch);
                done = sees_all && resume.empty();
                if (done) {
                    batch.erase(entity_marker_key(entity));
                    ++report_->markers_removed;
                }
            });
        }
    }

    /// Returns the key at which the batch filled up, or nothing at the end.
    std::string erase_entity_cells(Cursor& cursor, const std::string& entity, const std::string& from, KvBatch& batch) {
        for (const std::string& type : stored_types(cursor)) {
            const std::string prefix = entity_prefix(type, entity);
            const std::string limit = prefix_end(prefix);
            if (from >= limit) {
                continue;
            }
            for (cursor.seek(std::max(prefix, from), limit); cursor.valid(); cursor.next()) {
                const std::string_view key = cursor.key();
                if (is_full(batch)) {
                    return std::string(key);
                }
                batch.erase(key);
                ++(key[row_of(key).size()] == marker_cell ? report_->markers_removed : report_->values_removed);
            }
        }
        return {};
    }

    const Kv* kv_;
    WriteGate* gate_;
    std::stop_token stop_;
    CompactionReport* report_;
};

}  // namespace dredge::properties::detail
