#pragma once

#include <dredge/iceberg/compact/plan.hpp>
#include <dredge/iceberg/detail/data/delete_resolver.hpp>
#include <dredge/iceberg/detail/data/file_names.hpp>
#include <dredge/iceberg/detail/data/metrics.hpp>
#include <dredge/iceberg/detail/data/records.hpp>
#include <dredge/iceberg/detail/data/tuning.hpp>
#include <dredge/rewrite/write.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// What a table asks of its new files. Making one throws if Dredge cannot write them.
class FileRules {
public:
    /// `plan` must outlive it.
    FileRules(const AnyFs& fs, const CompactionPlan& plan)
        : plan_(&plan),
          table_(iceberg::parse_metadata(plan.definition, plan.table), plan.table, plan.table),
          files_(files_with(fs, table_, fields_of(table_, metadata().current_schema_id))),
          metrics_(table_, files_.fields),
          places_(table_, {plan.data_folder, plan.recorded_data_folder}),
          tuning_(tuning_of(table_)) {
        choose_order();
        rewrite::drop_unstorable(files_.fields, plan.table);
        require_known_types(files_.fields);
        if (metadata().format_version >= 3) {
            std::ranges::move(lineage_fields(), std::back_inserter(files_.fields));
        }
        files_.stores_strictly = true;
    }

    FileRules(const FileRules&) = delete;
    FileRules& operator=(const FileRules&) = delete;
    ~FileRules() = default;

    /// As it was defined when the plan was made. It has no snapshots.
    [[nodiscard]] const Table& table() const { return table_; }
    [[nodiscard]] const Metadata& metadata() const { return table_.metadata(); }
    [[nodiscard]] const rewrite::TableFiles& files() const { return files_; }
    [[nodiscard]] const DataPlaces& places() const { return places_; }
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

    /// It has a name only if the options asked for it, and then whole partitions are to be in it.
    [[nodiscard]] const rewrite::Order& order() const { return order_; }

    [[nodiscard]] rewrite::GroupResult write_group(std::size_t index, const rewrite::WriteOptions& options) const {
        const StopScope heeding(options.stop);
        rewrite::Group group = plan_->packing.group(index, plan_->table);
        const std::string fingerprint = rewrite::fingerprint_of(group);
        std::vector<ListedFile> inputs;
        for (const rewrite::Input& input : group.inputs) {
            inputs.push_back(input_in(input, metadata(), plan_->deletes.size()));
        }
        const std::uint64_t key_bytes = options.memory_bytes / 4 / std::max<std::size_t>(options.side_by_side, 1);
        const std::vector<RowSet> deleted =
            DeleteResolver(files_.fs, table_, plan_->deletes, inputs, key_bytes, options.threads).run();
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            group.inputs[i].deleted_rows = deleted[i].size();
            group.inputs[i].record = std::to_string(i);
        }
        rewrite::TableFiles files = files_;
        files.amend = [&](const rewrite::Input& input) {
            const std::size_t i = parse_integer<std::size_t>(input.record).value();
            return rewrite::Amendments{deleted[i], fills_of(inputs[i].file, metadata(), files_.fields)};
        };
        rewrite::GroupResult result = rewrite::write_group(files, group, recipe_beside(inputs.front().file), options);
        result.group = index;
        result.inputs = fingerprint;
        return result;
    }

