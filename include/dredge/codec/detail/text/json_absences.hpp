#pragma once

#include <dredge/codec/detail/meaning/absences.hpp>
#include <dredge/codec/detail/text/from_text.hpp>
#include <dredge/codec/detail/text/json_members.hpp>

#include <arrow/array/array_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/json/from_string.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// Tells a field that a line lacks from one that it sets to null, which Arrow's parser cannot.
class JsonAbsences {
public:
    /// `columns` are all the fields of the file's lines.
    explicit JsonAbsences(const arrow::FieldVector& columns) : field_(absences_field(columns)) {}

    [[nodiscard]] const std::shared_ptr<arrow::Field>& field() const { return field_; }

    /// The column for `text`, in which Arrow has found so many `rows`.
    ArrayResult of(std::string_view text, std::int64_t rows) {
        std::vector<std::string_view> lines = split(text, '\n');
        std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
        if (std::ssize(lines) != rows) {
            return arrow::Status::Invalid("each line must hold one whole JSON object");
        }
        std::vector<std::vector<bool>> is_absent(field_->type()->fields().size(), std::vector(lines.size(), true));
        for (std::size_t row = 0; row < lines.size(); ++row) {
            const std::vector<std::string_view> keys_and_values = json_parts(lines[row]);
            for (std::size_t i = 0; i < keys_and_values.size(); i += 2) {
                ARROW_ASSIGN_OR_RAISE(const std::size_t column, column_of(keys_and_values[i]));
                is_absent[column][row] = false;
            }
        }
        arrow::ArrayVector flags;
        for (const std::vector<bool>& of_column : is_absent) {
            arrow::BooleanBuilder builder;
            ARROW_RETURN_NOT_OK(builder.AppendValues(of_column));
            ARROW_ASSIGN_OR_RAISE(flags.emplace_back(), builder.Finish());
        }
        return std::make_shared<arrow::StructArray>(field_->type(), rows, flags);
    }

private:
    /// `key` is as it was written, with its quotes and escapes.
    arrow::Result<std::size_t> column_of(std::string_view key) {
        if (const auto known = columns_.find(key); known != columns_.end()) {
            return known->second;
        }
        ARROW_ASSIGN_OR_RAISE(const auto name, arrow::json::ScalarFromJSONString(arrow::utf8(), key));
        const int column = static_cast<const arrow::StructType&>(*field_->type()).GetFieldIndex(name->ToString());
        if (column < 0) {
            return arrow::Status::Invalid("each line must hold one whole JSON object");
        }
        return columns_.emplace(key, column).first->second;
    }

    std::shared_ptr<arrow::Field> field_;
    std::map<std::string, std::size_t, std::less<>> columns_;
};

}  // namespace dredge::detail
