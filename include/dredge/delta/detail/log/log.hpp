#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/delta/detail/actions/parquet_actions.hpp>
#include <dredge/delta/detail/actions/unknown_actions.hpp>
#include <dredge/delta/detail/log/checkpoint_evidence.hpp>
#include <dredge/delta/detail/log/listing.hpp>
#include <dredge/fs/any.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// A checkpoint that has been read, sidecars included.
struct CheckpointActions {
    std::vector<ActionBatch> batches;
    TableActions table;
    std::vector<std::string> sidecars;

    [[nodiscard]] Totals totals() const {
        Totals live;
        live.add(batches);
        return live;
    }
};

/// Lists a table's log once, and reads its files. `_last_checkpoint` is never needed for that.
class Log : public LogListing {
public:
    Log(const AnyFs& fs, std::string_view table, std::size_t threads)
        : LogListing(table, list_folder(fs, join_path(table, delta_mark))), fs_(fs), threads_(threads) {}

    /// The log as it will be once a checkpoint of its latest version has been written at `time`.
    Log(const Log& log, Time time)
        : LogListing(log.table(), log.listing_with({.name = classic_name(log.latest_version()), .modified = time})),
          fs_(log.fs_),
          threads_(log.threads_),
          planned_name_(classic_name(log.latest_version())) {}

    /// The log as it will be once the commits that `first` covers have been cleaned up.
    Log(const Log& log, const Checkpoint& first)
        : LogListing(log.table(), log.listing_from(first.version)), fs_(log.fs_), threads_(log.threads_) {}

    /// A planned checkpoint cannot be read. It will be sound, use no sidecar that exists now, and bring a new hint.
    [[nodiscard]] bool has_planned_checkpoint() const { return !planned_name_.empty(); }
    [[nodiscard]] bool is_planned(const FileInfo& file) const { return file.name == planned_name_; }

    [[nodiscard]] const AnyFs& fs() const { return fs_; }
    [[nodiscard]] std::size_t threads() const { return threads_; }
    /// For a loop that reads its files.
    [[nodiscard]] Pace pace() const { return pace_of(fs_.traits(), table(), threads_); }

    /// For a loop that reads these commits. Large ones are bound by the cores, and many at once would only take memory.
    [[nodiscard]] Pace pace_for(std::span<const LogFile* const> commits) const {
        std::uint64_t bytes = 1;
        for (const LogFile* file : commits) {
            bytes += std::min(file->bytes, json_piece_bytes);
        }
        Pace result = pace();
        const std::size_t fitting = std::max(4 * json_piece_bytes * commits.size() / bytes, thread_count(threads_));
        result.most_threads = result.most_threads == 0 ? fitting : std::min(result.most_threads, fitting);
        return result;
    }

    [[nodiscard]] ActionBatch read_json(const FileInfo& file, Reading reading = Reading::files) const {
        return read_json_actions(fs_, path_of(file.name), file.bytes, reading == Reading::details);
    }

    /// Throws an error for which `is_damage` holds if the checkpoint cannot be relied on.
    /// `alongside` is other work for the same threads, whose errors it must keep to itself.
    [[nodiscard]] CheckpointActions read_checkpoint(const Checkpoint& checkpoint, Reading reading,
                                                    std::span<const std::function<void()>> alongside = {}) const {
        CheckpointActions result;
        read_files(checkpoint.parts, reading, alongside, result);
        const std::string path = path_of(checkpoint.parts.front().name);
        for (const ActionBatch& batch : result.batches) {
            result.table.apply(batch.table);
            result.sidecars.insert(result.sidecars.end(), batch.sidecars.begin(), batch.sidecars.end());
            if (batch.checkpoint_version.value_or(checkpoint.version) != checkpoint.version) {
                batch.fail("the checkpoint says that it is of version " + std::to_string(*batch.checkpoint_version));
            }
        }
        if (!result.table.protocol || !result.table.metadata) {
            throw Error(ErrorKind::corrupt, path, "the checkpoint lacks the table's protocol or metadata");
        }
        const bool is_uuid_named = checkpoint.parts.size() == 1 && !path.ends_with(".checkpoint.parquet") &&
                                   parse_log_name(base_name(path)).parts == 0;
        if (is_uuid_named && std::ranges::none_of(result.batches, [](const ActionBatch& batch) {
                return batch.checkpoint_version.has_value();
            })) {
            throw Error(ErrorKind::corrupt, path, "the V2 checkpoint lacks its checkpointMetadata");
        }
        if (reading != Reading::table_only) {
            read_files(find_sidecars(result.sidecars), reading, {}, result);
            check_against_hint(checkpoint, result);
        }
        return result;
    }

