#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/iceberg/detail/folders.hpp>
#include <dredge/iceberg/detail/live_files.hpp>
#include <dredge/iceberg/options.hpp>

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// The table-uuid in a metadata file; empty if it has none, or is not metadata at all.
template <FileSystem Fs>
std::string table_uuid_in(const Fs& fs, std::string_view path) {
    try {
        // Writers put it near the start, which spares reading thousands of large files.
        const std::string start = fs.read(path, {.length = 512});
        if (const auto key = start.find("\"table-uuid\""); key != std::string::npos) {
            const auto pieces = split(std::string_view(start).substr(key), '"');
            if (pieces.size() > 4 && trim(pieces[2]) == ":") {
                return lower_case(pieces[3]);
            }
        }
        const Json document = read_metadata_json(fs, path);
        return lower_case(Fields(document, path).text_or("table-uuid"));
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::corrupt && error.kind() != ErrorKind::not_found) {
            throw;
        }
        return "";
    }
}

/// Reads the live files first, so that the listing can stream past them and keep only strangers.
template <FileSystem Fs>
class OrphanSearch {
public:
    OrphanSearch(const Fs& fs, const Table& table, const OrphanOptions& options, Time now)
        : fs_(&fs), table_(&table), read_(options.read), plan_(start_plan(table)), live_(options.read) {
        const Duration age = options.older_than.value_or(std::chrono::days{3});
        if (age < Duration{}) {
            throw Error(ErrorKind::invalid_argument, "", "--older-than cannot be negative");
        }
        if (age < std::chrono::hours{24} && !options.force) {
            throw Error(
                ErrorKind::refused, table.root(),
                "files younger than 24 hours may belong to a write in progress; add --force if nothing is writing");
        }
        require_gc_enabled(table);
        if (table.is_moved()) {
            throw Error(ErrorKind::refused, table.root(),
                        "the table was copied or moved from " + table.metadata().location +
                            ", so its metadata does not prove which files here are wanted");
        }
        cutoff_ = time_before(now, age);
        too_young_ = "unreferenced, but newer than " + format_duration(age);
        plan_.settings.push_back(
            {"older than", format_duration(age), options.older_than ? "given for this run" : "default"});
    }

    /// `reload` is called after the listing, for commits that were made during it.
    GuardedPlan run(const std::function<Table()>& reload) && {
        std::uint64_t expected = 0;
        std::uint64_t outside = 0;
        live_.add_table(*fs_, *table_, [&](const Reference& file) {
            expected += file.is_inside && !is_hidden(file.path) ? 1 : 0;
            outside += file.is_inside ? 0 : 1;
        });
        if (expected == 0 && !holds_own_metadata()) {
            throw Error(ErrorKind::refused, table_->root(),
                        "none of the table's files is here, so nothing shows that the table owns this folder");
        }
        list_tree();
        if (found_.reached < expected) {
            refuse_missing(expected - found_.reached);
        }
        const Table now = reload();
        require_same_table(*table_, now);
        require_no_other_table(now);
        live_.add_table(*fs_, now);
        std::erase_if(found_.orphans, [&](const PlannedFile& file) { return live_.protects(file.path); });
        std::ranges::sort(found_.orphans, {}, &PlannedFile::path);
        if (!found_.orphans.empty()) {
            plan_.stages.push_back(std::move(found_.orphans));
        }
        plan_.held = std::move(found_.held);
        std::ranges::sort(plan_.held, {}, &Held::reason);
        if (outside != 0) {
            plan_.notices.push_back("The table has " + counted(outside, "file") +
                                    " outside its folder. Only the folder was searched.");
        }
        return {std::move(plan_), std::move(live_)};
    }

private:
    struct Found {
        std::uint64_t reached = 0;
        Stage orphans{};
        std::vector<Held> held{};
        std::vector<std::string> folders{};
        std::vector<std::string> stray_metadata{};
    };

    [[nodiscard]] bool holds_own_metadata() const {
        return path_below(parse_uri(table_->root()), parse_uri(table_->metadata_file())) &&
               fs_->stat(table_->metadata_file());
    }