private:
    void require_known_types(std::span<const Field> fields) const {
        for (const Field& field : fields) {
            const bool lacks_size =
                (field.type.kind == TypeKind::decimal || field.type.kind == TypeKind::fixed) && field.precision <= 0;
            if (field.shape == Shape::primitive && (field.type.kind == TypeKind::other || lacks_size)) {
                throw Error(ErrorKind::unsupported, plan_->table,
                            "Dredge cannot write the column " + in_quotes(field.name) + ", which is " +
                                in_quotes(field.type.name));
            }
            require_known_types(field.children);
        }
    }

    /// Both list every field, each before those that it contains.
    [[nodiscard]] std::int32_t id_at(const sql::FieldIndex& index, const std::vector<std::string>& stored_path) const {
        const auto position = std::ranges::find(index.stored_paths, stored_path) - index.stored_paths.begin();
        return metadata().schema(metadata().current_schema_id)->columns.at(static_cast<std::size_t>(position)).id;
    }

    void choose_order() {
        const sql::FieldIndex index(files_.fields);
        const CompactOptions& options = plan_->options;
        order_ = rewrite::order_of(index, options.sort_by, options.zorder_by);
        for (std::size_t i = 0; i < options.zorder_by.size(); ++i) {
            if (!metrics_.has_bounds(id_at(index, order_.keys[i].stored_path))) {
                throw Error(ErrorKind::refused, plan_->table,
                            "the table keeps no bounds for " + in_quotes(options.zorder_by[i]) +
                                ", so no reader would skip by it; see write.metadata.metrics.column");
            }
        }
        const std::vector<rewrite::SortKey> own = keys_of_table(index);
        const auto is_same = [](const rewrite::SortKey& asked, const rewrite::SortKey& key) {
            return asked.stored_path == key.stored_path && !key.is_descending && !key.has_nulls_last && !key.transform;
        };
        if (!own.empty() &&
            (order_.keys.empty() || (!order_.interleaves && std::ranges::equal(order_.keys, own, is_same)))) {
            order_.keys = own;
            sort_order_id_ = metadata().default_sort_order_id;
        }
    }

    std::vector<rewrite::SortKey> keys_of_table(const sql::FieldIndex& index) {
        const SortOrder* order = metadata().sort_order(metadata().default_sort_order_id);
        const std::vector<Column>& columns = metadata().schema(metadata().current_schema_id)->columns;
        std::vector<rewrite::SortKey> keys;
        for (const SortField& field : order != nullptr ? std::span(order->fields) : std::span<const SortField>()) {
            const auto column = std::ranges::find(columns, field.source_id, &Column::id);
            if (column == columns.end() || column->repeated || column->type.kind == TypeKind::other ||
                field.transform.kind == Transform::Kind::unknown) {
                notices_.emplace_back("Dredge cannot follow the table's sort order, so new files do not claim it.");
                return {};
            }
            if (field.transform.kind != Transform::Kind::none) {
                keys.push_back({index.stored_paths[static_cast<std::size_t>(column - columns.begin())],
                                field.is_descending, field.has_nulls_last, ranking_by(field.transform, *column)});
            }
        }
        return keys;
    }

    static std::function<Value(const Value&)> ranking_by(const Transform& transform, const Column& column) {
        if (transform.kind == Transform::Kind::identity) {
            return {};
        }
        return [transform, column](const Value& value) {
            const std::optional<Value> result = apply_transform(transform, column.type, value);
            if (!result || is_null(*result)) {
                throw Error(
                    ErrorKind::unsupported, "",
                    "the sort order's " + in_quotes(transform.name) + " does not apply to " + described(column));
            }
            return *result;
        };
    }

    /// It refers to this and to `input`.
    [[nodiscard]] rewrite::Recipe recipe_beside(const ContentFile& input) const {
        const bool is_tagged = !order_.name.empty();
        const NameTags tags{.order = is_tagged ? NameTags::short_name(order_.name) : "",
                            .sorted_with = is_tagged ? random_hex(8) : ""};
        return {.target_bytes = plan_->options.target_size.value_or(0),
                .codec = codec_of(table_),
                .order = order_,
                .tuning = tuning_,
                .allows_shredded_variants = true,
                .new_path =
                    [this, &input, tags](std::string_view /*codec*/, std::string_view kind) {
                        // An input's kind starts with its partition, which a manifest tells anyway.
                        const NameTags own{std::string(kind.substr(kind.find(' ') + 1)), tags.order, tags.sorted_with};
                        return shown_path(table_, places_.beside(input, own.new_name()).path);
                    },
                .record_of =
                    [this, &input](const rewrite::WrittenFile& file) {
                        return record_of(entry_for(file, input), metadata()).dump();
                    }};
    }

    /// It has the number of the snapshot that was read, so that later equality deletes still apply.
    [[nodiscard]] ContentFile entry_for(const rewrite::WrittenFile& file, const ContentFile& input) const {
        const std::string path = files_.whole_path(file.path);
        return {.path = path,
                .recorded_path = places_.recorded(path),
                .spec_id = input.spec_id,
                .partition = input.partition,
                .records = static_cast<std::int64_t>(file.rows),
                .bytes = static_cast<std::int64_t>(file.bytes),
                .sequence_number = plan_->sequence_number,
                .split_offsets = {file.row_group_offsets.begin(), file.row_group_offsets.end()},
                .columns = metrics_.of(file),
                .sort_order_id = sort_order_id_};
    }

    const CompactionPlan* plan_;
    Table table_;
    rewrite::TableFiles files_;
    Metrics metrics_;
    DataPlaces places_;
    rewrite::Tuning tuning_;
    rewrite::Order order_;
    std::int32_t sort_order_id_ = 0;
    std::vector<std::string> notices_;
};

}  // namespace dredge::iceberg::detail
