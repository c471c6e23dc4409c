#pragma once

#include <dredge/codec/detail/meaning/names.hpp>
#include <dredge/codec/detail/meaning/type_notes.hpp>

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_base.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <arrow/util/base64.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Gives text the types of an earlier input.
namespace dredge::detail {

/// The letters and digits of a name.
inline std::string bare_name(const std::string& name) {
    std::string bare = folded_name(name);
    std::erase_if(bare, [](char letter) {
        return static_cast<unsigned char>(letter) < 128 && !is_letter(letter) && !is_digit(letter);
    });
    return bare;
}

/// For each of `given`, the field of `like` that types it, or null. A name that is one of theirs but
/// for spaces or punctuation is refused: it would add a column and null the one that was meant.
inline arrow::FieldVector models_for(const arrow::FieldVector& given, const arrow::FieldVector& like,
                                     std::string_view file) {
    const auto matches = match_names(like, given, file);
    arrow::FieldVector models;
    for (std::size_t i = 0; i < given.size(); ++i) {
        models.push_back(matches[i] ? like[*matches[i]] : nullptr);
        for (std::size_t known = 0; !matches[i] && known < like.size(); ++known) {
            if (bare_name(like[known]->name()) == bare_name(given[i]->name()) &&
                std::ranges::count(matches, known) == 0) {
                throw Error(ErrorKind::invalid_argument, file,
                            "the column " + in_quotes(given[i]->name()) + " is named " +
                                in_quotes(like[known]->name()) + " in an earlier input; spell it so");
            }
        }
    }
    return models;
}

/// The type in which text is read for `model`.
inline std::shared_ptr<arrow::DataType> text_type(const arrow::Field& model) {
    return plain_type(storage_type(model.type()));
}

inline bool is_bytes(const arrow::DataType& type) {
    return arrow::is_binary(type.id()) || type.id() == arrow::Type::FIXED_SIZE_BINARY;
}

/// Base64, as JSON Lines are written; or for a UUID, its usual form too.
inline arrow::Result<std::string> bytes_from(std::string_view text, bool is_uuid) {
    if (is_uuid && text.size() == 36) {
        std::string digits(text);
        std::erase(digits, '-');
        std::ranges::transform(digits, digits.begin(),
                               [](char digit) { return digit >= 'a' ? static_cast<char>(digit - 'a' + 'A') : digit; });
        std::string bytes(digits.size() / 2, '\0');
        ARROW_RETURN_NOT_OK(arrow::ParseHexValues(digits, reinterpret_cast<std::uint8_t*>(bytes.data())));
        return bytes;
    }
    auto bytes = arrow::Result<std::string>(arrow::util::base64_decode(text));
    if (!bytes.ok() || arrow::util::base64_encode(*bytes) != text) {
        return arrow::Status::Invalid(in_quotes(text), is_uuid ? " is not a UUID" : " is not Base64");
    }
    return bytes;
}

/// `texts`, which are strings, in the type of `model`.
inline arrow::Result<std::shared_ptr<arrow::Array>> from_text(const std::shared_ptr<arrow::Array>& texts,
                                                              const arrow::Field& model) {
    const auto type = text_type(model);
    if (texts->null_count() == texts->length()) {
        return arrow::MakeArrayOfNull(type, texts->length());
    }
    if (!is_bytes(*type) && !arrow::is_time(type->id()) && type->id() != arrow::Type::DURATION) {
        return arrow::compute::Cast(*texts, type);
    }
    const bool is_uuid = meaning_of(model) == "UUID";
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(type));
    for (const std::optional<std::string_view> text : static_cast<const arrow::StringArray&>(*texts)) {
        if (!text) {
            ARROW_RETURN_NOT_OK(builder->AppendNull());
            continue;
        }
        ARROW_ASSIGN_OR_RAISE(const std::string plain,
                              is_bytes(*type) ? bytes_from(*text, is_uuid) : std::string(*text));
        if (type->id() == arrow::Type::FIXED_SIZE_BINARY && std::cmp_not_equal(plain.size(), type->byte_width())) {
            return arrow::Status::Invalid(in_quotes(*text), " is not ", type->byte_width(), " bytes long");
        }
        ARROW_ASSIGN_OR_RAISE(const auto value, arrow::Scalar::Parse(type, plain));
        ARROW_RETURN_NOT_OK(builder->AppendScalar(*value));
    }
    return builder->Finish();
}

/// Finds the narrowest type that keeps all the text of a column, which comes a batch at a time.
class TypeGuess {
public:
    void see(const std::shared_ptr<arrow::Array>& texts) {
        has_value_ = has_value_ || texts->null_count() < texts->length();
        const auto& strings = static_cast<const arrow::StringArray&>(*texts);
        const auto fails = [&](const std::shared_ptr<arrow::DataType>& type) {
            const auto is_lost = [&](std::optional<std::string_view> text) {
                return text && !is_plainly(*type, *text);
            };
            return std::any_of(strings.begin(), strings.end(), is_lost) || !arrow::compute::Cast(*texts, type).ok();
        };
        std::erase_if(candidates_, fails);
    }

    [[nodiscard]] std::shared_ptr<arrow::DataType> type() const {
        if (!has_value_) {
            return arrow::null();
        }
        return candidates_.empty() ? arrow::utf8() : candidates_.front();
    }

private:
    /// A code such as "007" or "+44" is not a number, nor is an id with more digits than a double has.
    static bool is_plainly(const arrow::DataType& type, std::string_view text) {
        if (type.id() == arrow::Type::BOOL) {
            return text.size() > 1;
        }
        if (!arrow::is_numeric(type.id())) {
            return true;
        }
        take_prefix(text, "-");
        const std::string_view digits = take_while(text, is_digit);
        const bool is_code = digits.empty() || (digits.size() > 1 && digits.front() == '0') || text.starts_with('x') ||
                             text.starts_with('X');
        const bool is_long_id = type.id() == arrow::Type::DOUBLE && digits.size() > 15;
        return !is_code && !is_long_id && !text.starts_with('E');
    }

    std::vector<std::shared_ptr<arrow::DataType>> candidates_{arrow::int64(),
                                                              arrow::float64(),
                                                              arrow::boolean(),
                                                              arrow::date32(),
                                                              arrow::timestamp(arrow::TimeUnit::MICRO),
                                                              arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")};
    bool has_value_ = false;
};

}  // namespace dredge::detail
