#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/rewrite/json.hpp>

#include <cstdint>
#include <string>
#include <utility>

namespace dredge::rewrite {
namespace detail {

inline constexpr dredge::detail::StoredFormat group_result_format{"dredge-group-result", 1};

}  // namespace detail

DREDGE_INLINE JsonValue as_json(const Report& report) {
    JsonValue groups = JsonValue::array();
    for (const GroupReport& group : report.groups) {
        groups.push_back({{"partition", group.partition},
                          {"reason", group.reason},
                          {"files_in", group.inputs.size()},
                          {"files_out", group.files_out},
                          {"bytes_in", group.bytes_in},
                          {"bytes_out", group.bytes_out},
                          {"rows_purged", group.rows_purged},
                          {"inputs", group.inputs},
                          {"outputs", group.outputs}});
    }
    JsonValue conflicts = JsonValue::array();
    for (const Conflict& conflict : report.conflicts) {
        conflicts.push_back({{"path", conflict.path}, {"reason", conflict.cause}});
    }
    Plan holding;
    holding.held = report.held;
    return {{"applied", report.applied},
            {"version", or_null(report.version)},
            {"files_in", report.files_in},
            {"files_out", report.files_out},
            {"bytes_in", report.bytes_in},
            {"bytes_out", report.bytes_out},
            {"rows_purged", report.rows_purged},
            {"groups", std::move(groups)},
            {"held", outline_json(holding)["held"]},
            {"conflicts", std::move(conflicts)}};
}

DREDGE_INLINE JsonValue as_json(const Group& group) {
    JsonValue inputs = JsonValue::array();
    for (const Input& input : group.inputs) {
        inputs.push_back({{"path", input.path},
                          {"bytes", input.bytes},
                          {"rows", or_null(input.rows)},
                          {"deleted_rows", input.deleted_rows},
                          {"arrived_ms", input.arrived.time_since_epoch().count()},
                          {"partition", input.partition},
                          {"kind", input.kind},
                          {"record", input.record}});
    }
    return {{"reason", group.reason}, {"inputs", std::move(inputs)}};
}

DREDGE_INLINE JsonValue as_json(const GroupResult& result) {
    JsonValue outputs = JsonValue::array();
    for (const Output& output : result.outputs) {
        outputs.push_back(
            {{"path", output.path}, {"bytes", output.bytes}, {"rows", output.rows}, {"record", output.record}});
    }
    return {{"group", result.group},
            {"inputs", result.inputs},
            {"rows_purged", result.rows_purged},
            {"outputs", std::move(outputs)}};
}

DREDGE_INLINE JsonValue as_json(const CompactOptions& options, const Packing& packing) {
    JsonValue groups = JsonValue::array();
    for (const Group& group : packing.groups) {
        groups.push_back(as_json(group));
    }
    return {{"target_size", options.target_size.value_or(0)},
            {"min_files", options.min_files},
            {"where", options.where},
            {"purge", options.purge},
            {"sort_by", options.sort_by},
            {"zorder_by", options.zorder_by},
            {"groups", std::move(groups)}};
}

DREDGE_INLINE void read_json(const JsonValue& json, CompactOptions& options, Packing& packing) {
    json.at("target_size").get_to(options.target_size.emplace());
    options.min_files = json.value("min_files", options.min_files);
    json.at("where").get_to(options.where);
    json.at("purge").get_to(options.purge);
    json.at("sort_by").get_to(options.sort_by);
    json.at("zorder_by").get_to(options.zorder_by);
    for (const JsonValue& group : json.at("groups").get_ref<const JsonValue::array_t&>()) {
        packing.groups.push_back(group_from_json(group));
    }
}

DREDGE_INLINE Group group_from_json(const JsonValue& json) {
    Group group{.reason = json.at("reason").get<std::string>()};
    for (const JsonValue& entry : json.at("inputs").get_ref<const JsonValue::array_t&>()) {
        Input& input = group.inputs.emplace_back();
        entry.at("path").get_to(input.path);
        entry.at("bytes").get_to(input.bytes);
        input.rows = entry.at("rows").is_null() ? std::nullopt : std::optional(entry["rows"].get<std::uint64_t>());
        entry.at("deleted_rows").get_to(input.deleted_rows);
        input.arrived = Time{Duration{entry.at("arrived_ms").get<std::int64_t>()}};
        entry.at("partition").get_to(input.partition);
        entry.at("kind").get_to(input.kind);
        entry.at("record").get_to(input.record);
    }
    return group;
}

DREDGE_INLINE GroupResult result_from_json(const JsonValue& json) {
    GroupResult result{.group = json.at("group").get<std::size_t>(),
                       .inputs = json.at("inputs").get<std::string>(),
                       .rows_purged = json.at("rows_purged").get<std::uint64_t>()};
    for (const JsonValue& entry : json.at("outputs").get_ref<const JsonValue::array_t&>()) {
        result.outputs.push_back({entry.at("path").get<std::string>(), entry.at("bytes").get<std::uint64_t>(),
                                  entry.at("rows").get<std::uint64_t>(), entry.at("record").get<std::string>()});
    }
    return result;
}

DREDGE_INLINE std::string format_group_result(const GroupResult& result) {
    JsonValue document = detail::group_result_format.start();
    document.update(as_json(result));
    return dredge::detail::stored_text(document);
}

DREDGE_INLINE GroupResult parse_group_result(std::string_view text, std::string_view path) {
    return detail::group_result_format.parse(text, path, result_from_json);
}

}  // namespace dredge::rewrite
