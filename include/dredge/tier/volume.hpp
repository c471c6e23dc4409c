#pragma once

#include <dredge/tier/detail/compactor.hpp>
#include <dredge/tier/detail/copies.hpp>
#include <dredge/tier/detail/verifier.hpp>
#include <dredge/tier/detail/volume_mark.hpp>
#include <dredge/tier/index.hpp>
#include <dredge/tier/tier.hpp>
#include <dredge/tier/types.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::tier {

/// Files and snapshots whose data lives in a local folder on `Fs`, on a tier, or on both.
///
/// A volume is a handle: any number of threads and processes may use one at once. Each change is
/// atomic, and durable when it returns. Names are paths such as "logs/a.txt"; a folder exists while a
/// file is below it. A `snapshot` argument names one, and is empty for the current files.
template <FileSystem Fs, Tier T, Index I, Clock C = SystemClock>
class Volume {
public:
    /// Opens a volume. This does not contact the tier.
    Volume(Fs fs, std::string folder, T tier, I index, C clock = {})
        : storage_{std::move(fs), std::move(folder), std::move(tier), std::move(index), std::move(clock)} {
        detail::require_volume_mark(storage_.fs, storage_.folder);
        storage_.identity = storage_.query([&](Sql& sql) { return detail::read_identity(sql, storage_.folder); });
        if (storage_.identity.scheme != storage_.tier.scheme()) {
            throw Error(ErrorKind::invalid_argument, storage_.folder, "the volume was made with another kind of tier");
        }
    }

    /// Makes a volume, with an empty `index`. Objects are from 4 KiB to 32 MiB. Volumes can share a tier.
    static Volume create(Fs fs, std::string folder, T tier, I index, C clock = {},
                         std::uint64_t object_bytes = default_object_bytes) {
        const std::string mark = join_path(folder, dredge::detail::volume_mark);
        if (fs.stat(mark)) {
            throw Error(ErrorKind::already_exists, folder, "there is already a volume here");
        }
        if (!detail::is_object_size(object_bytes)) {
            detail::reject("the object size must be from 4 KiB to 32 MiB");
        }
        const std::string id = dredge::detail::random_hex(16);
        check_sites(tier, id);
        index.write([&](Sql& sql) { create_tables(sql, tier, id, object_bytes); });
        detail::mark_unused_sites(tier, id);
        detail::Marks(tier, index, id).publish();
        write_file(fs, mark, detail::format_line(), WriteMode::if_absent);
        return {std::move(fs), std::move(folder), std::move(tier), std::move(index), std::move(clock)};
    }

    [[nodiscard]] const T& tier() const { return storage_.tier; }
    [[nodiscard]] const C& clock() const { return storage_.clock; }
    [[nodiscard]] VolumeStatus status() const { return storage_.query(detail::read_status); }
    [[nodiscard]] Settings settings() const { return storage_.query(detail::read_settings); }

    void configure(const Settings& settings) const {
        storage_.index.write([&](Sql& sql) { detail::write_settings(sql, settings); });
    }

    /// Creates the file if need be. A gap before `offset` reads as zeros, and takes no space.
    void write(std::string_view name, std::uint64_t offset, std::string_view bytes) const {
        if (offset > detail::max_file_bytes - bytes.size()) {
            detail::reject("a file holds at most 2^60 bytes");
        }
        const std::string cleaned = detail::clean_name(name);
        while (!detail::Overwrite(storage_, cleaned, offset, bytes).run()) {
        }
    }

    /// Short only at the end of the file. Throws `corrupt` rather than return a wrong byte.
    [[nodiscard]] std::string read(std::string_view name, ByteRange range = {}, std::string_view snapshot = {}) const {
        return detail::read_range(storage_, snapshot, detail::clean_name(name), range).bytes;
    }

    /// Shortens the file, or extends it with zeros. It reads no data.
    void truncate(std::string_view name, std::uint64_t bytes) const {
        change([&](Sql& sql) {
            detail::truncate_file(sql, detail::clean_name(name), bytes, storage_.identity.block_bytes(),
                                  storage_.clock.now());
        });
    }

    /// Deletes all of the files or, if one is missing, none. With `recursive` a name may be a folder.
    std::uint64_t remove(std::span<const std::string> names, bool recursive = false) const {
        std::uint64_t removed = 0;
        change([&](Sql& sql) { removed = detail::remove_files(sql, names, recursive); });
        return removed;
    }

    void remove(const std::string& name) const { remove({&name, 1}); }

    /// Visits a file, or those below a folder in order. The root folder is "".
    void list(std::string_view name, const std::function<void(const FileStatus&)>& visit,
              std::string_view snapshot = {}) const {
        const std::int64_t id = storage_.query([&](Sql& sql) { return detail::snapshot_id(sql, snapshot); });
        auto range =
            storage_.query([&](Sql& sql) { return detail::require_names(sql, id, detail::clean_name(name, true)); });
        while (range.first != range.end) {
            std::ranges::for_each(storage_.query([&](Sql& sql) { return detail::next_files(sql, id, range); }),
                                  std::cref(visit));
        }
    }

    /// Copies a file or a folder in. Each file replaces that of its name atomically.
    template <FileSystem Source>
    CopyReport put(const Source& source, const std::string& path, std::string_view name,
                   const JobOptions& options = {}) const {
        return detail::Importer(storage_, options).run(source, path, detail::clean_name(name, true));
    }

    /// Copies a file or a folder out, replacing files that are there.
    template <FileSystem Target>
    CopyReport get(std::string_view name, const Target& target, const std::string& path, std::string_view snapshot = {},
                   const JobOptions& options = {}) const {
        return detail::export_files(storage_, snapshot, detail::clean_name(name, true), target, path, options);
    }

