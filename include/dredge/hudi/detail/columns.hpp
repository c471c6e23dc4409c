#pragma once

#include <dredge/codec/detail/parquet_reader.hpp>
#include <dredge/hudi/detail/history.hpp>
#include <dredge/hudi/detail/promotion.hpp>
#include <dredge/hudi/table_types.hpp>
#include <dredge/merge/detail/layout.hpp>

#include <arrow/array/array_nested.h>

#include <array>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

inline constexpr std::array<std::string_view, 5> meta_columns{
    "_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", "_hoodie_file_name"};
/// Flink writes it without putting it in the schema.
inline constexpr std::string_view operation_column = "_hoodie_operation";

/// The table's columns. Each is converted only when asked for, so that a projection can avoid one
/// that is not supported.
class TableSchema {
public:
    TableSchema(const AnyFs& fs, const Table& table)
        : path_(table.path), names_(meta_columns.begin(), meta_columns.end()) {
        const std::string_view created = table.config.property({"hoodie.table.create.schema"});
        const DataFile* newest = nullptr;
        for (const FileGroup& group : table.file_groups) {
            if (const auto& base = group.current.base; base && (newest == nullptr || base->instant > newest->instant)) {
                newest = &*base;
            }
        }
        if (!table.history->schema.empty() || (newest == nullptr && !created.empty())) {
            avro_.emplace(table.history->schema.empty() ? created : table.history->schema, path_);
            std::ranges::for_each(record().fields, [&](const avro::Field& field) { add_name(field.name); });
        } else if (newest != nullptr) {
            const auto file =
                std::make_shared<dredge::detail::ParquetFile>(fs, join_path(table.path, newest->path), newest->bytes);
            stored_ = dredge::detail::read_parquet_columns(file, nullptr, 1).schema();
            std::ranges::for_each(stored_->fields(), [&](const auto& field) { add_name(field->name()); });
        } else if (!table.file_groups.empty()) {
            throw Error(ErrorKind::corrupt, path_, "neither a commit nor hoodie.properties holds the table's schema");
        }
    }

    /// The meta columns come first.
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

    /// Null if there is no such column.
    [[nodiscard]] std::shared_ptr<arrow::Field> column(const std::string& name) {
        if (std::ranges::find(meta_columns, name) != meta_columns.end() || name == operation_column) {
            return arrow::field(name, arrow::utf8());
        }
        if (const avro::Field* field = avro_ ? record().field(name) : nullptr) {
            return types_.of(*field);
        }
        const auto field = stored_ ? stored_->GetFieldByName(name) : nullptr;
        // Another file may lack a field that this one requires.
        return field ? arrow::field(name, dredge::detail::columnar::loosened(dredge::detail::plain_type(field->type())))
                     : nullptr;
    }

private:
    [[nodiscard]] const avro::Type& record() const { return avro_->root().without_null(); }

    void add_name(const std::string& name) {
        if (std::ranges::find(names_, name) == names_.end()) {
            names_.push_back(name);
        }
    }

    std::string_view path_;
    std::vector<std::string> names_;
    std::optional<avro::Schema> avro_;
    std::shared_ptr<arrow::Schema> stored_;
    ArrowTypes types_{path_};
};

/// The columns that a read takes from each file: those to output, then those that only merging needs.
class Projection {
public:
    /// The key of a table without meta columns, spelt as Hudi spells it in delete blocks.
    static constexpr const char* derived_key = "_dredge_record_key";

    Projection(TableSchema& table, const std::vector<std::string>& wanted, std::string_view path) {
        for (const std::string& name : wanted.empty() ? table.names() : wanted) {
            if (std::ranges::find(table.names(), name) == table.names().end() || find(name)) {
                std::string known;
                std::ranges::for_each(table.names(),
                                      [&](const std::string& each) { known += (known.empty() ? "" : ", ") + each; });
                throw Error(ErrorKind::invalid_argument, path,
                            find(name) ? "the column " + dredge::detail::in_quotes(name) + " is asked for twice"
                                       : "there is no column " + dredge::detail::in_quotes(name) +
                                             "; the columns are " + known);
            }
            append(table.column(name));
        }
        output_ = schema_;
    }

