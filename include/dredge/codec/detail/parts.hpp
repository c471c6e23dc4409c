#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/text/from_text.hpp>
#include <dredge/core/roots.hpp>

#include <arrow/array/builder_binary.h>

#include <optional>
#include <string>
#include <vector>

// The files of a folder of parts, and the columns that their Hive partition folders stand for.
namespace dredge::detail {

struct PartFile {
    std::string path;
    std::uint64_t bytes = 0;
    std::vector<std::string> partition_names{};
    std::vector<std::optional<std::string>> partition_values{};

    /// This path's child, with one more partition if its name is like "day=2026-01-01".
    [[nodiscard]] PartFile child(const FileInfo& entry) const {
        PartFile next{join_path(path, entry.name), entry.bytes, partition_names, partition_values};
        if (const std::size_t sign = entry.name.find('=');
            entry.kind == FileKind::folder && sign != std::string::npos && sign > 0) {
            const std::string value = entry.name.substr(sign + 1);
            next.partition_names.push_back(percent_decode(entry.name.substr(0, sign)));
            next.partition_values.push_back(
                value == "__HIVE_DEFAULT_PARTITION__" ? std::nullopt : std::optional(percent_decode(value)));
        }
        return next;
    }
};

/// Such as "_SUCCESS", "_temporary" and ".part-0.crc".
inline bool is_beside_the_parts(const FileInfo& entry) {
    const bool is_partition = entry.kind != FileKind::file && entry.name.find('=') != std::string::npos;
    return entry.name.starts_with('.') || (entry.name.starts_with('_') && !is_partition) ||
           entry.name.ends_with("_$folder$");
}

/// A table's folder also holds files that its log has replaced, whose rows would come back.
[[noreturn]] inline void refuse_table_as_parts(std::string_view folder, std::string_view kind) {
    throw Error(ErrorKind::refused, folder,
                "this is a " + std::string(kind) +
                    " table, whose files are not all part of it; export its rows, and merge those");
}

template <FileSystem Fs>
void add_parts(const Fs& fs, const PartFile& folder, std::vector<PartFile>& parts) {
    std::vector<FileInfo> entries = list_folder(fs, folder.path);
    if (const auto kinds = root_kinds(fs, folder.path, entries); !kinds.empty()) {
        refuse_table_as_parts(folder.path, to_string(kinds.front()));
    }
    for (FileInfo& entry : entries) {
        if (entry.name == "_spark_metadata") {
            refuse_table_as_parts(folder.path, "Spark streaming");
        }
        if (is_beside_the_parts(entry)) {
            continue;
        }
        if (entry.kind == FileKind::folder) {
            add_parts(fs, folder.child(entry), parts);
            continue;
        }
        const auto target = entry.kind == FileKind::link ? fs.stat(join_path(folder.path, entry.name)) : entry;
        if (!target) {
            throw Error(ErrorKind::invalid_argument, join_path(folder.path, entry.name),
                        "this is a link, and not to a file; name what it stands for");
        }
        entry.bytes = target->bytes;
        parts.push_back(folder.child(entry));
    }
}

/// The file at `path`, or the files below it in order of their paths.
template <FileSystem Fs>
std::vector<PartFile> find_parts(const Fs& fs, std::string_view path) {
    if (const auto file = path.ends_with('/') ? std::nullopt : fs.stat(path)) {
        return {{std::string(path), file->bytes}};
    }
    std::vector<PartFile> parts;
    add_parts(fs, {std::string(without_final_slashes(path))}, parts);
    if (parts.empty()) {
        throw Error(ErrorKind::not_found, path, "there is no such file, and no folder with parts");
    }
    if (const auto root = root_above(fs, path)) {
        refuse_table_as_parts(root->first, to_string(root->second));
    }
    for (const PartFile& part : parts) {
        if (part.partition_names != parts.front().partition_names) {
            throw Error(ErrorKind::invalid_argument, part.path,
                        "its partition folders are not those of " + parts.front().path);
        }
    }
    return parts;
}

/// One row for each of `parts`, with its partition values.
inline std::shared_ptr<arrow::RecordBatch> partition_rows(const std::vector<PartFile>& parts,
                                                          const arrow::FieldVector& like, std::string_view folder) {
    arrow::FieldVector fields;
    for (const std::string& name : parts.front().partition_names) {
        fields.push_back(arrow::field(name, arrow::utf8()));
    }
    const arrow::FieldVector models = models_for(fields, like, folder);
    arrow::ArrayVector columns;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        arrow::StringBuilder builder;
        for (const PartFile& part : parts) {
            check(part.partition_values[i] ? builder.Append(*part.partition_values[i]) : builder.AppendNull(), folder);
        }
        const auto texts = unwrap(builder.Finish(), folder);
        TypeGuess guess;
        guess.see(texts);
        const bool is_typed = models[i] && models[i]->type()->id() != arrow::Type::NA;
        // As a double, the folders "1.1" and "1.10" would be one.
        const auto guessed =
            fields[i]->WithType(guess.type()->id() == arrow::Type::DOUBLE ? arrow::utf8() : guess.type());
        const auto values = from_text(texts, is_typed ? *models[i] : *guessed);
        if (!values.ok()) {
            throw Error(
                ErrorKind::invalid_argument, folder,
                "in the partition folders of " + in_quotes(fields[i]->name()) + ": " + values.status().message());
        }
        columns.push_back(*values);
        fields[i] = fields[i]->WithType(columns.back()->type());
    }
    return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(parts), columns);
}

/// `rows` with the columns of the one row `partition`, except those that it has itself.
inline BatchStream with_partition(const BatchStream& rows, const arrow::RecordBatch& partition) {
    arrow::FieldVector fields = rows.schema()->fields();
    const auto matches = match_names(fields, partition.schema()->fields(), rows.name());
    arrow::ScalarVector values;
    for (std::size_t i = 0; i < matches.size(); ++i) {
        if (!matches[i]) {
            fields.push_back(partition.schema()->fields()[i]);
            values.push_back(unwrap(partition.columns()[i]->GetScalar(0), rows.name()));
        }
    }
    const auto schema = arrow::schema(fields, rows.schema()->metadata());
    return {rows.name(), schema, [rows, schema, values]() -> std::shared_ptr<arrow::RecordBatch> {
                const auto batch = rows.next();
                if (!batch) {
                    return nullptr;
                }
                arrow::ArrayVector columns = batch->columns();
                for (const auto& value : values) {
                    columns.push_back(unwrap(arrow::MakeArrayFromScalar(*value, batch->num_rows()), rows.name()));
                }
                return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
            }};
}

}  // namespace dredge::detail
