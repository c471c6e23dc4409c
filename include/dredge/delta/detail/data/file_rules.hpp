#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/delta/compaction_plan.hpp>
#include <dredge/delta/detail/commit/committer.hpp>
#include <dredge/delta/detail/data/inputs.hpp>
#include <dredge/delta/detail/data/statistics_json.hpp>
#include <dredge/delta/detail/vacuum/data_folders.hpp>
#include <dredge/rewrite/write.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

/// What a table asks of its new files. Making one throws if Dredge cannot write them.
class FileRules {
public:
    FileRules(const AnyFs& fs, const CompactionPlan& plan)
        : options_(plan.options),
          actions_(parse_json_actions(plan.table_actions, plan.table).table),
          interpreter_(plan.table, metadata_in(actions_, plan.table)),
          properties_(interpreter_.table(), actions_.metadata->value),
          files_{.fs = fs, .root = plan.table, .matches_ids = interpreter_.schema().matches_ids} {
        with_log_json(plan.table, [&] { read_clustering(); });
        choose_fields();
        choose_order();
        std::set<StoredPath> indexed = indexed_columns(interpreter_, properties_);
        indexed.insert(clustering_.begin(), clustering_.end());
        require_statistics(indexed);
        statistics_.emplace(std::move(indexed), properties_, has_feature(protocol(), "deletionVectors"));
        files_.amend = [this](const rewrite::Input& input) { return amend(input); };
    }
    FileRules(const FileRules&) = delete;
    FileRules& operator=(const FileRules&) = delete;
    ~FileRules() = default;

    [[nodiscard]] const TableActions& actions() const { return actions_; }
    [[nodiscard]] const rewrite::TableFiles& files() const { return files_; }
    [[nodiscard]] bool is_clustered() const { return !clustering_.empty(); }
    [[nodiscard]] bool keeps_row_ids() const { return !row_id_column_.empty(); }

    /// Such as "sort by day, city", in stored names. Empty if rows keep their order.
    [[nodiscard]] const std::string& order_name() const { return order_.name; }

    /// The top-level columns that a file may have beside the table's, although nobody has dropped them.
    [[nodiscard]] std::vector<std::string> other_columns() const {
        std::vector<std::string> names{"_change_type", std::string(properties_.text(row_id_property).value_or("")),
                                       std::string(properties_.text(row_version_property).value_or(""))};
        for (const sql::Field& field : interpreter_.schema().fields) {
            names.push_back(field.stored_name);
        }
        std::erase(names, "");
        return names;
    }

    /// It refers to this and to `group`.
    [[nodiscard]] rewrite::Recipe recipe_for(const rewrite::Group& group) const {
        const std::string sorted_with = random_hex(16);
        return {.target_bytes = options_.target_size.value_or(0),
                .codec = properties_.word("delta.parquet.compression.codec"),
                .order = order_,
                .allows_shredded_variants = properties_.flag("delta.enableVariantShredding").value_or(false),
                .new_path =
                    [folder = folder_for(group)](std::string_view codec, std::string_view /*kind*/) {
                        const std::string suffix = codec == "uncompressed" ? "" : "." + std::string(codec);
                        return join_path(folder, "part-00000-" + random_uuid() + "-c000" + suffix + ".parquet");
                    },
                .record_of =
                    [this, &group, sorted_with](const rewrite::WrittenFile& file) {
                        return with_log_json(files_.root, [&] { return add_for(file, group, sorted_with).dump(); });
                    }};
    }

private:
    static constexpr const char* row_id_property = "delta.rowTracking.materializedRowIdColumnName";
    static constexpr const char* row_version_property = "delta.rowTracking.materializedRowCommitVersionColumnName";

    static const Metadata& metadata_in(const TableActions& actions, const std::string& table) {
        if (!actions.metadata || !actions.protocol) {
            throw Error(ErrorKind::corrupt, table, "the plan lacks the table's protocol or metadata");
        }
        require_capability(table, actions.protocol->value, Capability::rewrite);
        return actions.metadata->value;
    }

    [[nodiscard]] const Protocol& protocol() const { return actions_.protocol->value; }

    /// Spark writes each column as a path, and the protocol as a name.
    void read_clustering() {
        const JsonValue domain = domain_of(actions_, clustering_domain);
        for (const JsonValue& column : domain.is_null() ? JsonValue::array() : domain.at("clusteringColumns")) {
            clustering_.push_back(column.is_string() ? StoredPath{column.get<std::string>()}
                                                     : column.get<StoredPath>());
        }
    }

