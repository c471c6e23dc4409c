#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/table/detail/ownership.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The folders to which a table's properties send its files, and which of them a cleaner may enter.
namespace dredge::iceberg::detail {

struct WriteFolder {
    std::string path;  ///< Whole, in its normal spelling.
    bool holds_metadata = false;
    bool is_inside = false;  ///< It is the table's folder, or in it.
};

inline std::vector<WriteFolder> write_folders(const Table& table) {
    const std::string root = normal_location(table.root());
    std::vector<WriteFolder> folders;
    for (const std::string_view key :
         {"write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"}) {
        const auto found = table.metadata().properties.find(key);
        if (found != table.metadata().properties.end() && !trim(found->second).empty()) {
            const std::string path = normal_location(table.resolve(found->second));
            folders.push_back({path, key == "write.metadata.path", is_at_or_under(path, root)});
        }
    }
    return folders;
}

/// Why nothing at or below `folder` may be deleted, judging by the way to it from `place`; empty if it may.
inline std::string obstacle_on_the_way(const AnyFs& fs, std::string_view place, std::string_view folder) {
    for (; folder != place; folder = parent_path(folder)) {
        const std::string_view above = is_under(parent_path(folder), place) ? parent_path(folder) : place;
        bool is_link = false;
        fs.list(above, base_name(folder), [&](FileInfo&& entry) {
            is_link = entry.name == base_name(folder) && entry.kind == FileKind::link;
            return false;
        });
        if (is_link) {
            return in_quotes(folder) + " is a symbolic link";
        }
        for (const RootMark& mark : root_marks) {
            if (bears_mark(fs, above, mark)) {
                return "it lies in " + root_named(mark.kind, above);
            }
        }
    }
    return {};
}

/// The data folders outside a table, as far as they lie in places that the user named.
class Reach {
public:
    Reach(const AnyFs& fs, const Table& table, std::span<const std::string> places) {
        for (const WriteFolder& folder : write_folders(table)) {
            // A moved table's properties may still name the folder of the table that it was copied from.
            if (!folder.is_inside && !folder.holds_metadata && !table.is_moved() && !table.is_apart() &&
                scheme_of(folder.path) == parse_uri(table.root()).scheme) {
                add(fs, folder.path, places);
            }
        }
    }

    /// None lies in another.
    [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }

    /// The folder that holds a whole path; null if none does.
    [[nodiscard]] const std::string* folder_of(std::string_view path) const {
        const auto found = std::ranges::find_if(folders_, [&](const std::string& folder) {
            return is_under(path, folder) && stays_inside(path_from(folder, path));
        });
        return found == folders_.end() ? nullptr : &*found;
    }

    /// What was left out, and what to do about it.
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

private:
    void add(const AnyFs& fs, const std::string& folder, std::span<const std::string> places) {
        std::optional<std::string> nearest;
        for (const std::string& given : places) {
            const std::string place = normal_location(given);
            if (stays_inside(place) || place.empty()) {
                throw Error(ErrorKind::invalid_argument, given, "a place must be an absolute path or a URL");
            }
            if (is_under(place, folder)) {
                keep(place);
            } else if (is_at_or_under(folder, place) && place.size() >= nearest.value_or("").size()) {
                nearest = place;
            }
        }
        if (!nearest) {
            notices_.push_back(
                "The table writes its data to " + in_quotes(folder) +
                ". To let Dredge delete there, name it with option `data_locations`, or a folder above it "
                "with option `lake`.");
            return;
        }
        std::string obstacle;
        if (const auto denial = unless_denied([&] { obstacle = obstacle_on_the_way(fs, *nearest, folder); })) {
            obstacle = denial->what();
        }
        if (obstacle.empty()) {
            keep(folder);
        } else {
            notices_.push_back("Nothing is deleted in " + in_quotes(folder) +
                               ", where the table writes its data: " + obstacle + ".");
        }
    }

    void keep(const std::string& folder) {
        if (std::ranges::none_of(folders_, [&](const std::string& kept) { return is_at_or_under(folder, kept); })) {
            std::erase_if(folders_, [&](const std::string& kept) { return is_under(kept, folder); });
            folders_.push_back(folder);
        }
    }

    std::vector<std::string> folders_;
    std::vector<std::string> notices_;
};

}  // namespace dredge::iceberg::detail
