#pragma once

#include <dredge/codec/detail/column_view.hpp>
#include <dredge/core/detail/text.hpp>

#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <memory>
#include <string>
#include <string_view>

// What Parquet says of a column and an Arrow type cannot. It travels in the field's metadata, from
// the reader to the writer, and is never stored.
namespace dredge::detail {

/// What the values mean, such as "UUID" or "GEOGRAPHY:<edges>:<crs>". Two that differ do not merge.
inline constexpr std::string_view logical_type_note = "dredge:logical_type";
/// One of several ways to store one meaning, such as "INT96".
inline constexpr std::string_view stored_as_note = "dredge:stored_as";
/// Set where no file declared the type, and Dredge took it from the look of some text.
inline constexpr std::string_view guessed_note = "dredge:guessed";
inline constexpr std::string_view field_id_note = "PARQUET:field_id";

/// Empty if it is not there.
inline std::string value_in(const std::shared_ptr<const arrow::KeyValueMetadata>& metadata, std::string_view key) {
    const int index = metadata ? metadata->FindKey(std::string(key)) : -1;
    return index < 0 ? "" : metadata->value(index);
}

inline std::string note_of(const arrow::Field& field, std::string_view key) { return value_in(field.metadata(), key); }

/// An empty `value` takes the note away.
inline std::shared_ptr<arrow::Field> with_note(const std::shared_ptr<arrow::Field>& field, std::string_view key,
                                               const std::string& value) {
    if (note_of(*field, key) == value) {
        return field;
    }
    const auto notes = field->metadata() ? field->metadata()->Copy() : std::make_shared<arrow::KeyValueMetadata>();
    (void)(value.empty() ? notes->Delete(std::string(key)) : notes->Set(std::string(key), value));
    return notes->size() == 0 ? field->RemoveMetadata() : field->WithMetadata(notes);
}

/// `field` with `change` applied to it and to every field inside it.
template <class Change>
std::shared_ptr<arrow::Field> changed_throughout(const std::shared_ptr<arrow::Field>& field, const Change& change) {
    arrow::FieldVector children = field->type()->fields();
    for (auto& child : children) {
        child = changed_throughout(child, change);
    }
    return change(field->WithType(with_fields(field->type(), children)));
}

inline std::shared_ptr<arrow::Field> without_own_notes(const std::shared_ptr<arrow::Field>& field) {
    return changed_throughout(field, [](std::shared_ptr<arrow::Field> each) {
        for (const std::string_view note : {logical_type_note, stored_as_note, guessed_note}) {
            each = with_note(each, note, "");
        }
        return each;
    });
}

/// What the field means beyond its storage, whether a note or an extension type says so; or empty.
inline std::string meaning_of(const arrow::Field& field) {
    if (std::string noted = note_of(field, logical_type_note); !noted.empty()) {
        return noted;
    }
    const bool is_registered = field.type()->id() == arrow::Type::EXTENSION;
    const auto* extension = is_registered ? static_cast<const arrow::ExtensionType*>(field.type().get()) : nullptr;
    const std::string name = is_registered ? extension->extension_name() : note_of(field, "ARROW:extension:name");
    if (name == "arrow.uuid" || name == "arrow.json") {
        return name == "arrow.uuid" ? "UUID" : "JSON";
    }
    // Writers spell a coordinate system in many ways, so the "geo" entry of the footer is compared instead.
    if (name.empty() || name == "geoarrow.wkb") {
        return "";
    }
    return name + (is_registered ? extension->Serialize() : note_of(field, "ARROW:extension:metadata"));
}

/// `data` under a type of the same layout, without copying a value.
inline std::shared_ptr<arrow::ArrayData> relabelled(const std::shared_ptr<arrow::ArrayData>& data,
                                                    const std::shared_ptr<arrow::DataType>& type) {
    auto result = data->Copy();
    result->type = type;
    const auto storage = storage_type(type);
    for (std::size_t i = 0; i < result->child_data.size(); ++i) {
        result->child_data[i] = relabelled(result->child_data[i], storage->fields()[i]->type());
    }
    return result;
}

inline std::shared_ptr<arrow::RecordBatch> relabelled(const arrow::RecordBatch& batch,
                                                      const std::shared_ptr<arrow::Schema>& schema) {
    arrow::ArrayDataVector columns = batch.column_data();
    for (std::size_t i = 0; i < columns.size(); ++i) {
        columns[i] = relabelled(columns[i], schema->fields()[i]->type());
    }
    return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

}  // namespace dredge::detail
