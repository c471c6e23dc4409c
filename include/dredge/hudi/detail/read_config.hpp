#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/hudi/config.hpp>
#include <dredge/hudi/detail/java_properties.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::hudi::detail {

inline std::vector<std::string> names_in(std::string_view list) {
    std::vector<std::string> names;
    for (const std::string_view name : dredge::detail::split(list, ',')) {
        if (!dredge::detail::trim(name).empty()) {
            names.emplace_back(dredge::detail::trim(name));
        }
    }
    return names;
}

inline MergeMode mode_of_payload(std::string_view payload) {
    if (!dredge::detail::take_prefix(payload, "org.apache.hudi.common.model.")) {
        return MergeMode::custom;
    }
    if (payload == "DefaultHoodieRecordPayload" || payload == "EventTimeAvroPayload") {
        return MergeMode::event_time;
    }
    return payload == "OverwriteWithLatestAvroPayload" ? MergeMode::commit_time : MergeMode::custom;
}

inline MergeMode infer_merge_mode(const Config& config, std::string_view payload, std::string_view strategy_id) {
    const std::string_view stored = config.property({"hoodie.record.merge.mode"});
    if (stored == to_string(MergeMode::commit_time) || stored == "OVERWRITE_WITH_LATEST") {
        return MergeMode::commit_time;
    }
    if (!stored.empty()) {
        return stored == to_string(MergeMode::event_time) ? MergeMode::event_time : MergeMode::custom;
    }
    // Version 6 stores the event-time id whatever the payload is.
    const bool payload_comes_first = config.version == 6 && !payload.empty();
    if (strategy_id == event_time_strategy_id || strategy_id == commit_time_strategy_id) {
        const MergeMode of_id = strategy_id == event_time_strategy_id ? MergeMode::event_time : MergeMode::commit_time;
        return payload_comes_first ? mode_of_payload(payload) : of_id;
    }
    if (!strategy_id.empty() && strategy_id != payload_strategy_id) {
        return MergeMode::custom;
    }
    if (!payload.empty() || !strategy_id.empty()) {
        return mode_of_payload(payload);
    }
    return config.ordering_fields.empty() ? MergeMode::commit_time : MergeMode::event_time;
}

inline void choose_strategy(Config& config) {
    const auto payload = config.property({"hoodie.compaction.payload.class", "hoodie.table.legacy.payload.class"});
    const auto id = config.property({"hoodie.record.merge.strategy.id", "hoodie.compaction.record.merger.strategy"});
    const auto partial_mode = config.property({"hoodie.table.partial.update.mode"});
    const bool has_partial_mode = !partial_mode.empty() && partial_mode != "NONE";
    config.merge_mode = has_partial_mode ? MergeMode::custom : infer_merge_mode(config, payload, id);
    if (config.merge_mode != MergeMode::custom) {
        return;
    }
    const auto add = [&](std::string_view what, std::string_view value) {
        if (!value.empty()) {
            config.custom_strategy +=
                (config.custom_strategy.empty() ? "" : ", ") + std::string(what) + dredge::detail::in_quotes(value);
        }
    };
    add("mode ", config.property({"hoodie.record.merge.mode"}));
    add("partial-update mode ", has_partial_mode ? partial_mode : "");
    add("payload class ", payload);
    add("strategy id ", id);
}

inline Config parse_config(std::string_view text, std::string_view path) {
    Config config;
    config.properties = parse_java_properties(text, path);
    const std::string_view version = config.property({"hoodie.table.version"});
    config.version = dredge::detail::parse_integer<int>(version).value_or(0);
    if (version.empty() && !config.property({"hoodie.table.name"}).empty() &&
        !config.properties.contains("hoodie.table.checksum")) {
        throw Error(ErrorKind::unsupported, path,
                    "it does not set hoodie.table.version, so the table is from before Hudi 0.6; Dredge reads "
                    "versions 6, 8 and 9, to which a Hudi writer can upgrade it");
    }
    if (version.empty()) {
        throw Error(ErrorKind::corrupt, path, "it does not set hoodie.table.version");
    }
    if (config.version != 6 && config.version != 8 && config.version != 9) {
        throw Error(
            ErrorKind::unsupported, path,
            "table version " + dredge::detail::in_quotes(version) + " is not supported; Dredge reads 6, 8 and 9");
    }
    const std::string_view type = config.property({"hoodie.table.type"});
    config.type = type == to_string(TableType::merge_on_read) ? TableType::merge_on_read : TableType::copy_on_write;
    if (!type.empty() && type != to_string(config.type)) {
        throw Error(ErrorKind::unsupported, path,
                    "the table type " + dredge::detail::in_quotes(type) + " is not supported");
    }
    config.name = config.property({"hoodie.table.name"});
    config.key_fields = names_in(config.property({"hoodie.table.recordkey.fields"}));
    config.ordering_fields =
        names_in(config.property({"hoodie.table.ordering.fields", "hoodie.table.precombine.field"}));
    // Hudi takes any other word for false, and has written the files accordingly.
    const std::string meta_fields = dredge::detail::lower_case(config.property({"hoodie.populate.meta.fields"}));
    config.populates_meta_fields = meta_fields.empty() || meta_fields == "true";
    choose_strategy(config);
    return config;
}

inline constexpr std::string_view properties_file = ".hoodie/hoodie.properties";

struct PropertiesText {
    std::string path;
    std::string text;
};

/// While Hudi rewrites its properties, they are missing or incomplete, and the backup is in force.
template <ReadableFileSystem Fs>
PropertiesText read_properties(const Fs& fs, std::string_view table) {
    constexpr std::uint64_t max_bytes = std::uint64_t{64} << 20U;
    const std::string path = join_path(table, properties_file);
    const std::string backup = path + ".backup";
    const std::string& chosen = fs.stat(backup) ? backup : path;
    if (&chosen == &backup && fs.stat(path)) {
        // The backup may itself be half written, or left over. Hudi trusts the file if it has its checksum.
        std::string text = read_file(fs, path, max_bytes);
        const auto properties = parse_java_properties(text, path);
        if (properties.contains("hoodie.table.checksum") && properties.contains("hoodie.table.version")) {
            return {path, std::move(text)};
        }
    } else if (!fs.stat(chosen)) {
        throw Error(ErrorKind::not_found, table, "this is not a Hudi table: it has no .hoodie/hoodie.properties");
    }
    return {chosen, read_file(fs, chosen, max_bytes)};
}

template <ReadableFileSystem Fs>
Config read_config(const Fs& fs, std::string_view table) {
    const PropertiesText properties = read_properties(fs, table);
    return parse_config(properties.text, properties.path);
}

/// Those that are built or being built. It has none if the metadata table is off.
inline std::vector<std::string> metadata_indexes_of(const Config& config) {
    return names_in(std::string(config.property({"hoodie.table.metadata.partitions"})) + "," +
                    std::string(config.property({"hoodie.table.metadata.partitions.inflight"})));
}

}  // namespace dredge::hudi::detail
