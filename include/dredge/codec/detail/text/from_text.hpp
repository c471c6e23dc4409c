#pragma once

#include <dredge/codec/detail/meaning/type_notes.hpp>
#include <dredge/codec/detail/text/spellings.hpp>

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Gives text a type. CSV, JSON and partition folders all come this way.
namespace dredge::detail {

using ArrayResult = arrow::Result<std::shared_ptr<arrow::Array>>;

inline bool is_guessed(const arrow::Field& field) { return !note_of(field, guessed_note).empty(); }

/// Each value as Arrow is to take it for `model`: its bytes, or its text in a spelling that Arrow reads truly.
inline ArrayResult spelt_for(const arrow::StringArray& texts, const arrow::Field& model) {
    const auto type = bare_type(model.type());
    const bool is_uuid = meaning_of(model) == "UUID";
    const bool must_be_plain = is_guessed(model);
    arrow::BinaryBuilder spelt;
    for (const std::optional<std::string_view> text : texts) {
        if (!text) {
            ARROW_RETURN_NOT_OK(spelt.AppendNull());
            continue;
        }
        if (must_be_plain && !is_plainly(*type, *text)) {
            return arrow::Status::Invalid(in_quotes(*text), " would not stay itself as ", type->ToString(),
                                          ", which all of an earlier input's text looked like");
        }
        ARROW_ASSIGN_OR_RAISE(const std::string value,
                              is_bytes(*type) ? bytes_from(*text, is_uuid) : spelling_for(*type, *text));
        if (type->id() == arrow::Type::FIXED_SIZE_BINARY && std::cmp_not_equal(value.size(), type->byte_width())) {
            return arrow::Status::Invalid(in_quotes(*text), " is not ", type->byte_width(), " bytes long");
        }
        ARROW_RETURN_NOT_OK(spelt.Append(value));
    }
    return spelt.Finish();
}

/// For the types that Arrow cannot cast text to.
inline ArrayResult parsed_one_by_one(const arrow::BinaryArray& texts, const std::shared_ptr<arrow::DataType>& type) {
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(type));
    for (const std::optional<std::string_view> text : texts) {
        ARROW_ASSIGN_OR_RAISE(const auto value, text ? arrow::Scalar::Parse(type, *text) : arrow::MakeNullScalar(type));
        ARROW_RETURN_NOT_OK(builder->AppendScalar(*value));
    }
    return builder->Finish();
}

/// Arrow makes an infinity of a number that is too large.
inline arrow::Status require_no_overflow(const arrow::StringArray& texts, const arrow::Array& numbers) {
    const ColumnView column(numbers.data());
    for (std::int64_t row = 0; row < texts.length(); ++row) {
        if (texts.IsValid(row) && std::isinf(column.floating(row)) && std::ranges::any_of(texts.Value(row), is_digit)) {
            return arrow::Status::Invalid(in_quotes(texts.Value(row)), " is too large for ",
                                          numbers.type()->ToString());
        }
    }
    return arrow::Status::OK();
}

/// `texts`, which are strings, in the bare type of `model`. Only a floating-point number may round.
inline ArrayResult from_text(const std::shared_ptr<arrow::Array>& texts, const arrow::Field& model) {
    const auto type = bare_type(model.type());
    if (texts->null_count() == texts->length()) {
        return arrow::MakeArrayOfNull(type, texts->length());
    }
    if (arrow::is_string(type->id())) {
        return arrow::compute::Cast(*texts, type);
    }
    const auto& strings = static_cast<const arrow::StringArray&>(*texts);
    ARROW_ASSIGN_OR_RAISE(const auto spelt, spelt_for(strings, model));
    if (arrow::is_time(type->id()) || type->id() == arrow::Type::DURATION) {
        return parsed_one_by_one(static_cast<const arrow::BinaryArray&>(*spelt), type);
    }
    ARROW_ASSIGN_OR_RAISE(const auto source, spelt->View(is_bytes(*type) ? arrow::binary() : arrow::utf8()));
    ARROW_ASSIGN_OR_RAISE(auto values, arrow::compute::Cast(*source, type));
    if (arrow::is_floating(type->id())) {
        ARROW_RETURN_NOT_OK(require_no_overflow(strings, *values));
    }
    return values;
}

/// Finds the narrowest type that keeps all the text of a column, which comes a batch at a time.
class TypeGuess {
public:
    /// A column that `identifies` rows is never a double, as which "1.1" and "1.10" would be one.
    explicit TypeGuess(bool identifies) {
        std::erase_if(candidates_, [&](const auto& type) { return identifies && type->id() == arrow::Type::DOUBLE; });
    }

    void see(const std::shared_ptr<arrow::Array>& texts) {
        has_value_ = has_value_ || texts->null_count() < texts->length();
        // A cast that fails does so slowly, and most fail on the first values.
        for (const auto& tried : {texts->Slice(0, 16), texts}) {
            std::erase_if(candidates_, [&](const auto& type) { return !from_text(tried, *guessed("", type)).ok(); });
        }
    }

    [[nodiscard]] std::shared_ptr<arrow::Field> field(const std::string& name) const {
        if (!has_value_ || candidates_.empty()) {
            return arrow::field(name, has_value_ ? arrow::utf8() : arrow::null());
        }
        return guessed(name, candidates_.front());
    }

private:
    static std::shared_ptr<arrow::Field> guessed(const std::string& name,
                                                 const std::shared_ptr<arrow::DataType>& type) {
        return with_note(arrow::field(name, type), guessed_note, "true");
    }

    std::vector<std::shared_ptr<arrow::DataType>> candidates_{arrow::int64(),
                                                              arrow::float64(),
                                                              arrow::boolean(),
                                                              arrow::date32(),
                                                              arrow::timestamp(arrow::TimeUnit::MICRO),
                                                              arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")};
    bool has_value_ = false;
};

/// The field, named `name`, of what `from_text` gives for `model`.
inline std::shared_ptr<arrow::Field> field_like(const arrow::Field& model, const std::string& name) {
    return with_note(arrow::field(name, bare_type(model.type())), guessed_note, note_of(model, guessed_note));
}

}  // namespace dredge::detail