    void list_tree() {
        std::mutex mutex;
        for (std::vector<std::string> level{""}; !level.empty(); level = std::exchange(found_.folders, {})) {
            parallel_for(level.size(), read_.threads, [&](std::size_t i) {
                Found found = list_one(level[i]);
                const std::scoped_lock lock(mutex);
                found_.reached += found.reached;
                std::ranges::move(found.orphans, std::back_inserter(found_.orphans));
                std::ranges::move(found.folders, std::back_inserter(found_.folders));
                std::ranges::move(found.stray_metadata, std::back_inserter(found_.stray_metadata));
                for (const Held& held : found.held) {
                    hold(found_.held, held.reason, held.bytes, held.files);
                }
            });
        }
    }

    [[nodiscard]] Found list_one(const std::string& folder) const {
        Found found;
        std::string path = folder.empty() ? "" : folder + "/";
        const std::size_t prefix = path.size();
        const auto other_root = list_table_folder(*fs_, table_->root(), folder, [&](const FileInfo& entry) {
            path.resize(prefix);
            path += entry.name;
            if (!is_hidden(entry.name)) {
                classify(path, entry, found);
            }
        });
        if (other_root) {
            refuse_other_root(table_->root(), folder, *other_root);
        }
        return found;
    }

    void classify(const std::string& path, const FileInfo& entry, Found& found) const {
        const KeySet::Key key = KeySet::key_of(path);
        if (entry.kind == FileKind::folder) {
            found.folders.push_back(path);
        } else if (entry.kind == FileKind::link) {
            hold(found.held, "symbolic links, which are never followed", 0);
        } else if (live_.is_reached(key)) {
            ++found.reached;
        } else if (!live_.contains(key)) {
            if (is_iceberg_metadata_name(entry.name)) {
                found.stray_metadata.push_back(path);
            }
            if (live_.may_be_alias(path)) {
                hold(found.held, "unreferenced, but a live file elsewhere has the same name", entry.bytes);
            } else if (entry.modified > cutoff_) {
                hold(found.held, too_young_, entry.bytes);
            } else {
                found.orphans.push_back({path, entry.bytes, "unreferenced"});
            }
        }
    }

    void require_no_other_table(const Table& now) const {
        const auto current = catalog_serial(base_name(now.metadata_file()));
        parallel_for(found_.stray_metadata.size(), read_.threads, [&](std::size_t i) {
            const std::string path = join_path(now.root(), found_.stray_metadata[i]);
            const std::string uuid = table_uuid_in(*fs_, path);
            if (!uuid.empty() && uuid != now.metadata().uuid) {
                throw Error(ErrorKind::refused, path,
                            "this is metadata of another table (" + in_quotes(uuid) +
                                ") in the same folder, and all of its files would look like orphans");
            }
            // A failed commit is one ahead at most.
            const bool is_later_serial = current && catalog_serial(base_name(path)).value_or(0) > *current + 1;
            // A path table that a catalog has registered can still be written by its path.
            const bool is_later_version = path_version(base_name(path)) && is_updated_after(path, now);
            if (is_later_serial || is_later_version) {
                throw Error(ErrorKind::refused, path,
                            "this metadata is ahead of " + std::string(base_name(now.metadata_file())) +
                                ", so another catalog may be writing to the table");
            }
        });
    }

    [[nodiscard]] bool is_updated_after(const std::string& path, const Table& now) const {
        if (const auto current = path_version(base_name(now.metadata_file()))) {
            return path_version(base_name(path)) > current;
        }
        return read_metadata(*fs_, path).last_updated > now.metadata().last_updated;
    }

    /// Only hashes were kept, so naming one of the files takes a second pass.
    [[noreturn]] void refuse_missing(std::uint64_t count) const {
        std::string example;
        LiveFiles(read_).add_table(*fs_, *table_, [&](const Reference& file) {
            if (example.empty() && file.is_inside && !fs_->stat(join_path(table_->root(), file.path))) {
                example = file.path;
            }
        });
        throw Error(ErrorKind::refused, table_->root(),
                    "the listing lacks " + counted(count, "live file") +
                        (example.empty() ? ", probably behind symbolic links" : ", such as " + in_quotes(example)) +
                        "; files that are wanted could look like orphans under another name");
    }

    const Fs* fs_;
    const Table* table_;
    ReadOptions read_;
    Time cutoff_{};
    std::string too_young_;
    Plan plan_;
    LiveFiles live_;
    Found found_;
};

}  // namespace dredge::iceberg::detail
