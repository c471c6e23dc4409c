#pragma once

#include <dredge/tier/detail/orphans.hpp>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

/// Reads every copy of all live data. It takes no job lock, so a failure counts only if the index
/// still expects the data there afterwards. A file that could not be read is neither damaged nor repaired.
template <class S>
class Verifier {
public:
    Verifier(const S& storage, bool repair) : storage_(&storage), repair_(repair) {}

    VerifyReport run(const JobOptions& options) && {
        if (repair_) {
            storage_->marks().require_ours();
        }
        const auto total = static_cast<std::size_t>(
            storage_->query([](Sql& sql) { return sql.number("SELECT count(*) FROM packs WHERE NOT retired"); }));
        std::size_t done = 0;
        for (auto packs = next_packs(0); !packs.empty(); packs = next_packs(packs.back().first.id)) {
            dredge::detail::parallel_for(packs.size(), storage_->readers(options), [&](std::size_t i) {
                check_stop(options.stop);
                check_pack(packs[i].first, packs[i].second);
            });
            done += packs.size();
            if (options.progress) {
                options.progress(std::min(done, total), total);
            }
        }
        if (!storage_->identity.read_only) {
            check_marks();
            check_record();
        }
        storage_->free_segments();
        report_.lost_files.assign(lost_.begin(), lost_.end());
        for (auto& [path, error] : unread_) {
            report_.unread.push_back({path, std::move(error)});
        }
        std::ranges::sort(report_.damage, {}, &Damage::path);
        return std::move(report_);
    }

private:
    [[nodiscard]] std::vector<std::pair<Pack, Place>> next_packs(std::int64_t after) const {
        std::vector<std::pair<Pack, Place>> packs;
        storage_->index.read([&](Sql& sql) {
            auto rows = sql.query(
                "SELECT id, name, bytes, stored, on_tier FROM packs WHERE id > ? AND NOT retired ORDER BY id LIMIT 64",
                after);
            while (rows.next()) {
                packs.emplace_back(read_pack(rows), rows.integer(4) != 0 ? Place::tier : Place::local);
                require_ascending(sql, std::exchange(after, rows.integer(0)) < rows.integer(0));
            }
        });
        return packs;
    }

    [[nodiscard]] std::vector<Extent> extents_in(const Pack& pack, Place place) const {
        return storage_->query([&](Sql& sql) { return extents_in_pack(sql, place, pack.id); });
    }

    void check_pack(const Pack& pack, Place place) {
        const std::vector<Extent> extents = extents_in(pack, place);
        if (extents.empty()) {
            return;
        }
        std::vector<Damage> damage = place == Place::tier ? check_shards(pack) : std::vector<Damage>{};
        Damage bad_copy{storage_->full_path(place, pack.name), "", repair_};
        for (std::span rest = extents; !rest.empty();) {
            const auto run = rest.first(run_length(rest, place, storage_->best_read_bytes(place)));
            rest = rest.subspan(run.size());
            const std::optional<std::string> content = storage_->try_read_run(place, run);
            for (const Extent& extent : run) {
                const std::uint64_t offset = extent.at(place).offset - run.front().at(place).offset;
                if (!content || checksum(std::string_view(*content).substr(offset, extent.length)) != extent.checksum) {
                    examine(extent, pack, place, bad_copy);
                }
            }
        }
        if (!damage.empty() && extents_in(pack, place).empty()) {
            damage.clear();
        }
        if (!bad_copy.problem.empty()) {
            damage.push_back(std::move(bad_copy));
        }
        const std::scoped_lock lock(mutex_);
        ++report_.objects;
        report_.bytes += pack.bytes;
        report_.damage.insert(report_.damage.end(), damage.begin(), damage.end());
    }

    std::vector<Damage> check_shards(const Pack& pack) {
        try {
            return storage_->tier.check(storage_->relative_path(Place::tier, pack.name), pack.bytes, repair_);
        } catch (const Error& error) {
            note_unread({error.path(), error.message()});
            return {};
        }
    }

    /// Why this copy does not give the data, or nothing if it does.
    [[nodiscard]] std::optional<Error> failure_of(const Extent& extent, Place place) const {
        try {
            static_cast<void>(storage_->read_copy(place, extent));
            return std::nullopt;
        } catch (const Error& error) {
            return error;
        }
    }

    /// A bad copy is mended by forgetting it in favour of a good one.
    void examine(const Extent& suspect, const Pack& pack, Place place, Damage& damage) {
        const std::optional<Error> failure = failure_of(suspect, place);
        const std::optional<Extent> extent = storage_->query([&](Sql& sql) { return find_extent(sql, suspect.id); });
        if (!failure || !extent || extent->at(place) != suspect.at(place)) {
            return;
        }
        if (!shows_damage(*failure)) {
            note_unread({failure->path(), failure->message()});
            return;
        }
        if (damage.problem.empty()) {
            damage.problem = failure->message().substr(0, failure->message().find("; verify"));
        }
        const Place other = place == Place::local ? Place::tier : Place::local;
        const std::optional<Error> other_failure = extent->at(other).pack == 0 ? failure : failure_of(*extent, other);
        damage.repaired = damage.repaired && !other_failure;
        if (other_failure && shows_damage(*other_failure)) {
            note_lost(*extent);
        } else if (other_failure) {
            note_unread({other_failure->path(), other_failure->message()});
        } else if (repair_) {
            forget_copy(*extent, pack, place);
        }
    }

