#pragma once

#include <dredge/delta/detail/log/history.hpp>
#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

#include <array>
#include <deque>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::delta::detail {

/// How a commit that is not part of the table adds a file.
enum class Unsettled : std::uint8_t {
    no,
    pending,  ///< It waits in `_delta_log/.tmp`.
    late,     ///< It took a number that a checkpoint had already passed.
};

/// What is known of one data, deletion vector or change data file that the log names.
struct LoggedFile {
    PlacedPath location;
    std::optional<Time> removed{};  ///< Its latest tombstone.
    std::uint64_t bytes = 0;        ///< As logged; 0 for a vector's file.
    Unsettled unsettled = Unsettled::no;
    bool is_live = false;       ///< In the latest version.
    bool is_in_replay = false;  ///< Also when that version is rebuilt from its checkpoint.
    bool is_vector = false;
    bool is_change_data = false;
    bool exists = false;
    bool is_planned = false;

    /// Whether a version since `cutoff` has it, or a commit that may yet count.
    [[nodiscard]] bool is_needed(Time cutoff) const {
        return is_live || removed >= cutoff || unsettled != Unsettled::no;
    }
};

/// The stored files that a table's history refers to, by path.
class FileIndex {
public:
    FileIndex(std::string_view table, const History& history)
        : table_(table), versions_(history.versions.size()), paths_(table) {
        by_path_.reserve(history.lifetimes.size());
        needs_.reserve(history.lifetimes.size());
        for (const Lifetime& lifetime : history.lifetimes) {
            for (LoggedFile* file : files_of(*lifetime.file)) {
                if (file != nullptr) {
                    file->is_live = file->is_live || lifetime.end == history.versions.size();
                    needs_.push_back(
                        {file, static_cast<std::uint32_t>(lifetime.first), static_cast<std::uint32_t>(lifetime.end)});
                }
            }
        }
    }

    /// An action's data file and, if it has one, its vector's file. They are added if new.
    std::array<LoggedFile*, 2> files_of(const DataFile& action) {
        std::array<LoggedFile*, 2> found{&entry(paths_.of_data(action.path)), nullptr};
        found[0]->bytes = std::max(found[0]->bytes, action.bytes);
        if (const auto vector = paths_.of_vector(action)) {
            found[1] = &entry(*vector);
            found[1]->is_vector = true;
        }
        return found;
    }

    /// From here on it points into no action.
    void copy_paths() {
        for_each([&](LoggedFile& file) { file.location.path = own_paths_.keep(file.location.path); });
    }

    /// Safe from several threads while nothing is added.
    LoggedFile* find(std::string_view path) {
        const auto found = by_path_.find(path);
        return found == by_path_.end() ? nullptr : *found;
    }

    template <class Visit>
    void for_each(Visit visit) {
        for (LoggedFile& file : files_) {
            visit(file);
        }
    }

    /// Sets `exists` by listing each folder once, apart from those that `is_done(folder)` accepts.
    /// A file in another store is taken to exist.
    template <class IsDone>
    void look_for_files(const TreeListing& listing, std::size_t threads, IsDone is_done) {
        for_each([](LoggedFile& file) { file.exists = file.exists || file.location.place == Place::elsewhere; });
        look_in_folders(listing.fs(), threads,
                        [&](const LoggedFile& file) { return !is_done(parent_path(file.location.path)); });
        if (listing.snapshot()) {
            look_in_folders(listing.store(), threads, [](const LoggedFile& file) {
                return file.is_live && file.location.place == Place::inside;
            });
        }
    }

    /// The same for all folders.
    void look_for_files(const AnyFs& fs, std::size_t threads) {
        std::unordered_set<std::string_view> folders;
        for_each([&](const LoggedFile& file) {
            if (!file.exists && file.location.place == Place::inside) {
                folders.insert(parent_path(file.location.path));
            }
        });
        look_for_files(TreeListing(fs, table_, threads, is_flat_cheaper(folders.size(), size())), threads,
                       [](std::string_view /*folder*/) { return false; });
    }

    [[nodiscard]] std::size_t size() const { return files_.size(); }

    /// How many of a version's files `matches` accepts, and one of them.
    struct Tally {
        std::size_t files = 0;
        std::string_view example{};
    };

    /// A tally for each of the history's versions, in one sweep over them.
    template <class Matches>
    [[nodiscard]] std::vector<Tally> tally_by_version(Matches matches) const {
        std::vector<Tally> tallies(versions_);
        std::vector<std::size_t> ending(tallies.size() + 1);
        std::size_t count = 0;
        const Need* longest_lived = nullptr;
        auto next = needs_.begin();  // Lifetimes are in order of their start.
        for (std::size_t position = 0; position < tallies.size(); ++position) {
            for (; next != needs_.end() && next->first == position; ++next) {
                if (matches(*next->file)) {
                    ++count;
                    ++ending[next->end];
                    const bool outlives = longest_lived == nullptr || next->end > longest_lived->end;
                    longest_lived = outlives ? &*next : longest_lived;
                }
            }
            count -= ending[position];
            if (count != 0) {
                tallies[position] = {count, longest_lived->file->location.path};
            }
        }
        return tallies;
    }

private:
    struct Need {
        const LoggedFile* file;
        std::uint32_t first;  ///< As in `Lifetime`.
        std::uint32_t end;
    };

    struct ByPath {
        using is_transparent = void;  // NOLINT(readability-identifier-naming)

        static std::string_view path_of(std::string_view path) { return path; }
        static std::string_view path_of(const LoggedFile* file) { return file->location.path; }

        std::size_t operator()(const auto& key) const { return boost::hash<std::string_view>{}(path_of(key)); }
        bool operator()(const auto& left, const auto& right) const { return path_of(left) == path_of(right); }
    };

    /// Lists the folders of the files that `is_wanted` and that are not known to exist.
    template <class IsWanted>
    void look_in_folders(const AnyFs& fs, std::size_t threads, IsWanted is_wanted) {
        std::map<std::string_view, Place> places;
        for_each([&](const LoggedFile& file) {
            if (!file.exists && is_wanted(file)) {
                places.try_emplace(parent_path(file.location.path), file.location.place);
            }
        });
        const std::vector<std::pair<std::string_view, Place>> folders(places.begin(), places.end());
        parallel_requests(fs, table_, folders.size(), threads, [&](std::size_t i) {
            const auto [folder, place] = folders[i];
            fs.list(join_path(place == Place::inside ? table_ : "", folder), "", [&, folder = folder](FileInfo&& info) {
                if (LoggedFile* file = info.kind == FileKind::folder ? nullptr : find(join_path(folder, info.name))) {
                    file->exists = true;
                }
                return true;
            });
        });
    }

    LoggedFile& entry(PlacedPath location) {
        LoggedFile& candidate = files_.emplace_back(LoggedFile{location});
        const auto [known, is_new] = by_path_.insert(&candidate);
        if (!is_new) {
            files_.pop_back();
        }
        return **known;
    }

    std::string table_;
    std::size_t versions_;
    TablePaths paths_;
    std::deque<LoggedFile> files_;
    TextArena own_paths_;
    boost::unordered_flat_set<LoggedFile*, ByPath, ByPath> by_path_;
    std::vector<Need> needs_;
};

}  // namespace dredge::delta::detail