    void choose_fields() {
        const TableSchema& schema = interpreter_.schema();
        for (std::size_t i = 0; i < schema.fields.size(); ++i) {
            if (std::ranges::count(schema.partition_fields, i) == 0) {
                files_.fields.push_back(schema.fields[i]);
            }
        }
        stores_partition_ = has_feature(protocol(), "materializePartitionColumns") ||
                            std::ranges::any_of(protocol().writer_features, [](const std::string& name) {
                                return name.starts_with("icebergCompat");
                            });
        for (const std::size_t i : stores_partition_ ? schema.partition_fields : std::vector<std::size_t>()) {
            files_.fields.push_back(schema.fields[i]);
        }
        rewrite::drop_unstorable(files_.fields, files_.root);
        if (has_feature(protocol(), "rowTracking") && properties_.flag("delta.enableRowTracking").value_or(false)) {
            row_id_column_ = add_row_column(row_id_property);
            row_version_column_ = add_row_column(row_version_property);
        }
    }

    std::string add_row_column(const char* property) {
        const std::string name(properties_.text(property).value_or(""));
        if (name.empty()) {
            properties_.refuse(property, "row tracking is on, and it names no column");
        }
        files_.fields.push_back(
            {.name = name, .stored_name = name, .type = {sql::TypeKind::int64, "long"}, .precision = 64});
        return name;
    }

    void choose_order() {
        order_ = rewrite::order_of(interpreter_.fields(), options_.sort_by, options_.zorder_by,
                                   [&](const sql::Column& column) {
                                       return interpreter_.partition_field(column) != nullptr
                                                  ? " is a partition column, so a file has one value of it"
                                                  : "";
                                   });
    }

    void require_statistics(const std::set<StoredPath>& indexed) const {
        for (std::size_t i = 0; i < options_.zorder_by.size(); ++i) {
            if (!indexed.contains(order_.keys[i].stored_path)) {
                throw Error(ErrorKind::refused, files_.root,
                            "the table keeps no statistics for " + in_quotes(options_.zorder_by[i]) +
                                ", so no reader would skip by it; add it to delta.dataSkippingStatsColumns");
            }
        }
    }

    [[nodiscard]] rewrite::Amendments amend(const rewrite::Input& input) const {
        using enum rewrite::Fill::Kind;
        const RecordedFile recorded(input, files_.root);
        rewrite::Amendments amendments = amendments_of(files_.fs, interpreter_, recorded, stores_partition_);
        if (!keeps_row_ids()) {
            return amendments;
        }
        const FileDetails& details = recorded.details();
        if (!details.base_row_id || !details.default_row_commit_version) {
            throw Error(ErrorKind::corrupt, files_.whole_path(input.path),
                        "row tracking is on, and the log gives it no row ids");
        }
        amendments.fills.push_back({row_id_column_, *details.base_row_id, counting});
        amendments.fills.push_back({row_version_column_, *details.default_row_commit_version, where_null});
        return amendments;
    }

    /// Beside its inputs, where a vacuum would know it for the table's own even if it were never committed.
    [[nodiscard]] std::string folder_for(const rewrite::Group& group) const {
        const WriteLayout layout(files_.root, protocol(), actions_.metadata->value);
        for (const rewrite::Input& input : group.inputs) {
            const std::string_view folder = parent_path(input.path);
            const auto is_searched = [&](std::string_view name) {
                return name.empty() || (name != change_data_folder && name != index_folder &&
                                        is_searched_folder("", name, actions_.metadata->value));
            };
            if (stays_inside(input.path) && input.path.find("://") == std::string::npos && layout.includes(folder) &&
                std::ranges::all_of(split(folder, '/'), is_searched)) {
                return std::string(folder);
            }
        }
        return "";
    }

    [[nodiscard]] JsonValue add_for(const rewrite::WrittenFile& file, const rewrite::Group& group,
                                    const std::string& sorted_with) const {
        const auto arrived = std::ranges::max_element(group.inputs, {}, &rewrite::Input::arrived)->arrived;
        JsonValue tags{
            {arrival_tag,
             std::to_string(std::clamp<std::int64_t>(arrived.time_since_epoch().count(), 0, INT64_MAX / 1000) * 1000)}};
        if (!file.kind.empty()) {
            tags[kind_tag] = file.kind;
        }
        if (!order_.name.empty()) {
            tags.update({{order_tag, order_.name}, {sorted_with_tag, sorted_with}});
        }
        return {{"path", logged_path(file.path)},
                {"partitionValues", JsonValue::parse(group.inputs.front().record).at("partitionValues")},
                {"size", file.bytes},
                {"modificationTime", 0},
                {"dataChange", false},
                {"stats", statistics_->json_of(file)},
                {"tags", std::move(tags)}};
    }

    CompactOptions options_;
    TableActions actions_;
    FileInterpreter interpreter_;
    Properties properties_;
    rewrite::TableFiles files_;
    std::vector<StoredPath> clustering_;
    bool stores_partition_ = false;
    std::string row_id_column_;
    std::string row_version_column_;
    rewrite::Order order_;
    std::optional<StatisticsWriter> statistics_;
};

}  // namespace dredge::delta::detail
