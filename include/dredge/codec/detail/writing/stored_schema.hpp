#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/column_view.hpp>
#include <dredge/codec/detail/meaning/footer.hpp>

#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>

#include <algorithm>
#include <memory>
#include <string>

namespace dredge::detail {

/// `type`, changed where Arrow would write `data` and then fail to read it. It cannot read a fixed-size
/// list that is null or lies in a null struct, and a row group's dictionary can outgrow a narrow index.
inline std::shared_ptr<arrow::DataType> readable_type(const std::shared_ptr<arrow::DataType>& type,
                                                      const arrow::ArrayData& data, bool is_under_null = false) {
    if (type->id() == arrow::Type::DICTIONARY) {
        const auto& coded = static_cast<const arrow::DictionaryType&>(*type);
        return coded.bit_width() < 32 ? arrow::dictionary(arrow::int32(), coded.value_type(), coded.ordered()) : type;
    }
    const auto storage = storage_type(type);
    arrow::FieldVector fields = storage->fields();
    if (fields.empty()) {
        return type;
    }
    const bool has_nulls = is_under_null || data.GetNullCount() > 0;
    const bool hides_fields = has_nulls && storage->id() == arrow::Type::STRUCT;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        fields[i] = fields[i]->WithType(readable_type(fields[i]->type(), *data.child_data[i], hides_fields));
    }
    const bool loses_size = has_nulls && storage->id() == arrow::Type::FIXED_SIZE_LIST;
    const auto readable = loses_size ? arrow::list(fields[0]) : with_fields(storage, fields);
    return readable->Equals(storage) ? type : readable;
}

/// The Arrow schema that a Parquet file's footer is to hold. It is known only after the last batch.
class StoredSchema {
public:
    explicit StoredSchema(const BatchStream& batches)
        : name_(batches.name()), declared_(batches.schema()), fields_(declared_->fields()) {}

    /// Throws if `batch` has other columns than its stream, which Arrow's writer does not check.
    void admit(const arrow::RecordBatch& batch) {
        const auto is_alike = [](const auto& left, const auto& right) {
            return left->name() == right->name() && left->type()->Equals(right->type());
        };
        if (!std::ranges::equal(batch.schema()->fields(), declared_->fields(), is_alike)) {
            throw Error(ErrorKind::invalid_argument, name_, "a batch does not have the columns of its stream");
        }
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            fields_[i] = fields_[i]->WithType(readable_type(fields_[i]->type(), *batch.column_data()[i]));
        }
    }

    /// The entries of the footer: those of the stream that are still true, and the Arrow schema.
    [[nodiscard]] std::shared_ptr<arrow::KeyValueMetadata> footer() const {
        Footer entries = lasting_footer(*declared_, name_).entries();
        arrow::FieldVector fields = fields_;
        std::ranges::transform(fields, fields.begin(), without_own_notes);
        const arrow::Schema schema(fields, entries.empty() ? nullptr : metadata_of(entries));
        const auto bytes = unwrap(arrow::ipc::SerializeSchema(schema), name_, ErrorKind::unsupported);
        entries["ARROW:schema"] = arrow::util::base64_encode(bytes->ToString());
        return metadata_of(entries);
    }

private:
    std::string name_;
    std::shared_ptr<arrow::Schema> declared_;
    arrow::FieldVector fields_;
};

}  // namespace dredge::detail
