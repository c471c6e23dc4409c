#pragma once

#include <dredge/tier/detail/planner.hpp>
#include <dredge/tier/detail/storage.hpp>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

// Finds the files that jobs left behind when they crashed.
namespace dredge::tier::detail {

/// Whether a killed `PosixFs` writer left this file. Such a name has no lock in it, so it must be a
/// day old, unless it is a mark or a part of the record: deleting waits for the lock under which those are written.
template <FileSystem Fs>
bool is_abandoned_temporary(const Fs& fs, const std::string& folder, const FileInfo& file, Time now) {
    if (file.kind != FileKind::file || !file.name.starts_with(".dredge-") || !file.name.ends_with(".tmp")) {
        return false;
    }
    try {
        return file.modified < time_before(now, std::chrono::days{1}) ||
               has_checksum(fs.read(join_path(folder, file.name), {.offset = 0, .length = max_mark_bytes}));
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::not_found) {
            throw;
        }
        return false;
    }
}

struct Orphans {
    /// By name: the packs that no commit entered and no running job can still enter, and temporary files.
    std::map<std::string, Pack> files;
    /// A pack with live data that the listing lacks. An orphan could be that one under its true name,
    /// so they are all in `doubtful` instead.
    std::string missing;
    std::vector<Pack> doubtful;

    /// The name of one that is a pack, or empty.
    [[nodiscard]] std::string first_pack() const {
        for (const auto& [name, file] : files) {
            if (PackNamer::token_of(name)) {
                return name;
            }
        }
        return doubtful.empty() ? "" : doubtful.front().name;
    }
};

/// Compares a listing of one place with the index. A name that Dredge did not make is left alone.
template <class S>
class OrphanSearch {
public:
    OrphanSearch(const S& storage, Place place) : storage_(&storage), place_(place) {}

    /// Throws `corrupt` if the index disagrees with itself about an orphan.
    Orphans run() && {
        newest_ = storage_->query([](Sql& sql) { return sql.number("SELECT max(id) FROM packs"); });
        if (place_ == Place::local) {
            search(storage_->fs, join_path(storage_->folder, segments_folder));
        } else {
            for (const auto& site : storage_->tier.sites()) {
                search(site.fs, join_path(site.path, storage_->identity.id));
            }
        }
        if (!orphans_.first_pack().empty()) {
            storage_->index.read([&](Sql& sql) { cross_check(sql); });
        }
        if (!orphans_.missing.empty()) {
            doubt_packs();
        }
        return std::move(orphans_);
    }

private:
    template <FileSystem Fs>
    void search(const Fs& fs, const std::string& folder) {
        // The lock is tested before the index is read: once it is free, its job has made its last commit.
        std::int64_t ended_job = 0;
        fs.list(folder, "", [&](FileInfo&& file) {
            listed_.push_back(checksum(file.name));
            const auto token = PackNamer::token_of(file.name);
            if (token && file.kind == FileKind::file && (*token == ended_job || !storage_->index.is_locked(*token))) {
                ended_job = *token;
                unowned_.push_back({.name = std::move(file.name), .stored = file.bytes});
            } else if (is_abandoned_temporary(fs, folder, file, storage_->clock.now())) {
                unowned_.push_back({.name = std::move(file.name), .stored = file.bytes});
            }
            if (unowned_.size() == 1000) {
                look_up();
            }
            return true;
        });
        look_up();
    }

    [[nodiscard]] bool is_known(Sql& sql, const std::string& name) const {
        return sql.number("SELECT 1 FROM packs WHERE name = ? AND on_tier = ?", name, place_ == Place::tier) != 0;
    }

    void look_up() {
        std::map<std::string, Pack>& files = orphans_.files;
        storage_->index.read([&](Sql& sql) {
            for (const Pack& pack : std::exchange(unowned_, {})) {
                if (!is_known(sql, pack.name) && (files.size() < max_plan_objects || files.contains(pack.name))) {
                    files.try_emplace(pack.name, Pack{.name = pack.name}).first->second.stored += pack.stored;
                }
            }
        });
    }

    /// `is_known` asks only the b-tree of names. This asks the table, and the extents.
    void cross_check(Sql& sql) {
        require_packs_described(sql, place_);
        std::ranges::sort(listed_);
        for (auto rows = sql.query("SELECT id, name, on_tier FROM packs NOT INDEXED"); rows.next();) {
            const Pack pack{.id = rows.integer(0), .name = rows.text(1)};
            if (orphans_.files.erase(pack.name) != 0) {
                // Another compaction may have queued it since.
                require_sound(sql, is_known(sql, pack.name), "it both lists and lacks " + pack.name);
            }
            const bool was_here = pack.id <= newest_ && (rows.integer(2) != 0) == (place_ == Place::tier);
            if (was_here && !std::ranges::binary_search(listed_, checksum(pack.name)) && is_in_use(sql, pack)) {
                orphans_.missing = storage_->full_path(place_, pack.name);
            }
        }
    }

    void doubt_packs() {
        for (const auto& [name, file] : std::exchange(orphans_.files, {})) {
            if (PackNamer::token_of(name)) {
                orphans_.doubtful.push_back(file);
            } else {
                orphans_.files.emplace(name, file);
            }
        }
    }

    const S* storage_;
    Place place_;
    std::int64_t newest_ = 0;            ///< A later pack may have been written after the listing passed it.
    std::vector<std::uint64_t> listed_;  ///< Checksums of the names, which take less memory.
    std::vector<Pack> unowned_;
    Orphans orphans_;
};

}  // namespace dredge::tier::detail
