#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/delta/detail/actions/json_actions.hpp>
#include <dredge/fs/any.hpp>

#include <string>
#include <string_view>
#include <vector>

// A log store that keeps its own register of commits, as DynamoDB's does, first writes each one to
// `_delta_log/.tmp/N.json.<id>`. It counts from the moment that the register has it, which Dredge
// cannot see. So its files are kept, but it is never replayed: it may have lost its race.
namespace dredge::delta::detail {

inline constexpr std::string_view pending_folder = ".tmp";

constexpr bool is_pending_commit_name(std::string_view name) {
    const bool is_numbered = take_while(name, is_digit).size() == version_digits;
    return is_numbered && take_prefix(name, ".json") && (name.empty() || name.starts_with('.'));
}

/// Those numbered above `version`. One that does not parse is `corrupt`.
inline std::vector<ActionBatch> read_pending_commits(const AnyFs& fs, std::string_view table, std::int64_t version) {
    const std::string folder = join_path(table, in_log(pending_folder));
    std::vector<ActionBatch> commits;
    for (const FileInfo& file : list_folder(fs, folder, version_prefix(version + 1))) {
        if (file.kind != FileKind::folder && file.bytes != 0 && is_pending_commit_name(file.name)) {
            commits.push_back(read_json_actions(fs, join_path(folder, file.name), file.bytes));
        }
    }
    return commits;
}

}  // namespace dredge::delta::detail
