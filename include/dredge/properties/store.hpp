#pragma once

#include <dredge/core/schedule.hpp>
#include <dredge/properties/detail/compaction.hpp>
#include <dredge/properties/detail/encoder.hpp>
#include <dredge/properties/detail/markers.hpp>
#include <dredge/properties/detail/matches.hpp>
#include <dredge/properties/kv.hpp>
#include <dredge/properties/record.hpp>
#include <dredge/properties/scan.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace dredge::properties {

/// Property records with DELETE markers and major compaction.
///
/// Every member may be called from any thread. A key-value store has one `PropertyStore` at a time.
/// Bad input throws `invalid_argument`, and then nothing of its batch takes effect.
template <KeyValueStore Kv, Clock C = SystemClock>
class PropertyStore {
public:
    /// Throws `unsupported` if a newer Dredge wrote `kv`.
    explicit PropertyStore(Kv kv, C clock = {}, Durability durability = Durability::synced)
        : kv_(std::move(kv)), clock_(std::move(clock)), durability_(durability) {
        auto cursor = kv_.cursor();
        cursor.seek(detail::format_key, detail::prefix_end(detail::format_key));
        if (cursor.valid()) {
            detail::require_known_format(cursor.value(), "");
            return;
        }
        KvBatch batch;
        batch.put(detail::format_key, std::to_string(detail::format_version));
        kv_.write(batch, Durability::synced);
    }

    [[nodiscard]] const C& clock() const { return clock_; }
    [[nodiscard]] std::uint64_t stored_bytes() const { return kv_.stored_bytes(); }

    /// A record that a marker hides is accepted too, and is never seen.
    void insert(std::span<const Record> records) { write(detail::encode_records(records, clock_.now())); }
    void insert(const Record& record) { insert({&record, 1}); }

    [[nodiscard]] std::vector<Record> query(const Query& query) const { return scan(query).to_vector(); }

    /// The same records, in memory that does not grow with their number. It reads no further than `limit` needs.
    [[nodiscard]] Scan<Record> scan(Query query, Interruption interruption = {}) const {
        const auto matches = std::make_shared<detail::Matches<Kv>>(kv_, std::move(query), std::move(interruption));
        return Scan<Record>([matches] { return matches->next(); });
    }

    /// Writes a marker for each matching record, at the later of now and its date, and returns how many.
    /// They take effect together. If it is interrupted, none does.
    std::size_t remove(std::span<const DeleteFilter> filters, const Interruption& interruption = {}) {
        const detail::DeleteRanges ranges(filters);
        // One delete at a time, so that no record is counted twice and no marker moves backwards.
        const std::scoped_lock alone(remove_mutex_);
        const Time now = clock_.now();
        auto cursor = kv_.cursor();
        detail::MarkerWriter<Kv> markers(kv_);
        ranges.for_each_match(cursor, interruption,
                              [&](const std::string& row, Time date) { markers.add(row, std::max(now, date)); });
        const auto shared = gate_.share();
        return markers.commit(durability_);
    }

    std::size_t remove(const DeleteFilter& filter) { return remove({&filter, 1}); }

    /// Hides every record of the entity, whatever its date, until the next compaction.
    void remove_entity(std::string_view entity) {
        KvBatch batch;
        batch.put(detail::entity_marker_key(detail::clean_name(entity, "entity")), "");
        write(batch);
    }

    /// The types in which the entity has a visible record dated `since` or later, in order.
    [[nodiscard]] std::vector<std::string> types(std::string_view entity, Time since = Time::min()) const {
        const std::string name = detail::clean_name(entity, "entity");
        auto cursor = kv_.cursor();
        if (!detail::deleted_entities(cursor, detail::Glob::literal(name)).empty()) {
            return {};
        }
        const auto has_record = [&](const std::string& type) {
            for (detail::RowCursor rows(cursor, detail::entity_prefix(type, name)); rows.next_row();) {
                if (rows.date() >= since) {
                    return true;
                }
            }
            return false;
        };
        std::vector<std::string> types = detail::stored_types(cursor);
        std::erase_if(types, [&](const std::string& type) { return type == entity_tags_type || !has_record(type); });
        return types;
    }

    /// The markers that no compaction has removed yet, those of entities first.
    [[nodiscard]] std::vector<Marker> markers(const MarkerFilter& filter = {}) const {
        return scan_markers(filter).to_vector();
    }

    [[nodiscard]] Scan<Marker> scan_markers(const MarkerFilter& filter = {}, Interruption interruption = {}) const {
        const auto pending = std::make_shared<detail::PendingMarkers<Kv>>(kv_, filter, std::move(interruption));
        return Scan<Marker>([pending] { return pending->next(); });
    }

    /// A major compaction: removes the markers and what they hide, and frees the space. Reads and
    /// writes go on meanwhile. Throws `cancelled` if it is stopped, which is safe at any point.
    CompactionReport compact(const std::stop_token& stop = {}) {
        const std::scoped_lock alone(compact_mutex_);
        CompactionReport report{.bytes_before = kv_.stored_bytes()};
        detail::Purge<Kv>(kv_, gate_, stop, report).run();
        kv_.compact(stop);
        report.bytes_after = kv_.stored_bytes();
        ++compactions_;
        bytes_freed_ += report.freed_bytes();
        return report;
    }

    /// Compacts on `schedule` until the returned thread is destroyed, which must be before the
    /// store is. The callbacks run on that thread. A failed run is tried again at the next time.
    [[nodiscard]] std::jthread compact_in_background(Schedule schedule,
                                                     std::function<void(const CompactionReport&)> on_done,
                                                     std::function<void(const Error&)> on_error) {
        const Time first = schedule.next_after(clock_.now());
        return std::jthread([this, first, schedule = std::move(schedule), on_done = std::move(on_done),
                             on_error = std::move(on_error)](const std::stop_token& stop) {
            for (Time due = first; dredge::detail::wait_until(clock_, due, stop);) {
                due = schedule.next_after(clock_.now());
                try {
                    on_done(compact(stop));
                } catch (const Error& error) {
                    if (error.kind() != ErrorKind::cancelled) {
                        on_error(error);
                    }
                }
            }
        });
    }

    /// The compactions that this object has finished, and the bytes that they freed.
    [[nodiscard]] std::uint64_t compactions() const { return compactions_; }
    [[nodiscard]] std::uint64_t freed_bytes() const { return bytes_freed_; }

private:
    void write(const KvBatch& batch) {
        if (!batch.empty()) {
            const auto shared = gate_.share();
            kv_.write(batch, durability_);
        }
    }

    Kv kv_;
    C clock_;
    Durability durability_;
    detail::WriteGate gate_;
    std::mutex remove_mutex_;
    std::mutex compact_mutex_;
    std::atomic<std::uint64_t> compactions_{0};
    std::atomic<std::uint64_t> bytes_freed_{0};
};

}  // namespace dredge::properties