    /// Keeps a field, which may be like "source.ts", as a column of that name. False if the table lacks it.
    bool keep(TableSchema& table, const std::string& name) {
        if (find(name)) {
            return true;
        }
        if (const auto column = table.column(name)) {
            append(column);
            return true;
        }
        const std::string parent = name.substr(0, name.find('.'));
        const auto inner = parent != name && keep(table, parent) ? dredge::detail::columnar::find_column(*schema_, name)
                                                                 : std::nullopt;
        if (inner) {
            nested_.push_back(name);
            append(arrow::field(name, type_of(*schema_, *inner)));
        }
        return inner.has_value();
    }

    /// `fields` must have been kept.
    void derive_key(std::vector<std::string> fields) {
        key_fields_ = std::move(fields);
        append(arrow::field(derived_key, arrow::utf8()));
    }

    [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
    [[nodiscard]] const std::shared_ptr<arrow::Schema>& output() const { return output_; }
    [[nodiscard]] std::shared_ptr<arrow::Field> find(const std::string& name) const {
        return schema_->GetFieldByName(name);
    }

    /// The columns that `batch` has, in the table's types, and those derived from them.
    [[nodiscard]] Batch conform(const arrow::RecordBatch& batch, Widening widening, std::string_view path) const {
        arrow::FieldVector fields;
        arrow::ArrayDataVector columns;
        for (const auto& field : schema_->fields()) {
            if (const int index = batch.schema()->GetFieldIndex(field->name()); index >= 0) {
                fields.push_back(field);
                columns.push_back(Promotion(widening, path, field->name())(batch.column_data(index), field->type()));
            }
        }
        Batch result = arrow::RecordBatch::Make(arrow::schema(fields), batch.num_rows(), std::move(columns));
        const auto add = [&](const std::string& name, const std::shared_ptr<arrow::Array>& column) {
            result = unwrap(result->AddColumn(result->num_columns(), find(name), column), path);
        };
        for (const std::string& name : nested_) {
            if (const auto inner = dredge::detail::columnar::find_column(*result->schema(), name)) {
                auto column = result->column(static_cast<int>(inner->column));
                for (const std::size_t child : inner->path) {
                    column = unwrap(
                        static_cast<const arrow::StructArray&>(*column).GetFlattenedField(static_cast<int>(child)),
                        path);
                }
                add(name, column);
            }
        }
        if (!key_fields_.empty()) {
            add(derived_key, spell_keys(*result, path));
        }
        return result;
    }

    /// The output columns of a conformed batch, with nulls for those that it lacks.
    [[nodiscard]] Batch to_output(const arrow::RecordBatch& batch) const {
        arrow::ArrayVector columns;
        for (const auto& field : output_->fields()) {
            const auto column = batch.GetColumnByName(field->name());
            columns.push_back(column ? column : unwrap(arrow::MakeArrayOfNull(field->type(), batch.num_rows()), ""));
        }
        return arrow::RecordBatch::Make(output_, batch.num_rows(), std::move(columns));
    }

private:
    void append(const std::shared_ptr<arrow::Field>& field) {
        schema_ = unwrap(schema_->AddField(schema_->num_fields(), field), "");
    }

    /// One field as text, or several as "a:1,b:2".
    [[nodiscard]] std::shared_ptr<arrow::Array> spell_keys(const arrow::RecordBatch& batch,
                                                           std::string_view path) const {
        std::vector<std::shared_ptr<arrow::StringArray>> parts;
        for (const std::string& name : key_fields_) {
            const auto column = batch.GetColumnByName(name);
            if (!column) {
                throw Error(ErrorKind::corrupt, path, "it lacks the key field " + dredge::detail::in_quotes(name));
            }
            parts.push_back(std::static_pointer_cast<arrow::StringArray>(
                unwrap(arrow::compute::Cast(*column, arrow::utf8()), path)));
        }
        if (parts.size() == 1) {
            return parts.front();
        }
        arrow::StringBuilder keys;
        for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
            std::string key;
            for (std::size_t i = 0; i < parts.size(); ++i) {
                const std::string_view part = parts[i]->IsNull(row) ? "__null__" : parts[i]->GetView(row);
                key += (i == 0 ? "" : ",") + key_fields_[i] + ":" + std::string(part.empty() ? "__empty__" : part);
            }
            check(keys.Append(key), path);
        }
        return unwrap(keys.Finish(), path);
    }

    std::shared_ptr<arrow::Schema> schema_ = arrow::schema({});
    std::shared_ptr<arrow::Schema> output_;
    std::vector<std::string> nested_;
    std::vector<std::string> key_fields_;
};

}  // namespace dredge::hudi::detail
