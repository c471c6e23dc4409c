#pragma once

#include <dredge/codec/avro.hpp>
#include <dredge/codec/detail/json_document.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/hudi/timeline.hpp>
#include <dredge/table/detail/ownership.hpp>

#include <nlohmann/json.hpp>

#include <string>
#include <utility>
#include <vector>

// What instants say. Hudi writes the same records as JSON or as Avro, depending on the table's version.
namespace dredge::hudi::detail {

using Json = nlohmann::json;

inline constexpr std::uint64_t max_metadata_bytes = std::uint64_t{1} << 30U;

/// Only text, integers and containers are kept. `budget` counts down the values that may yet be made.
inline Json avro_to_json(avro::Cursor& cursor, const avro::Type& declared, std::size_t& budget, int depth = 0) {
    if (depth > avro::Cursor::max_depth || budget-- == 0) {
        throw Error(ErrorKind::limit_exceeded, cursor.path(), "the metadata is too deep, or expands too far");
    }
    const avro::Type& type = cursor.read_branch(declared);
    Json value;
    switch (type.kind) {
        case avro::Kind::int32:
        case avro::Kind::int64: return cursor.read_long();
        case avro::Kind::string: return cursor.read_bytes();
        case avro::Kind::record:
            for (const avro::Field& field : type.fields) {
                if (Json member = avro_to_json(cursor, *field.type, budget, depth + 1); !member.is_null()) {
                    value[field.name] = std::move(member);
                }
            }
            return value;
        case avro::Kind::array:
            cursor.read_items([&] { value.push_back(avro_to_json(cursor, *type.items, budget, depth + 1)); });
            return value;
        case avro::Kind::map:
            cursor.read_items([&] {
                const std::string key(cursor.read_bytes());
                value[key] = avro_to_json(cursor, *type.items, budget, depth + 1);
            });
            return value;
        default: cursor.skip(type); return value;
    }
}

/// It follows the stored size, so that a small compressed file cannot fill the memory.
constexpr std::size_t value_budget(std::size_t stored_bytes) {
    constexpr std::size_t most_values = 100'000'000;
    return std::min(most_values, 4096 + (4 * stored_bytes));
}

/// An empty file, which is legal, gives null.
inline Json parse_metadata(std::string_view bytes, std::string_view path) {
    if (!bytes.starts_with("Obj\x01")) {
        return bytes.empty() ? Json() : dredge::detail::parse_json_document(bytes, path, "the instant's metadata");
    }
    const avro::Container container(bytes, path);
    const avro::Schema schema = container.parse_schema();
    Json metadata;
    std::size_t budget = value_budget(bytes.size());
    const auto records = container.for_each_record(
        [&](avro::Cursor& cursor) { metadata = avro_to_json(cursor, schema.root(), budget); });
    if (records != 1) {
        throw Error(ErrorKind::corrupt, path,
                    "the instant's metadata holds " + dredge::detail::counted(records, "record") + ", not one");
    }
    return metadata;
}

inline Json read_metadata(const AnyFs& fs, const std::string& path) {
    return parse_metadata(read_file(fs, path, max_metadata_bytes), path);
}

/// Null if `object` is not one or lacks `key`.
inline const Json& member(const Json& object, const char* key) {
    static const Json none;
    const auto found = object.find(key);
    return found == object.end() ? none : *found;
}

inline std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

inline std::uint64_t size_of(const Json& value) {
    return value.is_number_integer() ? static_cast<std::uint64_t>(std::max<std::int64_t>(value.get<std::int64_t>(), 0))
                                     : 0;
}

/// A partition and a file id.
using GroupId = std::pair<std::string, std::string>;

struct WrittenFile {
    std::string path;
    ByteRange bytes;  ///< What this commit added. A log may have been appended to.
};

/// An instant with whatever its metadata says that a reader needs.
struct Action {
    Instant instant;
    std::string file{};  ///< Its name on the active timeline, in its furthest state.
    std::vector<WrittenFile> written{};
    std::vector<GroupId> groups{};  ///< Those that it replaced or, if it is pending, means to compact.
    std::string schema{};
    bool is_service = false;  ///< Its schema is the one that it began with, and may be outdated.
    bool has_schema_history = false;
    std::string earliest_retained{};  ///< Of a clean, whether or not it has completed.
    bool is_derived = false;          ///< XTable or UniForm made it from another format's commit.

    [[nodiscard]] bool is_completed() const { return instant.state == InstantState::completed; }

    [[nodiscard]] bool is_commit() const {
        return is_completed() &&
               (instant.action == "commit" || instant.action == "deltacommit" || instant.action == "replacecommit");
    }
};

inline WrittenFile written_file(const Json& stat) {
    const std::uint64_t size = size_of(member(stat, "fileSizeInBytes"));
    const std::uint64_t added = size_of(member(stat, "totalWriteBytes"));
    WrittenFile file{text_of(member(stat, "path")), {0, size}};
    if (added != 0) {
        const Json& offset = member(stat, "logOffset");
        file.bytes = {offset.is_number() ? size_of(offset) : size - std::min(size, added), added};
    }
    return file;
}

inline void take_metadata(Action& action, const Json& metadata) {
    for (const Json& stats : member(metadata, "partitionToWriteStats")) {
        for (const Json& stat : stats) {
            action.written.push_back(written_file(stat));
        }
    }
    for (const auto& partition : member(metadata, "partitionToReplaceFileIds").items()) {
        for (const Json& id : partition.value()) {
            action.groups.emplace_back(partition.key(), text_of(id));
        }
    }
    for (const Json& operation : member(metadata, "operations")) {
        action.groups.emplace_back(text_of(member(operation, "partitionPath")), text_of(member(operation, "fileId")));
    }
    const Json& extra = member(metadata, "extraMetadata");
    // A commit that wrote no record may store "" or the null type.
    if (std::string schema = text_of(member(extra, "schema")); schema.find('{') != std::string::npos) {
        action.schema = std::move(schema);
    }
    const std::string operation = text_of(member(metadata, "operationType"));
    action.is_service = operation.ends_with("COMPACT") || operation == "CLUSTER" || operation == "INDEX";
    action.has_schema_history = !text_of(member(extra, "latest_schema")).empty();
    action.is_derived = !dredge::detail::xtable_evidence(extra).empty() || extra.contains(dredge::detail::uniform_key);
    action.earliest_retained = action.is_completed()
                                   ? text_of(member(metadata, "earliestCommitToRetain"))
                                   : text_of(member(member(metadata, "earliestInstantToRetain"), "timestamp"));
}

}  // namespace dredge::hudi::detail