    /// A sound copy looks bad too if the index has its place wrong.
    void forget_copy(const Extent& extent, const Pack& pack, Place place) {
        storage_->index.write([&](Sql& sql) {
            const std::uint64_t stored = place == Place::local ? pack.bytes : storage_->stored_bytes(pack.bytes);
            require_sound(sql, pack.stored == stored, "it gives a file two sizes");
            if (!is_index_checked_) {
                require_sound_index(sql);
                is_index_checked_ = true;
            }
            if (place == Place::local) {
                drop_local_copy(sql, extent);
                return;
            }
            sql.run(
                "UPDATE extents SET tier_pack = NULL, tier_offset = NULL, recalled = NULL "
                "WHERE id = ? AND local_pack IS NOT NULL",
                extent.id);
        });
    }

    void note_unread(const Failure& failure) {
        const std::scoped_lock lock(mutex_);
        unread_.try_emplace(failure.path, failure.error);
    }

    void note_lost(const Extent& extent) {
        storage_->index.read([&](Sql& sql) {
            auto rows = sql.query(
                "SELECT f.name || coalesce('@' || s.name, '') FROM blocks b JOIN files f ON f.id = b.file "
                "LEFT JOIN snapshots s ON s.id = f.snapshot WHERE b.extent = ? AND f.snapshot >= 0",
                extent.id);
            const std::scoped_lock lock(mutex_);
            while (rows.next()) {
                lost_.insert(rows.text(0));
            }
        });
    }

    /// With no good mark left, only the data shows whose tier this is: all of the volume's must be
    /// there, and none that a newer copy of the volume could have written. Empty if that is so.
    [[nodiscard]] std::string doubt_about_tier() const {
        if (!lost_.empty() || !unread_.empty()) {
            return "not all of the volume's data was found";
        }
        const std::string unknown = OrphanSearch(*storage_, Place::tier).run().first_pack();
        if (!unknown.empty()) {
            return "the tier holds objects that this volume does not know, such as " + unknown +
                   "; if no newer copy of the volume exists, move them away";
        }
        return {};
    }

    void check_marks() {
        auto marks = storage_->marks();
        std::vector<Damage> damage = marks.damage();
        if (repair_ && !damage.empty()) {
            marks.require_ours();
            const std::string doubt = damage.size() < storage_->tier.sites().size() ? "" : doubt_about_tier();
            if (doubt.empty()) {
                marks.publish();
                mark_unused_sites(storage_->tier, storage_->identity.id);
            }
            for (Damage& each : damage) {
                each.repaired = doubt.empty();
                each.problem += doubt.empty() ? "" : "; it is not repaired, because " + doubt;
            }
        }
        report_.damage.insert(report_.damage.end(), damage.begin(), damage.end());
        for (const Failure& failure : marks.unread()) {
            note_unread(failure);
        }
    }

    /// A copy of the volume has no record of its own to check.
    [[nodiscard]] std::vector<Damage> damage_to_record() {
        const auto marks = storage_->marks();
        if (marks.has_any(MarkState::foreign)) {
            return {};
        }
        std::vector<Damage> damage;
        for (const auto& site : storage_->tier.sites()) {
            try {
                require_whole_record(site, storage_->identity.id, marks.generation().end);
            } catch (const Error& error) {
                if (shows_damage(error)) {
                    damage.push_back({error.path(), "the record: " + error.message()});
                } else {
                    note_unread({error.path(), error.message()});
                }
            }
        }
        return damage;
    }

    void check_record() {
        std::vector<Damage> damage = damage_to_record();
        if (repair_ && !damage.empty()) {
            const std::string failure = renew_record();
            for (Damage& each : damage) {
                each.repaired = failure.empty();
                each.problem += failure.empty() ? "" : "; the repair failed: " + failure;
            }
        }
        report_.damage.insert(report_.damage.end(), damage.begin(), damage.end());
    }

    /// Why it could not, or nothing.
    [[nodiscard]] std::string renew_record() const {
        try {
            Recorder(*storage_).start_afresh();
            return {};
        } catch (const Error& error) {
            return error.what();
        }
    }

    const S* storage_;
    bool repair_;
    std::mutex mutex_;
    std::set<std::string> lost_;
    std::map<std::string, std::string> unread_;
    std::atomic<bool> is_index_checked_{false};
    VerifyReport report_;
};

}  // namespace dredge::tier::detail