    void create_snapshot(std::string_view name) const {
        storage_.index.write([&](Sql& sql) { detail::create_snapshot(sql, name, storage_.clock.now()); });
    }

    void remove_snapshot(std::string_view name) const {
        change([&](Sql& sql) { detail::remove_snapshot(sql, name); });
    }

    [[nodiscard]] std::vector<SnapshotStatus> snapshots() const { return storage_.query(detail::list_snapshots); }

    /// Offloads the files, current and in snapshots, that meet `rule`. Like `recall`, it is a
    /// volume-level job, and throws `conflict` if another is running.
    TransferReport offload(const OffloadRule& rule, const JobOptions& options = {}) const {
        const Lock lock = detail::lock_job(storage_.index, storage_.folder);
        const Time modified_by =
            rule.min_age > Duration{0} ? time_before(storage_.clock.now(), rule.min_age) : Time::max();
        return detail::offload_files(storage_,
                                     {{detail::NameRange::below(""), std::nullopt, modified_by, rule.min_bytes}},
                                     detail::Drain::now, options);
    }

    /// Gives every current file a local copy, until the recall expiry.
    TransferReport recall(const JobOptions& options = {}) const {
        const Lock lock = detail::lock_job(storage_.index, storage_.folder);
        return detail::recall_files(storage_, {{detail::NameRange::below(""), 0}}, options);
    }

    /// Offloads files or folders, and their versions in snapshots. Like `recall_files`, it runs
    /// alongside any other job.
    TransferReport offload_files(const std::vector<std::string>& names, const JobOptions& options = {}) const {
        return detail::offload_files(storage_, select(names, std::nullopt), detail::Drain::when_worthwhile, options);
    }

    TransferReport recall_files(const std::vector<std::string>& names, const JobOptions& options = {}) const {
        return detail::recall_files(storage_, select(names, 0), options);
    }

    /// What `compact` would do now. It changes nothing.
    [[nodiscard]] CompactionPlan plan_compaction(const CompactionOptions& options = {}) const {
        return detail::Compaction(storage_, options).plan();
    }

    /// Purges expired recalled data, and reclaims stale data on the tier. It waits for a running
    /// offload or recall. Throws `conflict` if a compaction is running, and `refused` if the tier's
    /// generation mark disagrees. Failures after it has started are listed in the receipt.
    [[nodiscard]] CompactionReceipt compact(const CompactionOptions& options = {}, const JobOptions& job = {}) const {
        const Lock announced = storage_.index.try_lock(detail::compactor_lock);
        if (!announced) {
            throw Error(ErrorKind::conflict, storage_.folder, "a compaction is already running on this volume");
        }
        const Lock lock = detail::wait_for_lock(storage_.index, detail::job_lock, job.stop);
        return detail::Compaction(storage_, options).run(job);
    }

    /// Whether anything was deleted since the last whole compaction, or recalled data has expired.
    [[nodiscard]] bool needs_compaction() const {
        return storage_.query([&](Sql& sql) {
            const Time recalled_by = time_before(storage_.clock.now(), detail::read_settings(sql).recall_expiry);
            return sql.number(
                       "SELECT deletions != deletions_compacted OR EXISTS (SELECT 1 FROM extents WHERE recalled <= ?) "
                       "FROM volume",
                       recalled_by) != 0;
        });
    }

    /// Reads every copy of all live data. With `repair`, it rebuilds damaged shards and marks, and
    /// forgets a damaged copy of recalled data in favour of the good one. What could not be read is
    /// reported apart, and a repair throws `io` if that is a generation mark.
    [[nodiscard]] VerifyReport verify(bool repair = false, const JobOptions& options = {}) const {
        return detail::Verifier(storage_, repair).run(options);
    }

private:
    static void check_sites(const T& tier, const std::string& id) {
        std::set<std::string> paths;
        for (const auto& site : tier.sites()) {
            if (!paths.insert(dredge::detail::normal_path(site.path)).second) {
                throw Error(ErrorKind::invalid_argument, site.path, "this location is given twice");
            }
            detail::is_unused_site(site.fs, site.path, id);
        }
    }

    static void create_tables(Sql& sql, const T& tier, const std::string& id, std::uint64_t object_bytes) {
        sql.script(detail::schema);
        sql.script(("PRAGMA user_version = " + std::to_string(detail::format_version)).c_str());
        sql.run(
            "INSERT INTO volume (id, object_bytes, data_shards, parity_shards, generation, nonce, previous_nonce) "
            "VALUES (?, ?, ?, ?, 1, ?, '')",
            id, object_bytes, tier.scheme().data, tier.scheme().parity, dredge::detail::random_hex(16));
        detail::write_settings(sql, {});
        for (const auto& site : tier.sites()) {
            sql.run("INSERT INTO sites (path) VALUES (?)", site.path);
        }
    }

    void change(const Transaction& transaction) const {
        storage_.index.write(transaction);
        storage_.free_segments();
    }

    [[nodiscard]] std::vector<detail::FileExtents> select(const std::vector<std::string>& names,
                                                          std::optional<std::int64_t> snapshot) const {
        std::vector<detail::FileExtents> selections;
        storage_.index.read([&](Sql& sql) {
            for (const std::string& name : names) {
                selections.emplace_back(detail::require_names(sql, 0, detail::clean_name(name)), snapshot);
            }
        });
        return selections;
    }

    detail::Storage<Fs, T, I, C> storage_;
};

}  // namespace dredge::tier
