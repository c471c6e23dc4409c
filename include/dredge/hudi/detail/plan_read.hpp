#pragma once

#include <dredge/hudi/detail/release_zero.hpp>
#include <dredge/hudi/detail/scan.hpp>
#include <dredge/hudi/detail/table_state.hpp>
#include <dredge/hudi/read_options.hpp>
#include <dredge/merge.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::hudi::detail {

inline void require_supported(const AnyFs& fs, const Table& table) {
    const Config& config = table.config;
    const auto refuse_if = [&](bool applies, const std::string& feature) {
        if (applies) {
            throw Error(ErrorKind::unsupported, table.path, "the table uses " + feature + ", which is not supported");
        }
    };
    const auto require_setting = [&](std::string_view name, std::string_view usual) {
        const std::string_view value = config.property({name});
        refuse_if(!value.empty() && dredge::detail::lower_case(value) != usual,
                  std::string(name) + "=" + dredge::detail::in_quotes(value));
    };
    require_hudis_files(table);
    require_setting("hoodie.table.format", "native");
    require_setting("hoodie.table.base.file.format", "parquet");
    require_setting("hoodie.datasource.write.drop.partition.columns", "false");
    refuse_if(!config.property({"hoodie.bootstrap.base.path"}).empty(), "bootstrapped base files");
    refuse_if(table.history->has_schema_history || !list_folder(fs, join_path(table.path, ".hoodie/.schema")).empty(),
              "schema-on-read history");
    for (const FileGroup& group : table.file_groups) {
        const auto& base = group.current.base;
        refuse_if(base && !base->path.ends_with(".parquet"), "base files that are not Parquet");
    }
}

inline void require_files(const Table& table, const FileGroup& group, bool with_logs) {
    for (const std::string& path : group.missing_paths) {
        if (with_logs || path.ends_with(".parquet")) {
            throw Error(ErrorKind::not_found, join_path(table.path, path),
                        table.history->as_of()
                            ? "this time needs the file, but it is gone; a clean may have deleted it"
                            : "a completed commit wrote this file, but it is gone; restore it from a backup");
        }
    }
}

inline bool has_ordering_columns(const Table& table, TableSchema& schema, const ReadOptions& options) {
    Projection probe(schema, {std::string(meta_columns[0])}, table.path);
    for (const std::string& name : table.config.ordering_fields) {
        if (table.file_groups.empty() || probe.keep(schema, name)) {
            continue;
        }
        // Older writers store their default, "ts", whether or not the table has it.
        if (name != "ts" && table.config.merge_mode != MergeMode::commit_time) {
            throw Error(ErrorKind::corrupt, table.path,
                        "the ordering field " + dredge::detail::in_quotes(name) + " is not in the table's schema");
        }
        if (options.on_notice) {
            options.on_notice("the ordering field " + dredge::detail::in_quotes(name) +
                              " is not in the table's schema, so the latest write wins");
        }
        return false;
    }
    return !table.config.ordering_fields.empty();
}

inline std::shared_ptr<const columnar::Rule> table_rule(const Table& table, TableSchema& schema,
                                                        const ReadOptions& options) {
    const Config& config = table.config;
    if (config.merge_mode == MergeMode::custom) {
        throw Error(ErrorKind::unsupported, table.path,
                    "the table merges by a custom strategy (" + config.custom_strategy +
                        "), whose code it does not hold; supply a policy for it, or do a read-optimized read");
    }
    const bool is_by_commit = config.merge_mode == MergeMode::commit_time;
    const bool is_as_zero = config.version == 6 && options.read_by == Release::zero;
    if ((is_by_commit && !is_as_zero) || !has_ordering_columns(table, schema, options)) {
        return columnar::rule_of<CommitTime>();
    }
    if (is_as_zero) {
        return is_by_commit ? columnar::rule_of<ReleaseZero<MergeMode::commit_time>>()
                            : columnar::rule_of<ReleaseZero<MergeMode::event_time>>();
    }
    return columnar::rule_of<EventTime<>>();
}

/// A null `rule` stands for the table's own.
inline std::shared_ptr<const Scan> plan_scan(const AnyFs& fs, const Table& table,
                                             std::shared_ptr<const columnar::Rule> rule, const ReadOptions& options) {
    require_supported(fs, table);
    for (const FileGroup& group : table.file_groups) {
        require_files(table, group, !options.read_optimized);
    }
    if (options.on_notice) {
        std::ranges::for_each(table.notices, options.on_notice);
    }
    TableSchema schema(fs, table);
    const auto has_logs = [](const FileGroup& group) { return !group.current.logs.empty(); };
    if (options.read_optimized ||
        (table.config.type == TableType::copy_on_write && std::ranges::none_of(table.file_groups, has_logs))) {
        rule = nullptr;
    } else if (!rule) {
        rule = table_rule(table, schema, options);
    }
    return std::make_shared<Scan>(fs, table, std::move(rule), options, schema);
}

}  // namespace dredge::hudi::detail
