#pragma once

#include <dredge/codec/detail/json_values.hpp>
#include <dredge/codec/detail/parquet_reader.hpp>
#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/trace/detail/subject.hpp>

#include <functional>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// Calls `visit(const nlohmann::json&)` for each line of a file in the log, or for each row if it is Parquet.
/// Text that is not JSON is given as a string.
inline void for_each_log_record(const AnyFs& fs, const trace::detail::Listed& file,
                                const std::function<void(const nlohmann::json&)>& visit) {
    const auto visit_lines = [&](std::string_view text) {
        for (const std::string_view line : split(text, '\n')) {
            std::optional<JsonDocument> record;
            attempt([&] { record.emplace(parse_json_document(line, file.whole, "a line")); });
            record ? visit(*record) : visit(std::string(line));
        }
    };
    if (file.origin.find(".parquet") == std::string::npos || file.bytes == 0) {
        visit_lines(read_file(fs, file.whole));
        return;
    }
    const BatchStream batches =
        read_parquet_columns(std::make_shared<const ParquetFile>(fs, file.whole, file.bytes), nullptr, 1);
    while (const auto batch = batches.next()) {
        require_not_stopped();
        visit_lines(json_values::lines_of(*batch));
    }
}

/// Reads the records of one file of the log, whatever their shape: commits, checkpoints and checksums all describe a
/// data file alike.
class EntrySearch {
public:
    using Json = nlohmann::json;
    using OnFile = std::function<void(const std::string& path, const trace::detail::ShownValues& values)>;

    /// `probe` must outlive it.
    EntrySearch(const trace::detail::Probe& probe, const std::string& table, OnFile on_file)
        : probe_(&probe), root_(split_uri(table).path), paths_(table), on_file_(std::move(on_file)) {}

    void add(const Json& json, std::string_view name = {}) {
        if (json.is_object() && json.contains("path") && json["path"].is_string() && name != "sidecar") {
            add_entry(json);
        } else if (json.is_structured() && name != "commitInfo" && name != "metaData" && name != "metadata" &&
                   name != "checkpointSchema") {
            for (auto item = json.begin(); item != json.end(); ++item) {
                add(*item, json.is_object() ? item.key() : name);
            }
        } else if (name != "checkpointSchema" && probe_->is_in_json(json, root_, name)) {
            mentions_.emplace_back();
        }
    }

    std::vector<trace::detail::Mention> finish() && { return std::move(mentions_); }

private:
    static const Json& member(const Json& object, std::string_view key) {
        static const Json none;
        const auto found = object.is_object() ? object.find(key) : object.end();
        return found == object.end() ? none : *found;
    }

    static std::optional<sql::Value> value_in(const Json& record, const trace::detail::TracedColumn& column,
                                              const trace::detail::StoredColumn& stored) {
        const Json* value = &record;
        for (const std::string& name : stored.path) {
            value = &member(*value, name);
        }
        if (value->is_null() || value->is_structured()) {
            return std::nullopt;
        }
        return column.parse(value->is_string() ? value->get<std::string>() : value->dump());
    }

    static void add_values(const Json& entry, const Json& statistics, const trace::detail::TracedColumn& column,
                           trace::detail::Shown& shown) {
        for (const trace::detail::StoredColumn& stored : column.stored) {
            if (const Json& values = member(entry, "partitionValues");
                stored.path.size() == 1 && values.contains(stored.path.front())) {
                shown.partition = value_in(values, column, stored).value_or(sql::Value{});
            }
            for (const Json* source : {&statistics, &member(entry, "stats_parsed")}) {
                for (const char* side : {"minValues", "maxValues"}) {
                    if (auto bound = value_in(member(*source, side), column, stored)) {
                        shown.bounds.push_back(std::move(*bound));
                    }
                }
            }
        }
    }

    void add_entry(const Json& entry) {
        const std::string path(paths_.of_data(entry["path"].get_ref<const std::string&>()).path);
        std::optional<JsonDocument> statistics;
        const Json& text = member(entry, "stats");
        if (text.is_string()) {
            attempt(
                [&] { statistics.emplace(parse_json_document(text.get_ref<const std::string&>(), "", "statistics")); });
        }
        trace::detail::ShownValues values = probe_->nothing_shown();
        for (std::size_t i = 0; i < values.size(); ++i) {
            add_values(entry, statistics ? *statistics : text, probe_->query().columns()[i], values[i]);
        }
        probe_->add_values_in_path(path, values);
        on_file_(path, values);
        if (auto mention = mention_of(probe_->reveals(values), path)) {
            mentions_.push_back(std::move(*mention));
        }
        if (probe_->is_in_json(member(entry, "tags"), root_) || (!statistics && probe_->is_in_json(text, root_))) {
            mentions_.push_back({.data_path = path});
        }
    }

    const trace::detail::Probe* probe_;
    std::string root_;
    TablePaths paths_;
    OnFile on_file_;
    std::vector<trace::detail::Mention> mentions_;
};

}  // namespace dredge::delta::detail
