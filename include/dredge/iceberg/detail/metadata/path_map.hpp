#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/metadata.hpp>
#include <dredge/table/detail/placement.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// Maps the paths that a table records to where its files are now.
class PathMap {
public:
    PathMap() = default;

    PathMap(std::string_view root, const Metadata& metadata)
        : root_(root),
          root_uri_(parse_uri(root)),
          prefix_(std::string(without_final_slashes(metadata.location)) + "/"),
          homes_{parse_uri(metadata.location)},
          is_moved_(!same_place(homes_[0], root_uri_)) {
        if (is_moved_ && was_written_here(metadata)) {
            is_moved_ = false;
            is_apart_ = true;
            prefix_ = root_ + "/";
            homes_ = {root_uri_};
        }
        if (!is_moved_) {
            return;
        }
        // Paths need not start with the location; the manifest lists show where else the table was.
        for (const Snapshot& snapshot : metadata.snapshots) {
            std::string_view folder = parent_path(snapshot.manifest_list);
            if (take_suffix(folder, "/metadata") && std::ranges::count(homes_, parse_uri(folder)) == 0) {
                homes_.push_back(parse_uri(folder));
            }
        }
        homes_.push_back(root_uri_);
    }

    [[nodiscard]] bool is_moved() const { return is_moved_; }
    [[nodiscard]] bool is_apart() const { return is_apart_; }

    /// The path is a view of `recorded` or of `scratch`.
    [[nodiscard]] PlacedPath locate(std::string_view recorded, std::string& scratch) const {
        if (std::string_view rest = recorded;
            take_prefix(rest, prefix_) && stays_inside(rest) && rest.find('?') == std::string_view::npos) {
            return {rest};
        }
        return place_file(parse_uri(recorded), root_uri_, homes_, scratch);
    }

    [[nodiscard]] std::string resolve(std::string_view recorded) const {
        // In an object store a doubled slash is part of the key, so only the store is respelled.
        if (!is_moved_ && !root_uri_.scheme.empty() && same_store(parse_uri(recorded), root_uri_)) {
            const std::string url = respelled(recorded);
            const auto key = std::min(url.find('/', url.find("://") + 3), url.size());
            return spelled({root_uri_.scheme, root_uri_.authority, url.substr(key)});
        }
        std::string scratch;
        if (const PlacedPath file = locate(recorded, scratch); file.place == Place::inside) {
            return join_path(root_, file.path);
        }
        const Uri uri = parse_uri(recorded);
        if (is_moved_) {
            // Folders beside a moved table are taken to have moved with it.
            const Uri parent{homes_[0].scheme, homes_[0].authority, std::string(parent_path(homes_[0].path))};
            if (const auto rest = path_below(parent, uri); rest && parent.path.size() > 1) {
                return join_path(parent_path(root_), *rest);
            }
        }
        return same_store(uri, root_uri_) ? spelled(uri) : std::string(recorded);
    }

private:
    /// Every manifest list and earlier metadata file is recorded where it lies, so nothing has moved.
    [[nodiscard]] bool was_written_here(const Metadata& metadata) const {
        const auto is_here = [&](std::string_view recorded) {
            return path_below(root_uri_, parse_uri(recorded)).has_value();
        };
        return !metadata.snapshots.empty() &&
               std::ranges::all_of(metadata.snapshots, is_here, &Snapshot::manifest_list) &&
               std::ranges::all_of(metadata.previous_files, is_here);
    }

    std::string root_;
    Uri root_uri_;
    std::string prefix_;
    /// The folders whose content is now in the table's folder. The first is the recorded location.
    std::vector<Uri> homes_;
    bool is_moved_ = false;
    bool is_apart_ = false;
};

}  // namespace dredge::iceberg::detail
