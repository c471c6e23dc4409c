#pragma once

#include <dredge/hudi/detail/history.hpp>
#include <dredge/hudi/file_group.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

// From the files in a table's folders to file groups and slices.
namespace dredge::hudi::detail {

/// What the partitions hold beside the slices.
struct LooseFiles {
    std::vector<NamedFile> unfinished;               ///< Of writes that have not completed.
    std::map<std::string, std::uint64_t> checksums;  ///< Their sizes, by path.
    std::set<std::string> links;
};

struct Listing {
    std::map<GroupId, std::vector<NamedFile>> groups;
    LooseFiles loose;
    std::vector<std::string> notices;
};

/// Like Hudi, it looks only in folders marked as partitions; but a file that a commit names counts anywhere.
inline Listing list_data_files(const AnyFs& fs, const std::string& table, const History& history, std::size_t threads) {
    Listing listing;
    std::mutex mutex;
    dredge::detail::TreeListing(fs, table, threads)
        .walk([&](const std::string& folder, std::vector<FileInfo>& entries) {
            const auto has = [&](auto test) { return std::ranges::any_of(entries, test, &FileInfo::name); };
            if (!folder.empty() && has([](const std::string& name) { return name == ".hoodie"; })) {
                entries.clear();  // Another table.
            }
            const bool is_partition = folder.empty() || has([](const std::string& name) {
                                          return name.starts_with(".hoodie_partition_metadata");
                                      });
            std::erase_if(entries, [](const FileInfo& entry) { return entry.name == ".hoodie"; });
            for (const FileInfo& entry : entries) {
                auto named = entry.kind == FileKind::folder
                                 ? std::nullopt
                                 : parse_file_name(join_path(folder, entry.name), entry.bytes);
                if (named && entry.kind == FileKind::link) {
                    named->file.bytes = fs.stat(join_path(table, named->file.path)).value_or(FileInfo{}).bytes;
                }
                const std::scoped_lock lock(mutex);
                if (entry.kind == FileKind::file && entry.name.ends_with(".crc")) {
                    listing.loose.checksums.emplace(join_path(folder, entry.name), entry.bytes);
                } else if (named && entry.kind == FileKind::link) {
                    listing.loose.links.insert(named->file.path);
                }
                if (named && (is_partition || history.claims.contains(named->file.path))) {
                    listing.groups[named->group].push_back(std::move(*named));
                } else if (named) {
                    listing.notices.push_back(named->file.path + ": skipped, because its folder is not a partition");
                }
            }
        });
    std::ranges::sort(listing.notices);
    return listing;
}

class Slicer {
public:
    explicit Slicer(const History& history) : history_(history) {
        for (const auto& [path, claims] : history.claims) {
            // People do delete old partitions by hand, so only time travel relies on an archived claim.
            const bool is_owed =
                std::ranges::any_of(claims, [&](const Claim& claim) { return !claim.is_archived || history.as_of(); });
            const bool is_empty =
                std::ranges::all_of(claims, [](const Claim& claim) { return claim.bytes.length == 0; });
            if (auto named = parse_file_name(path, 0);
                named && is_owed && !(named->is_log && is_empty) && !named->is_change_log) {
                owed_[named->group].push_back(std::move(*named));
            }
        }
    }

    std::vector<FileGroup> slice_all(Listing& listing) const {
        for (const auto& entry : owed_) {
            listing.groups.try_emplace(entry.first);
        }
        std::vector<FileGroup> groups;
        for (auto& [id, files] : listing.groups) {
            FileGroup group{.partition = id.first, .id = id.second, .superseded = slice(files, listing)};
            group.is_replaced = history_.replaced.contains(id);
            group.has_pending_compaction = history_.being_compacted.contains(id);
            const bool has_files = !group.superseded.empty();
            if (!group.is_replaced && has_files) {
                group.current = std::move(group.superseded.back());
                group.superseded.pop_back();
            }
            if (const auto owed = owed_.find(id); owed != owed_.end() && !group.is_replaced) {
                group.missing_paths = missing_from(group.current, owed->second);
            }
            if (has_files || !group.missing_paths.empty()) {
                groups.push_back(std::move(group));
            }
        }
        return groups;
    }

private:
    /// Oldest first. A pending compaction has no base file yet, so its logs join the slice before it.
    std::vector<FileSlice> slice(std::vector<NamedFile>& files, Listing& listing) const {
        std::ranges::sort(files, {}, &NamedFile::order);
        std::erase_if(files, [&](const NamedFile& named) {
            // The time in a version 6 log's name says nothing of who wrote it. Its blocks do.
            const bool is_committed =
                (named.is_log && history_.version() == 6) || history_.is_committed(named.file.instant);
            if (!is_committed && !history_.is_too_late(named.file.instant)) {
                listing.notices.push_back(named.file.path + ": skipped, because its write has not completed");
                listing.loose.unfinished.push_back(named);
            }
            return !is_committed || history_.is_too_late(named.file.instant);
        });
        std::map<std::string, FileSlice> slices;
        for (const NamedFile& named : files) {
            if (!named.is_log) {
                // A retried task leaves two files of one instant. The commit names the good one.
                std::optional<DataFile>& base = slices[named.file.instant].base;
                base = base && history_.claims.contains(base->path) ? base : named.file;
            }
        }
        for (const NamedFile& named : files) {
            const auto after = slices.upper_bound(history_.slice_time(named.file));
            if (named.is_change_log && after != slices.begin()) {
                std::prev(after)->second.change_logs.push_back(named.file);
            } else if (named.is_log && !named.is_change_log) {
                (after == slices.begin() ? slices[""] : std::prev(after)->second).logs.push_back(named.file);
            }
        }
        std::vector<FileSlice> ordered;
        ordered.reserve(slices.size());
        for (auto& entry : slices) {
            ordered.push_back(std::move(entry.second));
        }
        return ordered;
    }

    [[nodiscard]] std::vector<std::string> missing_from(const FileSlice& slice,
                                                        const std::vector<NamedFile>& owed) const {
        DataFile base = slice.base.value_or(DataFile{});
        bool has_base = true;
        for (const NamedFile& named : owed) {
            const bool is_twin = named.file.instant == base.instant && !history_.claims.contains(base.path);
            if (!named.is_log && (named.file.instant > base.instant || is_twin)) {
                base = named.file;
                has_base = false;
            }
        }
        std::vector<std::string> missing(has_base ? 0 : 1, base.path);
        for (const NamedFile& named : owed) {
            if (named.is_log && history_.slice_time(named.file) >= base.instant &&
                std::ranges::find(slice.logs, named.file.path, &DataFile::path) == slice.logs.end()) {
                missing.push_back(named.file.path);
            }
        }
        return missing;
    }

    const History& history_;
    std::map<GroupId, std::vector<NamedFile>> owed_;  ///< What commits say that they wrote.
};

}  // namespace dredge::hudi::detail