    /// Why the checkpoint cannot be relied on, or nothing if every page of it reads.
    [[nodiscard]] std::optional<std::string> damage_in(const Checkpoint& checkpoint) const {
        if (is_planned(checkpoint.parts.front())) {
            return std::nullopt;
        }
        try {
            check_against_version(checkpoint, read_checkpoint(checkpoint, Reading::every_page));
            return std::nullopt;
        } catch (const Error& error) {
            if (!is_damage(error)) {
                throw;
            }
            return error.what();
        }
    }

    [[nodiscard]] Evidence read_hint() const { return read_evidence(fs_, path_of(hint_name)); }
    /// The same, but one that the listing lacks is not asked for: it cannot speak of what was listed.
    [[nodiscard]] Evidence read_listed_hint() const { return has_entry(hint_name) ? read_hint() : Evidence{}; }
    [[nodiscard]] Evidence read_checksum(const LogFile& file) const { return read_evidence(fs_, path_of(file.name)); }

private:
    [[nodiscard]] std::vector<FileInfo> listing_with(FileInfo added) const {
        std::vector<FileInfo> entries(files().begin(), files().end());
        std::erase_if(entries, [&](const FileInfo& file) { return file.name == added.name; });
        const auto next = std::ranges::upper_bound(entries, added.name, {}, &FileInfo::name);
        entries.insert(next, std::move(added));
        return entries;
    }

    [[nodiscard]] std::vector<FileInfo> listing_from(std::int64_t checkpointed) const {
        std::vector<FileInfo> entries;
        std::ranges::copy_if(files(), std::back_inserter(entries), [&](const LogFile& file) {
            return file.is(LogKind::other) || file.parsed.version > checkpointed ||
                   (file.parsed.version == checkpointed && !file.is(LogKind::commit));
        });
        return entries;
    }

    /// JSON cut at the end of a line still parses, so only other files can tell that it is short.
    void check_against_hint(const Checkpoint& checkpoint, const CheckpointActions& actions) const {
        const FileInfo& file = checkpoint.parts.front();
        const Evidence hint = read_listed_hint();
        const bool lacks_files = hint.version == checkpoint.version && hint.live_files > actions.totals().files;
        if (lacks_files || (hint.v2_name == file.name && hint.v2_bytes > file.bytes)) {
            throw Error(ErrorKind::corrupt, path_of(file.name), "the checkpoint holds less than _last_checkpoint says");
        }
    }

    /// A checkpoint has the files that its version's checksum counts, and at least as many as its commit adds.
    void check_against_version(const Checkpoint& checkpoint, const CheckpointActions& actions) const {
        const std::string path = path_of(checkpoint.parts.front().name);
        const Totals totals = actions.totals();
        if (const LogFile* checksum = newest_checksum(checkpoint.version, checkpoint.version);
            checksum != nullptr && read_checksum(*checksum).contradiction(totals)) {
            throw Error(ErrorKind::corrupt, path, "the checkpoint has other files than " + checksum->name + " says");
        }
        const LogFile* own_commit = commit(checkpoint.version);
        const ActionBatch committed = own_commit == nullptr ? ActionBatch{} : read_json(*own_commit);
        if (std::cmp_greater(std::ranges::count(committed.files, FileRole::add, &FileAction::role), totals.files)) {
            throw Error(ErrorKind::corrupt, path, "the checkpoint has fewer files than its own commit adds");
        }
    }

