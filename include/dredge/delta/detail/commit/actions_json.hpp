#pragma once

#include <dredge/delta/detail/actions/action_batch.hpp>
#include <dredge/table/json.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

inline JsonValue object_of(TextEntries entries) {
    JsonValue object = JsonValue::object();
    for (const TextEntry& entry : entries) {
        object[std::string(entry.key)] = or_null(entry.value);
    }
    return object;
}

/// The body of an add action, with all that the log has for the file.
inline JsonValue add_of(const DataFile& file, const FileDetails& details) {
    JsonValue add{{"path", file.path},
                  {"partitionValues", object_of(details.partition_values)},
                  {"size", file.bytes},
                  {"modificationTime", file.modified.time_since_epoch().count()},
                  {"dataChange", true}};
    const auto set_if = [&](bool is_known, const char* key, JsonValue value) {
        if (is_known) {
            add[key] = std::move(value);
        }
    };
    set_if(!details.stats.empty(), "stats", details.stats);
    set_if(!details.tags.empty(), "tags", object_of(details.tags));
    if (const DeletionVector* vector = file.deletion_vector) {
        JsonValue& json = add["deletionVector"] = {{"storageType", std::string(1, vector->storage_type)},
                                                   {"pathOrInlineDv", vector->path_or_inline}};
        if (vector->offset) {
            json["offset"] = *vector->offset;
        }
        json.update({{"sizeInBytes", details.vector_bytes}, {"cardinality", vector->cardinality}});
    }
    set_if(details.base_row_id.has_value(), "baseRowId", or_null(details.base_row_id));
    set_if(details.default_row_commit_version.has_value(), "defaultRowCommitVersion",
           or_null(details.default_row_commit_version));
    set_if(!details.clustering_provider.empty(), "clusteringProvider", details.clustering_provider);
    return add;
}

/// The body of the remove action for an add's. Its time is set when it is committed.
inline JsonValue remove_of(JsonValue add, bool changes_data) {
    for (const char* key : {"modificationTime", "stats", "clusteringProvider"}) {
        add.erase(key);
    }
    add.update({{"dataChange", changes_data}, {"extendedFileMetadata", true}});
    return add;
}

/// A path as the log spells it.
inline std::string logged_path(std::string_view path) {
    constexpr std::string_view hex = "0123456789ABCDEF";
    std::string text;
    for (const char letter : path) {
        const auto byte = static_cast<unsigned char>(letter);
        if (is_letter(letter) || is_digit(letter) ||
            std::string_view("/=-._~").find(letter) != std::string_view::npos) {
            text += letter;
        } else {
            text += {'%', hex[byte >> 4U], hex[byte & 0xFU]};
        }
    }
    return text;
}

/// The configuration of a domain. Null if the table has no such domain.
inline JsonValue domain_of(const TableActions& table, const std::string& name) {
    const auto found = table.domains.find(name);
    if (found == table.domains.end() || found->second.value) {
        return nullptr;
    }
    return JsonValue::parse(
        JsonValue::parse(found->second.json).at("domainMetadata").at("configuration").get<std::string>());
}

inline JsonValue domain_action(const std::string& name, const JsonValue& configuration) {
    return {{"domainMetadata", {{"domain", name}, {"configuration", configuration.dump()}, {"removed", false}}}};
}

/// Runs `action`, which handles the log's JSON. What is malformed there is `corrupt`.
template <class Action>
auto with_log_json(std::string_view table, Action action) {
    try {
        return action();
    } catch (const JsonValue::exception& error) {
        throw Error(ErrorKind::corrupt, table, std::string("an action of its log is malformed: ") + error.what());
    }
}

}  // namespace dredge::delta::detail
