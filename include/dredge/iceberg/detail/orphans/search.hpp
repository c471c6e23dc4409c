#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/detail/metadata/metadata_json.hpp>
#include <dredge/iceberg/detail/orphans/listing.hpp>

#include <atomic>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// The table-uuid in a metadata file; empty if it has none, or is not metadata at all.
inline std::string table_uuid_in(const AnyFs& fs, std::string_view path) {
    try {
        // Writers put it near the start, which spares reading thousands of large files.
        const std::string start = fs.read(path, {.length = 512});
        if (const auto key = start.find("\"table-uuid\""); key != std::string::npos) {
            const auto pieces = split(std::string_view(start).substr(key), '"');
            if (pieces.size() > 4 && trim(pieces[2]) == ":") {
                return lower_case(pieces[3]);
            }
        }
        const JsonDocument document = read_metadata_json(fs, path);
        return lower_case(Fields(document, path).text_or("table-uuid"));
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::corrupt && error.kind() != ErrorKind::not_found) {
            throw;
        }
        return "";
    }
}

/// Reads the live files and lists the table's folders, and then reads what was committed meanwhile.
class OrphanSearch {
public:
    /// `plan` comes from `start_plan`.
    OrphanSearch(const AnyFs& fs, const Table& table, const OrphanOptions& options, Time now, Plan plan)
        : fs_(&fs),
          table_(&table),
          read_(options.read),
          plan_(std::move(plan)),
          live_(options.read),
          reach_(fs, table, options.surroundings.places),
          rules_{&live_, &options, WriteLayout(table), {}, {}} {
        require_deletes_allowed(table);
        const Duration age = options.older_than.value_or(std::chrono::days{3});
        if (age < Duration{}) {
            throw Error(ErrorKind::invalid_argument, "", "option `older_than` cannot be negative");
        }
        if (age < std::chrono::hours{24} && !options.force) {
            throw Error(ErrorKind::refused, table.root(),
                        "files younger than 24 hours may belong to a write in progress; add option `force` if nothing "
                        "is writing");
        }
        if (table.is_moved() || table.is_apart()) {
            throw Error(ErrorKind::refused, table.root(),
                        (table.is_moved() ? "the table was copied or moved from "
                                          : "the table has moved to, or keeps its data in, ") +
                            table.metadata().location + ", so its metadata does not prove which files here are wanted");
        }
        rules_.cutoff = time_before(now, age);
        rules_.too_young = "unreferenced, but newer than " + format_duration(age);
        plan_.settings.push_back(
            {"older than", format_duration(age), options.older_than ? "given for this run" : "default"});
    }

    /// `reload` is called after the listing, for commits that were made during it.
    GuardedPlan run(const std::function<Table()>& reload) && {
        search_inside();
        for (const std::string& folder : reach_.folders()) {
            search_outside(folder);
        }
        const Table now = reload();
        require_same_table(*table_, now);
        require_no_other_table(now);
        live_.add_table(*fs_, now);
        finish_plan();
        return {std::move(plan_), std::move(live_)};
    }

private:
    void search_inside() {
        const TreeListing listing = list_beside(*fs_, table_->root(), read_.threads, [&] { read_live_files(); });
        found_ = search(listing, false, expected_inside_);
    }

    /// `expected` live files lie in the folder.
    [[nodiscard]] ListedTree search(const TreeListing& listing, bool is_outside, std::uint64_t expected) const {
        ListedTree tree = OrphanListing(listing, rules_, is_outside).run();
        if (tree.reached < expected && listing.snapshot()) {
            tree.reached += live_files_newer_than(listing);
        }
        if (tree.reached < expected && !is_outside) {
            refuse_missing(listing, expected - tree.reached);
        }
        return tree;
    }

    /// Only hashes were kept, so finding them takes a second pass.
    [[nodiscard]] std::uint64_t live_files_newer_than(const TreeListing& listing) const {
        std::vector<std::string> unlisted;
        LiveFiles(read_).add_table(*fs_, *table_, [&](const Reference& file) {
            std::string path = join_path(file.is_inside ? table_->root() : "", file.path);
            if (is_under(path, listing.root()) && !is_hidden(path_from(listing.root(), path)) &&
                listing.may_be_newer(path)) {
                unlisted.push_back(std::move(path));
            }
        });
        std::atomic<std::uint64_t> found{0};
        parallel_requests(*fs_, listing.root(), unlisted.size(), read_.threads,
                          [&](std::size_t i) { found += fs_->stat(unlisted[i]) ? 1 : 0; });
        return found;
    }

