#pragma once

#include <dredge/codec/detail/meaning/common_fields.hpp>
#include <dredge/codec/detail/text/from_text.hpp>
#include <dredge/codec/detail/text/models.hpp>

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

// JSON has few types. These say in which of them a field is parsed, and how it then gets its own.
namespace dredge::detail {

/// What Arrow inferred for `column`, but with text left as text, and with long integers left exact.
inline std::shared_ptr<arrow::DataType> seen_type(const std::shared_ptr<arrow::ArrayData>& column) {
    if (column->type->id() == arrow::Type::DOUBLE) {
        const arrow::DoubleArray numbers(column);
        const auto is_whole = [](std::optional<double> number) {
            return !number || (*number == std::trunc(*number) && std::abs(*number) < 1e38);
        };
        const auto is_long = [](std::optional<double> number) { return number && std::abs(*number) >= 0x1p63; };
        const bool are_long_integers = std::any_of(numbers.begin(), numbers.end(), is_long) &&
                                       std::all_of(numbers.begin(), numbers.end(), is_whole);
        return are_long_integers ? arrow::decimal128(38, 0) : column->type;
    }
    arrow::FieldVector fields = column->type->fields();
    for (std::size_t i = 0; i < fields.size(); ++i) {
        fields[i] = fields[i]->WithType(seen_type(column->child_data[i]));
    }
    return column->type->id() == arrow::Type::TIMESTAMP ? arrow::utf8() : with_fields(column->type, fields);
}

/// The way from one JSON field to a column. Numbers and strings are kept as they were written, and then typed as any
/// text is.
class JsonField {
public:
    /// `seen` is what the file holds there. `model` is the earlier input's field, or null.
    JsonField(const std::shared_ptr<arrow::Field>& seen, const std::shared_ptr<arrow::Field>& model,
              std::string_view file)
        : parsed_(seen), model_(gives_type(model) ? model : seen), result_(field_like(*model_, seen->name())) {
        const auto& type = seen->type();
        const auto wanted = result_->type();
        if (type->id() == arrow::Type::STRUCT && wanted->id() == arrow::Type::STRUCT) {
            add_children(models_for(type->fields(), wanted->fields(), file), type, file);
        } else if (type->id() == arrow::Type::LIST && is_plain_list(*wanted)) {
            add_children(wanted->fields(), wanted, file);
        } else if (is_written_for(*type, *wanted)) {
            parsed_ =
                seen->WithType(arrow::decimal128(38, 0));  // For this alone, Arrow takes both numbers and strings.
        } else if (type->id() != arrow::Type::NA && !type->Equals(wanted)) {
            throw Error(ErrorKind::invalid_argument, file,
                        "the field " + in_quotes(seen->name()) + " holds " + kind_in_json(*type) +
                            ", which cannot be read as the " + wanted->ToString() + " of an earlier input");
        }
    }

    [[nodiscard]] const std::shared_ptr<arrow::Field>& parsed() const { return parsed_; }
    [[nodiscard]] const std::shared_ptr<arrow::Field>& result() const { return result_; }

    /// `values` are as Arrow's block parser leaves them, with each number or string in a dictionary of text.
    [[nodiscard]] ArrayResult convert(const std::shared_ptr<arrow::Array>& values) const {
        if (values->null_count() == values->length()) {
            return arrow::MakeArrayOfNull(result_->type(), values->length());
        }
        if (values->type_id() == arrow::Type::DICTIONARY) {
            ARROW_ASSIGN_OR_RAISE(const auto texts, arrow::compute::Cast(*values, arrow::utf8()));
            const auto converted = from_text(texts, *model_);
            return converted.ok() ? converted
                                  : converted.status().WithMessage("in the field ", in_quotes(result_->name()), ", ",
                                                                   converted.status().message());
        }
        auto data = values->data()->Copy();
        for (std::size_t i = 0; i < children_.size(); ++i) {
            ARROW_ASSIGN_OR_RAISE(const auto child, children_[i].convert(arrow::MakeArray(data->child_data[i])));
            data->child_data[i] = child->data();
        }
        data->type = with_fields(data->type, result_->type()->fields());
        return arrow::compute::Cast(*arrow::MakeArray(data), result_->type());
    }

private:
    static bool is_number(const arrow::DataType& type) {
        return arrow::is_numeric(type.id()) || arrow::is_decimal(type.id());
    }

    /// Whether what was `seen` is numbers or strings that can spell a `wanted`. NaN may have been seen as null.
    static bool is_written_for(const arrow::DataType& seen, const arrow::DataType& wanted) {
        if (seen.id() == arrow::Type::STRING) {
            return !arrow::is_nested(wanted.id());
        }
        return (is_number(seen) || seen.id() == arrow::Type::NA) &&
               (is_number(wanted) || wanted.id() == arrow::Type::DURATION);
    }

    static std::string kind_in_json(const arrow::DataType& type) {
        switch (type.id()) {
            case arrow::Type::STRUCT: return "objects";
            case arrow::Type::LIST: return "arrays";
            case arrow::Type::STRING: return "strings";
            case arrow::Type::BOOL: return "true or false";
            default: return "numbers";
        }
    }

    void add_children(const arrow::FieldVector& models, const std::shared_ptr<arrow::DataType>& shape,
                      std::string_view file) {
        arrow::FieldVector parsed;
        arrow::FieldVector results;
        for (const auto& seen : parsed_->type()->fields()) {
            const JsonField& child = children_.emplace_back(seen, models[parsed.size()], file);
            parsed.push_back(child.parsed_);
            results.push_back(child.result_);
        }
        parsed_ = parsed_->WithType(with_fields(parsed_->type(), parsed));
        result_ = result_->WithType(with_fields(shape, results));
    }

    std::shared_ptr<arrow::Field> parsed_;
    std::shared_ptr<arrow::Field> model_;
    std::shared_ptr<arrow::Field> result_;
    std::vector<JsonField> children_;
};

}  // namespace dredge::detail
