#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/delta/detail/log/log_name.hpp>

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

struct LogFile : FileInfo {
    LogName parsed;

    explicit LogFile(FileInfo info)
        : FileInfo(std::move(info)), parsed(kind == FileKind::folder ? LogName{} : parse_log_name(name)) {}

    [[nodiscard]] bool is(LogKind wanted) const { return parsed.kind == wanted; }
};

/// A checkpoint whose parts are all there. Nothing is known yet about their contents.
struct Checkpoint {
    std::int64_t version = 0;
    std::vector<FileInfo> parts;
};

/// The complete checkpoints among `files`, which are in name order. One version may have several.
inline std::vector<Checkpoint> complete_checkpoints(std::span<const LogFile> files) {
    std::vector<Checkpoint> complete;
    std::map<std::pair<std::int64_t, std::uint32_t>, std::map<std::uint32_t, const FileInfo*>> gathered;
    for (const LogFile& file : files) {
        if (!file.is(LogKind::checkpoint)) {
            continue;
        }
        const LogName& name = file.parsed;
        if (name.parts == 0) {
            complete.push_back({name.version, {file}});
            continue;
        }
        auto& parts = gathered[{name.version, name.parts}];
        if (parts.emplace(name.part, &file).second && parts.size() == name.parts) {
            complete.push_back({name.version, {}});
            for (const auto& [number, part] : parts) {
                complete.back().parts.push_back(*part);
            }
        }
    }
    return complete;
}

[[noreturn]] inline void throw_not_a_table(std::string_view table) {
    throw Error(ErrorKind::not_found, table, "this is not a Delta table: it has no commits in _delta_log");
}

}  // namespace dredge::delta::detail
