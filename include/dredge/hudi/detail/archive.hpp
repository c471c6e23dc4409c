#pragma once

#include <dredge/codec/parquet.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/hudi/detail/log_format.hpp>
#include <dredge/hudi/detail/metadata.hpp>

#include <arrow/array/array_binary.h>

#include <string>
#include <vector>

// The archived timeline: log files in version 6, and a tree of Parquet files from version 8.
namespace dredge::hudi::detail {

/// Archives repeat one large schema thousands of times. Only a change of it is kept.
inline void add_archived(std::vector<Action>& actions, Action action, std::string& last_schema) {
    if (action.schema == last_schema || (action.is_service && !last_schema.empty())) {
        action.schema = std::string();
    } else if (!action.schema.empty() && !action.is_service) {
        last_schema = action.schema;
    }
    actions.push_back(std::move(action));
}

inline std::vector<Action> read_log_archive(const AnyFs& fs, const std::string& path) {
    std::vector<Action> actions;
    std::string last_schema;
    // A torn block is from an archiver that died, and its instants were archived again.
    for (const LogBlock& block : scan_log(LogBytes(read_file(fs, path, max_log_bytes)), path).blocks) {
        if (block.type != BlockType::avro) {
            continue;
        }
        const avro::Schema schema(block.header(Header::schema), path);
        for (AvroRecords records(block, path); const auto record = records.next();) {
            avro::Cursor cursor(*record, path);
            std::size_t budget = value_budget(record->size());
            const Json entry = avro_to_json(cursor, schema.root(), budget);
            if (const std::string state = text_of(member(entry, "actionState"));
                !state.empty() && state != "COMPLETED") {
                continue;
            }
            Action action{{text_of(member(entry, "commitTime")), "", text_of(member(entry, "actionType")),
                           InstantState::completed, true}};
            for (const char* part : {"hoodieCommitMetadata", "hoodieReplaceCommitMetadata", "hoodieCleanMetadata"}) {
                if (entry.contains(part)) {
                    take_metadata(action, entry[part]);
                }
            }
            add_archived(actions, std::move(action), last_schema);
        }
    }
    return actions;
}

inline std::vector<Action> read_history_file(const AnyFs& fs, const std::string& path) {
    const BatchStream batches = read_parquet(fs, path, 1);
    std::vector<Action> actions;
    std::string last_schema;
    while (const auto batch = batches.next()) {
        const auto column = [&](const std::string& name) {
            auto array = std::dynamic_pointer_cast<arrow::BinaryArray>(batch->GetColumnByName(name));
            return array ? array
                         : throw Error(ErrorKind::corrupt, path,
                                       "the history file has no column '" + name + "' of text or bytes");
        };
        const auto times = column("instantTime");
        const auto completions = column("completionTime");
        const auto names = column("action");
        const auto metadata = column("metadata");
        for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
            Action action{{times->GetString(row), completions->GetString(row), names->GetString(row),
                           InstantState::completed, true}};
            if (action.is_commit() || action.instant.action == "clean") {
                take_metadata(action, parse_metadata(metadata->GetView(row), path));
            }
            add_archived(actions, std::move(action), last_schema);
        }
    }
    return actions;
}

/// The files that the newest manifest lists. Others in the folder are left over from a merge, or unfinished.
inline std::vector<std::string> history_files(const AnyFs& fs, const std::string& folder) {
    const std::string pointer = join_path(folder, "_version_");
    if (!fs.stat(pointer)) {
        return {};
    }
    const auto version = dredge::detail::parse_integer<std::int64_t>(dredge::detail::trim(read_file(fs, pointer, 64)));
    if (!version) {
        throw Error(ErrorKind::corrupt, pointer, "it does not hold a version number");
    }
    const std::string path = join_path(folder, "manifest_" + std::to_string(*version));
    const Json manifest =
        dredge::detail::parse_json_document(read_file(fs, path, max_metadata_bytes), path, "the manifest");
    std::vector<std::string> names;
    for (const Json& file : member(manifest, "files")) {
        names.push_back(text_of(member(file, "fileName")));
        dredge::detail::require_inside(folder, names.back());
    }
    return names;
}

inline std::vector<Action> read_archive(const AnyFs& fs, const std::string& folder, int version, std::size_t threads) {
    std::vector<std::string> names;
    if (version == 6) {
        for (const FileInfo& file : list_folder(fs, folder)) {
            if (file.name.starts_with(".commits_.archive.") && !file.name.ends_with(".crc")) {
                names.push_back(file.name);
            }
        }
    } else {
        names = history_files(fs, folder);
    }
    std::vector<std::vector<Action>> parts(names.size());
    dredge::detail::parallel_for(names.size(), threads, [&](std::size_t i) {
        parts[i] = (version == 6 ? read_log_archive : read_history_file)(fs, join_path(folder, names[i]));
    });
    std::vector<Action> actions;
    for (auto& part : parts) {
        std::ranges::move(part, std::back_inserter(actions));
    }
    return actions;
}

}  // namespace dredge::hudi::detail
