#pragma once

#include <dredge/tier/detail/storage.hpp>

#include <algorithm>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

/// Reads every copy of all live data. It takes no job lock, so a failure counts only if the index
/// still expects the data there afterwards.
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
            dredge::detail::parallel_for(packs.size(), storage_->workers(options), [&](std::size_t i) {
                check_stop(options.stop);
                check_pack(packs[i].first, packs[i].second);
            });
            done += packs.size();
            if (options.progress) {
                options.progress(std::min(done, total), total);
            }
        }
        check_marks();
        storage_->free_segments();
        report_.lost_files.assign(lost_.begin(), lost_.end());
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
        std::vector<Damage> damage;
        if (place == Place::tier) {
            damage = storage_->tier.check(storage_->relative_path(place, pack.name), pack.bytes, repair_);
        }
        Damage unreadable{storage_->full_path(place, pack.name), "", repair_};
        for (std::span rest = extents; !rest.empty();) {
            const auto run = rest.first(run_length(rest, place, storage_->best_read_bytes(place)));
            rest = rest.subspan(run.size());
            const std::optional<std::string> content = storage_->try_read_run(place, run);
            for (const Extent& extent : run) {
                const std::uint64_t offset = extent.at(place).offset - run.front().at(place).offset;
                if (!content || checksum(std::string_view(*content).substr(offset, extent.length)) != extent.checksum) {
                    examine(extent, place, unreadable);
                }
            }
        }
        if (!damage.empty() && extents_in(pack, place).empty()) {
            damage.clear();
        }
        if (!unreadable.problem.empty()) {
            damage.push_back(std::move(unreadable));
        }
        const std::scoped_lock lock(mutex_);
        ++report_.objects;
        report_.bytes += pack.bytes;
        report_.damage.insert(report_.damage.end(), damage.begin(), damage.end());
    }

    /// Why this copy cannot be read, or nothing if it can.
    [[nodiscard]] std::string problem_with(const Extent& extent, Place place) const {
        try {
            static_cast<void>(storage_->read_copy(place, extent));
            return {};
        } catch (const Error& error) {
            return error.message().substr(0, error.message().find("; verify"));
        }
    }

    /// A bad copy is mended by forgetting it in favour of a good one.
    void examine(const Extent& suspect, Place place, Damage& damage) {
        const std::string problem = problem_with(suspect, place);
        const std::optional<Extent> extent = storage_->query([&](Sql& sql) { return find_extent(sql, suspect.id); });
        if (problem.empty() || !extent || extent->at(place) != suspect.at(place)) {
            return;
        }
        damage.problem = damage.problem.empty() ? problem : damage.problem;
        const Place other = place == Place::local ? Place::tier : Place::local;
        if (extent->at(other).pack == 0 || !problem_with(*extent, other).empty()) {
            damage.repaired = false;
            note_lost(*extent);
        } else if (repair_ && place == Place::local) {
            storage_->index.write([&](Sql& sql) { drop_local_copy(sql, *extent); });
        } else if (repair_) {
            storage_->index.write([&](Sql& sql) {
                sql.run(
                    "UPDATE extents SET tier_pack = NULL, tier_offset = NULL, recalled = NULL WHERE id = ? AND "
                    "local_pack IS NOT NULL",
                    extent->id);
            });
        }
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

    /// With no good mark left, only finding all the data shows that this is the volume's tier.
    void check_marks() {
        auto marks = storage_->marks();
        std::vector<Damage> damage = marks.damage();
        if (repair_ && !damage.empty() && (damage.size() < storage_->tier.sites().size() || lost_.empty())) {
            marks.require_ours();
            marks.publish();
            mark_unused_sites(storage_->tier, storage_->identity.id);
            for (Damage& each : damage) {
                each.repaired = true;
            }
        }
        report_.damage.insert(report_.damage.end(), damage.begin(), damage.end());
    }

    const S* storage_;
    bool repair_;
    std::mutex mutex_;
    std::set<std::string> lost_;
    VerifyReport report_;
};

}  // namespace dredge::tier::detail