    /// Otherwise a column whose name is damaged would read as a table with fewer files.
    static void require_an_action_in_each_row(const ParquetFile& file, std::span<const ActionBatch> batches) {
        std::uint64_t actions = 0;
        for (const ActionBatch& batch : batches) {
            actions += batch.source == file.path() ? batch.files.size() + batch.other_rows : 0;
        }
        const std::int64_t rows = file.metadata().num_rows();
        if (std::cmp_less(actions, rows) && std::cmp_less(actions + count_unknown_actions(file), rows)) {
            throw Error(ErrorKind::corrupt, file.path(), "some of its rows hold no action that can be read");
        }
    }

    [[nodiscard]] std::vector<FileInfo> find_sidecars(const std::vector<std::string>& names) const {
        std::vector<FileInfo> found(names.size());
        pace().for_each(names.size(), [&](std::size_t i) {
            const std::string name = join_path(sidecar_folder, names[i]);
            const auto info = stays_inside(name) ? fs_.stat(path_of(name)) : std::nullopt;
            if (!info) {
                throw Error(ErrorKind::not_found, path_of(name), "a checkpoint needs this sidecar, and it is missing");
            }
            found[i] = {.name = name, .bytes = info->bytes};
        });
        return found;
    }

    void read_files(std::span<const FileInfo> parts, Reading reading, std::span<const std::function<void()>> alongside,
                    CheckpointActions& result) const {
        std::vector<std::optional<ParquetFile>> opened(parts.size());
        pace().for_each(parts.size(), [&](std::size_t i) {
            if (!parts[i].name.ends_with(".json")) {
                opened[i].emplace(fs_, path_of(parts[i].name), parts[i].bytes);
            }
        });
        std::vector<std::function<ActionBatch()>> tasks;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            if (!opened[i]) {
                tasks.emplace_back([this, &part = parts[i], reading] { return read_json(part, reading); });
            }
            for (int group = 0; opened[i] && group < opened[i]->metadata().num_row_groups(); ++group) {
                for (const RowGroupPart part : parts_to_read(reading)) {
                    tasks.emplace_back(
                        [&file = *opened[i], group, part] { return read_parquet_actions(file, group, part); });
                }
            }
        }
        const std::size_t first = result.batches.size();
        result.batches.resize(first + tasks.size());
        pace().for_each(tasks.size() + alongside.size(), [&](std::size_t i) {
            if (i < tasks.size()) {
                result.batches[first + i] = tasks[i]();
            } else {
                alongside[i - tasks.size()]();
            }
        });
        for (std::size_t i = first; reading == Reading::details && i < result.batches.size(); ++i) {
            // A row group's details come just before its adds.
            if (!result.batches[i].files.empty() && result.batches[i].row_group &&
                result.batches[i].files.front().role == FileRole::add) {
                result.batches[i].take_details(result.batches[i - 1]);
            }
        }
        for (const std::optional<ParquetFile>& file : opened) {
            if (file && reading != Reading::table_only) {
                require_an_action_in_each_row(*file, std::span(result.batches).subspan(first));
            }
        }
    }

    static std::vector<RowGroupPart> parts_to_read(Reading reading) {
        using enum RowGroupPart;
        switch (reading) {
            case Reading::table_only: return {RowGroupPart::table};
            case Reading::files: return {adds, removes, RowGroupPart::table};
            case Reading::details: return {details, adds, removes, RowGroupPart::table};
            default: return {every_page, adds, removes, RowGroupPart::table};
        }
    }

    AnyFs fs_;
    std::size_t threads_;
    std::string planned_name_;
};

}  // namespace dredge::delta::detail
