#pragma once

#include <dredge/tier/detail/catalog.hpp>
#include <dredge/tier/detail/mover.hpp>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

// Offload and recall, and the local housekeeping that follows an offload or a purge.
namespace dredge::tier::detail {

template <class S>
void drain_segments_or_throw(const S& storage, Drain when) {
    for (const Failure& failure : storage.drain(Place::local, when).failed) {
        throw Error(ErrorKind::io, failure.path, "cannot delete the local copy " + failure.error);
    }
}

/// A file takes whole blocks, and few disks have larger ones.
inline constexpr std::uint64_t disk_block_bytes = 64 << 10;

/// Rewrites the segments in which more than `dead_percent` is no longer needed. The old ones may still be queued.
/// Where room is short it frees each before it starts the next. Says whether there was room for all.
template <class S>
bool tidy_segments(const S& storage, int dead_percent, const JobOptions& options) {
    const JobOptions unreported{.threads = options.threads, .stop = options.stop};
    Mover mover(storage, Move::tidy, unreported, 0, [&] { drain_segments_or_throw(storage, Drain::when_worthwhile); });
    const std::int64_t newest = storage.query([](Sql& sql) { return sql.number("SELECT max(id) FROM packs"); });
    const bool is_short = !has_room(
        storage, Mover<S>::most_uncommitted_packs(storage, Move::tidy, options) * storage.identity.object_bytes);
    bool had_room = true;
    for (std::int64_t pack = 0;;) {
        std::vector<Extent> extents = storage.query([&](Sql& sql) {
            const std::int64_t previous = pack;
            pack = sql.number(
                "SELECT id FROM packs p WHERE id > ? AND id <= ? AND NOT on_tier AND "
                "(SELECT sum(live) FROM extents WHERE local_pack = p.id) * 100 < bytes * (100 - ?) ORDER BY id",
                pack, newest, dead_percent);
            require_ascending(sql, pack == 0 || previous < pack);
            return extents_in_pack(sql, Place::local, pack);
        });
        if (pack == 0) {
            break;
        }
        if (!is_short) {
            mover.add(std::move(extents));
        } else if (has_room(storage, live_bytes(extents) + disk_block_bytes)) {
            mover.add(std::move(extents));
            mover.finish();
            drain_segments_or_throw(storage, Drain::now);
        } else {
            had_room = false;
        }
    }
    mover.finish();
    return had_room;
}

/// Freeing less than this of a segment is not worth rewriting it, unless the user asks for everything.
inline constexpr int segment_waste_percent = 10;

/// Drops the local copies of recalled data, after looking that their objects are still on the tier.
template <class S>
class Purger {
public:
    explicit Purger(const S& storage, Time recalled_by = Time::max()) : storage_(&storage), recalled_by_(recalled_by) {}

    void purge(std::vector<Extent> extents) {
        std::map<std::int64_t, bool> present;
        std::erase_if(extents, [&](const Extent& extent) {
            const auto [known, is_new] = present.try_emplace(extent.tier.pack);
            known->second = is_new ? is_whole(extent.tier) : known->second;
            kept_bytes += known->second ? 0 : extent.live;
            return !known->second;
        });
        std::uint64_t dropped = 0;
        storage_->index.write([&](Sql& sql) {
            for (const Extent& extent : extents) {
                dropped += drop_local_copy(sql, extent, recalled_by_) ? extent.live : 0;
            }
        });
        purged_bytes += dropped;
    }

    std::uint64_t purged_bytes = 0;
    std::uint64_t kept_bytes = 0;

private:
    [[nodiscard]] bool is_whole(const Copy& copy) const {
        return std::ranges::all_of(storage_->tier.sites(), [&](const auto& site) {
            const auto file = site.fs.stat(join_path(site.path, storage_->relative_path(Place::tier, copy.pack_name)));
            return file && file->bytes == storage_->tier.file_bytes(copy.pack_bytes);
        });
    }

    const S* storage_;
    Time recalled_by_;
};

/// Calls `visit` with each page of the extents of `selections` that meet `condition`.
template <class S, class Visit>
void for_each_page(const S& storage, std::vector<FileExtents> selections, const std::string& condition, Visit visit) {
    for (FileExtents& selection : selections) {
        const auto next_page = [&] { return storage.query([&](Sql& sql) { return selection.next(sql, condition); }); };
        for (std::vector<Extent> page = next_page(); !page.empty(); page = next_page()) {
            visit(std::move(page));
        }
    }
}

template <class S>
TransferReport move_files(const S& storage, Move move, const std::vector<FileExtents>& selections,
                          const JobOptions& options, Room room = Room::all) {
    const std::string condition = move == Move::offload ? "e.tier_pack IS NULL" : "e.local_pack IS NULL";
    std::uint64_t total_bytes = 0;
    for (const FileExtents& selection : selections) {
        total_bytes +=
            options.progress ? storage.query([&](Sql& sql) { return selection.remaining_bytes(sql, condition); }) : 0;
    }
    Mover mover(storage, move, options, total_bytes, [&] { storage.free_segments(); }, room);
    for_each_page(storage, selections, condition, [&](std::vector<Extent> page) { mover.add(std::move(page)); });
    mover.finish();
    return {.bytes = mover.totals().bytes, .objects = mover.totals().packs_written};
}

template <class S>
TransferReport offload_files(const S& storage, const std::vector<FileExtents>& selections, Drain when,
                             const JobOptions& options) {
    storage.marks().require_writable();
    Purger purger(storage);
    for_each_page(storage, selections, "e.recalled IS NOT NULL",
                  [&](std::vector<Extent> page) { purger.purge(std::move(page)); });
    TransferReport report = move_files(storage, Move::offload, selections, options);
    report.purged_bytes = purger.purged_bytes;
    if (when == Drain::now) {
        Recorder(storage).tidy();
    } else {
        Recorder(storage).bring_up_to_date();
    }
    drain_segments_or_throw(storage, when);
    tidy_segments(storage, segment_waste_percent, options);
    drain_segments_or_throw(storage, when);
    if (purger.kept_bytes != 0) {
        throw Error(
            ErrorKind::corrupt, storage.folder,
            "some recalled data stays local, because its objects are missing from the tier; verify with repair");
    }
    return report;
}

/// Data that is already recalled starts its expiry afresh.
template <class S>
TransferReport recall_files(const S& storage, const std::vector<FileExtents>& selections, const JobOptions& options) {
    const Time now = storage.clock.now();
    for_each_page(storage, selections, "e.recalled IS NOT NULL", [&](const std::vector<Extent>& page) {
        storage.index.write([&](Sql& sql) {
            for (const Extent& extent : page) {
                sql.run("UPDATE extents SET recalled = ? WHERE id = ? AND recalled IS NOT NULL", now, extent.id);
            }
        });
    });
    // A read-only volume never purges.
    return move_files(storage, Move::recall, selections, options, storage.identity.read_only ? Room::spare : Room::all);
}

}  // namespace dredge::tier::detail
