#pragma once

#include <dredge/lake/detail/find/folder_search.hpp>
#include <dredge/lake/find_options.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The Delta and Hudi tables that a catalog lists. An entry alone never leads Dredge to a place.
namespace dredge::lake::detail {

/// Searches those of their folders that lie in a data location, and that the search of `root` has not covered.
inline void search_listed_folders(Lake& lake, std::string_view root, const CatalogSource& source,
                                  const FindOptions& options) {
    std::vector<std::string> folders;
    std::set<std::string_view> seen;  // Hudi lists one folder under several names.
    for (const iceberg::OtherTable& other : source.others) {
        const auto holds_it = [&](std::string_view place) { return is_at_or_under(other.location, place); };
        if (!root.empty() && holds_it(without_final_slashes(root))) {
            continue;
        }
        if (!source.storage_of || std::ranges::none_of(options.data_locations, holds_it)) {
            lake.out_of_reach.push_back(other.name);
        } else if (seen.insert(other.location).second) {
            folders.push_back(other.location);
        }
    }
    std::vector<Lake> found(folders.size());
    parallel_waits(folders.size(), options.threads, [&](std::size_t i) {
        std::optional<Error> error;
        contain(error, folders[i],
                [&] { found[i] = FolderSearch(source.storage_of(folders[i]), folders[i], options.threads).run(); });
        if (error) {
            found[i].unlisted.push_back({"", error->message()});
        }
    });
    std::set<std::pair<std::string, RootKind>> known;
    for (const Table& table : lake.tables) {
        known.emplace(table.path, table.format);
    }
    for (std::size_t i = 0; i < folders.size(); ++i) {
        for (Table& table : found[i].tables) {
            if (known.emplace(table.path, table.format).second) {
                table.name = table.path;
                lake.tables.push_back(std::move(table));
            }
        }
        for (const Failure& failure : found[i].unlisted) {
            lake.unlisted.push_back({join_path(folders[i], failure.path), failure.error});
        }
    }
}

inline void add_other_tables(Lake& lake, std::string_view root, const CatalogSource& source,
                             const FindOptions& options) {
    search_listed_folders(lake, root, source, options);
    std::map<std::pair<std::string_view, RootKind>, std::vector<std::string>> names;
    for (const iceberg::OtherTable& other : source.others) {
        names[{other.location, other.format}].push_back(other.name);
    }
    for (Table& table : lake.tables) {
        if (const auto listed = names.find({table.path, table.format}); listed != names.end()) {
            table.listed_as = listed->second;
            table.name = table.name == table.path ? table.listed_as.front() : table.name;
        }
    }
}

}  // namespace dredge::lake::detail