    void read_live_files() {
        const std::string own_mark = object_storage_mark();
        live_.add_table(*fs_, *table_, [&](const Reference& file) {
            if (file.is_inside) {
                expected_inside_ += is_hidden(file.path) ? 0 : 1;
            } else if (const std::string* folder = reach_.folder_of(file.path)) {
                expected_outside_[*folder] += is_hidden(path_from(*folder, file.path)) ? 0 : 1;
                if (!own_mark.empty() && file.path.find(own_mark, folder->size()) != std::string_view::npos) {
                    rules_.own_mark = own_mark;
                }
            } else {
                ++out_of_reach_;
            }
        });
        if (expected_inside_ == 0 && !holds_own_metadata()) {
            throw Error(ErrorKind::refused, table_->root(),
                        "none of the table's files is here, so nothing shows that the table owns this folder");
        }
    }

    /// Java's object storage layout is made to be shared, and puts "/<database>/<table>/" in each path.
    [[nodiscard]] std::string object_storage_mark() const {
        const std::string root = normal_location(table_->root());
        return properties_of(*table_).word("write.object-storage.enabled") == "true"
                   ? "/" + join_path(base_name(parent_path(root)), base_name(root)) + "/"
                   : "";
    }

    /// What would stop the search of the table's own folder only rules this folder out.
    void search_outside(const std::string& folder) {
        std::string obstacle;
        try {
            ListedTree tree = search({*fs_, folder, read_.threads}, true, expected_outside_[folder]);
            if (!tree.stray_metadata.empty()) {
                obstacle = "it holds metadata that is not this table's, " + in_quotes(tree.stray_metadata.front());
            } else if (tree.reached < expected_outside_[folder]) {
                obstacle = "its listing lacks " + counted(expected_outside_[folder] - tree.reached, "live file");
            } else {
                if (!tree.orphans.empty()) {
                    plan_.places.push_back(folder);
                    plan_.notices.push_back("Files in " + in_quotes(folder) +
                                            " are taken for orphans if no table in sight needs them. If other tables "
                                            "write there, keep them in sight with option `lake`.");
                }
                found_.add(std::move(tree));
                return;
            }
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::refused && !error.is_denied()) {
                throw;
            }
            obstacle = error.what();
        }
        plan_.notices.push_back("Orphans in " + in_quotes(folder) + " are left alone: " + obstacle + ".");
    }

    void finish_plan() {
        std::ranges::sort(found_.orphans, {}, [](const Orphan& orphan) -> const auto& { return orphan.file.path; });
        Stage files;
        for (Orphan& orphan : found_.orphans) {
            if (live_.protects(orphan.file.path)) {
                continue;
            }
            if (orphan.companion) {
                files.push_back(std::move(*orphan.companion));
            }
            files.push_back(std::move(orphan.file));
        }
        if (!files.empty()) {
            plan_.stages.push_back(std::move(files));
        }
        plan_.held = std::move(found_.held);
        std::ranges::sort(plan_.held, {}, &Held::reason);
        if (out_of_reach_ != 0) {
            plan_.notices.push_back("The table has " + counted(out_of_reach_, "file") +
                                    " outside its folder, in places that were not searched.");
        }
        std::ranges::copy(reach_.notices(), std::back_inserter(plan_.notices));
    }

    [[nodiscard]] bool holds_own_metadata() const {
        return path_below(parse_uri(table_->root()), parse_uri(table_->metadata_file())) &&
               fs_->stat(table_->metadata_file());
    }

    void require_no_other_table(const Table& now) const {
        const auto current = catalog_serial(base_name(now.metadata_file()));
        parallel_requests(*fs_, now.root(), found_.stray_metadata.size(), read_.threads, [&](std::size_t i) {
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

    /// It takes another pass to name one of the files.
    [[noreturn]] void refuse_missing(const TreeListing& listing, std::uint64_t count) const {
        std::string example;
        LiveFiles(read_).add_table(*fs_, *table_, [&](const Reference& file) {
            const std::string path = join_path(table_->root(), file.path);
            if (example.empty() && file.is_inside && (!listing.snapshot() || listing.may_be_newer(path)) &&
                !fs_->stat(path)) {
                example = file.path;
            }
        });
        throw Error(ErrorKind::refused, table_->root(),
                    "the listing lacks " + counted(count, "live file") +
                        (example.empty() ? ", probably behind symbolic links" : ", such as " + in_quotes(example)) +
                        "; files that are wanted could look like orphans under another name");
    }

    const AnyFs* fs_;
    const Table* table_;
    ReadOptions read_;
    Plan plan_;
    LiveFiles live_;
    Reach reach_;
    OrphanRules rules_;
    std::uint64_t expected_inside_ = 0;
    std::map<std::string, std::uint64_t> expected_outside_;
    std::uint64_t out_of_reach_ = 0;
    ListedTree found_;
};

}  // namespace dredge::iceberg::detail
