#pragma once

#include <dredge/tier/detail/compactor.hpp>
#include <dredge/tier/detail/copies.hpp>
#include <dredge/tier/detail/status.hpp>
#include <dredge/tier/detail/verifier.hpp>
#include <dredge/tier/detail/volume_mark.hpp>
#include <dredge/tier/index.hpp>
#include <dredge/tier/tier.hpp>
#include <dredge/tier/types.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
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
///
/// Each offload and compaction leaves a record on the tier, from which `recover` can rebuild the volume.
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
        detail::require_no_volume(fs, folder);
        if (!detail::is_object_size(object_bytes)) {
            detail::reject("the object size must be from 4 KiB to 32 MiB");
        }
        const detail::Identity identity{dredge::detail::random_hex(16), object_bytes, tier.scheme()};
        check_sites(tier, identity.id);
        index.write([&](Sql& sql) { detail::create_tables(sql, tier, identity, 1); });
        detail::mark_unused_sites(tier, identity.id);
        const Storage storage{fs, folder, tier, index, clock, identity};
        storage.marks().publish();
        detail::Recorder(storage).bring_up_to_date();
        write_file(fs, join_path(folder, dredge::detail::volume_mark), detail::format_line(), WriteMode::if_absent);
        return {std::move(fs), std::move(folder), std::move(tier), std::move(index), std::move(clock)};
    }

    [[nodiscard]] const T& tier() const { return storage_.tier; }
    [[nodiscard]] const C& clock() const { return storage_.clock; }
    [[nodiscard]] VolumeStatus status() const { return detail::read_status(storage_); }
    [[nodiscard]] Settings settings() const { return storage_.query(detail::read_settings); }

    void configure(const Settings& settings) const {
        storage_.index.write([&](Sql& sql) { detail::write_settings(sql, settings); });
    }

    /// Creates the file if need be. A gap before `offset` reads as zeros, and takes no space.
    void write(std::string_view name, std::uint64_t offset, std::string_view bytes) const {
        if (offset > detail::max_file_bytes - bytes.size()) {
            detail::reject("a file holds at most 2^60 bytes");
        }
        require_changeable();
        const std::string cleaned = detail::clean_name(name);
        while (!detail::Overwrite(storage_, cleaned, offset, bytes).run()) {
        }
    }

    /// Short only at the end of the file. Throws `corrupt` rather than return a wrong byte.
    [[nodiscard]] std::string read(std::string_view name, ByteRange range = {}, std::string_view snapshot = {}) const {
        return detail::read_range(storage_, snapshot, detail::clean_name(name), range, detail::Recalling::by_settings)
            .bytes;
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
        require_changeable();
        return detail::Importer(storage_, options).run(source, path, detail::clean_name(name, true));
    }

    /// Copies a file or a folder out, replacing files that are there.
    template <FileSystem Target>
    CopyReport get(std::string_view name, const Target& target, const std::string& path, std::string_view snapshot = {},
                   const JobOptions& options = {}) const {
        return detail::export_files(storage_, snapshot, detail::clean_name(name, true), target, path, options);
    }

    void create_snapshot(std::string_view name) const {
        require_changeable();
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
        return offload_selected({{detail::NameRange::below(""), std::nullopt, modified_by, rule.min_bytes}},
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
        return offload_selected(select(names, std::nullopt), detail::Drain::when_worthwhile, options);
    }

    TransferReport recall_files(const std::vector<std::string>& names, const JobOptions& options = {}) const {
        return detail::recall_files(storage_, select(names, 0), options);
    }

    /// What `compact` would do now. It changes nothing.
    [[nodiscard]] CompactionPlan plan_compaction(const CompactionOptions& options = {}) const {
        require_changeable();
        return detail::Compaction(storage_, options).plan();
    }

    /// Purges expired recalled data, and reclaims stale data on the tier. It waits for a running
    /// offload or recall. Throws `conflict` if a compaction is running, and `refused` if the tier's
    /// generation mark disagrees. Failures after it has started are listed in the receipt.
    [[nodiscard]] CompactionReceipt compact(const CompactionOptions& options = {}, const JobOptions& job = {}) const {
        require_changeable();
        const Lock announced = storage_.index.try_lock(detail::compactor_lock);
        if (!announced) {
            throw Error(ErrorKind::conflict, storage_.folder, "a compaction is already running on this volume");
        }
        const Lock lock = detail::wait_for_lock(storage_.index, detail::job_lock, job.stop);
        return Executor::current(job.threads).run([&] { return detail::Compaction(storage_, options).run(job); });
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

    /// Reads every copy of all live data and of the record. With `repair`, it rebuilds damaged shards, marks and
    /// records, and forgets a damaged copy of recalled data in favour of the good one. What could not be read is
    /// reported apart, and a repair throws `io` if that is a generation mark.
    [[nodiscard]] VerifyReport verify(bool repair = false, const JobOptions& options = {}) const {
        if (repair) {
            require_changeable();
        }
        return detail::Verifier(storage_, repair).run(options);
    }

private:
    using Storage = detail::Storage<Fs, T, I, C>;

    static void check_sites(const T& tier, const std::string& id) {
        detail::require_distinct(tier.sites());
        for (const auto& site : tier.sites()) {
            detail::is_unused_site(site.fs, site.path, id);
        }
    }

    void require_changeable() const {
        if (storage_.identity.read_only) {
            throw Error(ErrorKind::refused, storage_.folder,
                        "this volume was recovered read-only; to change it, recover it again as the tier's owner");
        }
    }

    TransferReport offload_selected(const std::vector<detail::FileExtents>& selections, detail::Drain when,
                                    const JobOptions& options) const {
        require_changeable();
        return Executor::current(options.threads).run([&] {
            return detail::offload_files(storage_, selections, when, options);
        });
    }

    void change(const Transaction& transaction) const {
        require_changeable();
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

    Storage storage_;
};

}  // namespace dredge::tier
