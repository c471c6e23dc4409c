#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/hudi/detail/clean/published.hpp>
#include <dredge/hudi/detail/services/service.hpp>

#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <vector>

// Dropping Hudi's metadata table, as a writer does that has it off.
namespace dredge::hudi::detail {

inline constexpr std::string_view metadata_table_folder = ".hoodie/metadata";

/// Deletes a folder of the table's `.hoodie` with all that is in it.
inline void remove_tree(const AnyFs& fs, const std::string& table, std::string_view folder) {
    std::vector<Stage> stages(1);
    std::set<std::string, std::greater<>> folders{std::string(folder)};
    fs.list_tree(join_path(table, folder), [&](FileInfo&& entry) {
        std::string path = join_path(folder, entry.name);
        entry.kind == FileKind::folder ? void(folders.insert(std::move(path)))
                                       : stages.front().push_back({std::move(path)});
    });
    dredge::detail::apply_or_throw(fs, table, std::move(stages));
    // The deepest come first. An empty folder that stays does no harm.
    for (const std::string& each : dredge::detail::scheme_of(table).empty() ? folders : decltype(folders){}) {
        const std::string path = each + "/";
        std::ignore = fs.remove(table, std::vector<std::string_view>{path});
    }
}

/// Throws `refused` unless the metadata table is off, or `may_drop` and Hudi would build all of it again cheaply.
inline void require_no_metadata_table(const Service& service, bool may_drop) {
    const TableState& state = service.state();
    const std::vector<std::string> indexes = metadata_indexes_of(state.config());
    const auto refuse = [&](const std::string& why) { throw Error(ErrorKind::refused, service.path(), why); };
    if (indexes.empty()) {
        return;
    }
    if (!may_drop) {
        refuse(
            "Hudi's metadata table is on, and would never list the new files; stop the writers, and add option "
            "`drop_metadata_table`, after which the next writer builds it again");
    }
    for (const std::string& index : indexes) {
        if (index != "files" && index != "column_stats" && index != "partition_stats") {
            refuse("the metadata table has the index " + dredge::detail::in_quotes(index) +
                   ", which is costly to build again and may not come back unasked; compact with Hudi");
        }
    }
    std::set<std::string> own_cleans;
    for (const PublishedClean& clean : read_pending_cleans(service.fs(), state)) {
        own_cleans.insert(clean.is_dredges() ? clean.instant.time : "");
    }
    for (const Instant& instant : pending_instants(state)) {
        const bool is_only_requested = instant.action == "compaction" && instant.state == InstantState::requested;
        if (!is_only_requested && !own_cleans.contains(instant.time)) {
            refuse("the metadata table cannot be dropped while " + describe(instant) +
                   " is pending; let Hudi finish it or roll it back");
        }
    }
}

/// Every other line stays as it is. Hudi's checksum covers only the table's name.
inline std::string without_metadata_table(std::string_view text, std::string_view path) {
    std::string result;
    while (!text.empty()) {
        const std::string_view rest = text;
        const std::string line = take_logical_line(text);
        const auto entry = parse_java_properties(line, path);
        const std::string key = entry.empty() ? "" : entry.begin()->first;
        if (key == "hoodie.table.metadata.partitions" || key == "hoodie.table.metadata.partitions.inflight") {
            result += key + "=\n";
        } else {
            result += rest.substr(0, rest.size() - text.size());
        }
    }
    return result;
}

/// It also finishes a drop that was cut short. At each step, Hudi sees either the whole metadata table or none.
inline void drop_metadata_table(const AnyFs& fs, const std::string& table) {
    const auto remove = [&](const std::vector<std::string>& paths) {
        std::vector<Stage> one_by_one;
        std::ranges::transform(paths, std::back_inserter(one_by_one),
                               [](const std::string& path) { return Stage{{path}}; });
        dredge::detail::apply_or_throw(fs, table, std::move(one_by_one));
    };
    const std::string backup = std::string(properties_file) + ".backup";
    const PropertiesText properties = read_properties(fs, table);
    if (!metadata_indexes_of(parse_config(properties.text, properties.path)).empty()) {
        // Hadoop's local file system would check the new text against the old checksum.
        remove({checksum_path_of(backup), checksum_path_of(properties_file)});
        write_file(fs, join_path(table, backup), properties.text);
        write_file(fs, join_path(table, properties_file), without_metadata_table(properties.text, properties.path));
        remove({backup});
    } else if (!properties.path.ends_with(backup)) {
        remove({backup});
    }
    remove({join_path(metadata_table_folder, properties_file)});
    remove_tree(fs, table, metadata_table_folder);
}

}  // namespace dredge::hudi::detail
