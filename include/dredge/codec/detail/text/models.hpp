#pragma once

#include <dredge/codec/detail/meaning/names.hpp>

#include <arrow/compute/api_scalar.h>

#include <algorithm>
#include <string>
#include <string_view>

// Finds the field of an earlier input that gives a column of text its type.
namespace dredge::detail {

/// A name without what a reader may overlook: case, spaces, punctuation, and how its accents are encoded.
inline std::string bare_name(const std::string& name) {
    std::string bare = folded_name(name);
    if (!is_ascii(bare)) {
        const arrow::compute::Utf8NormalizeOptions composed(arrow::compute::Utf8NormalizeOptions::NFKC);
        const arrow::compute::ReplaceSubstringOptions unseen(R"([\pZ\pC\pP])", "");
        bare = through_kernel("replace_substring_regex", through_kernel("utf8_normalize", bare, &composed), &unseen);
    }
    std::erase_if(bare, [](char letter) { return is_ascii({&letter, 1}) && !is_letter(letter) && !is_digit(letter); });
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
            if (std::ranges::count(matches, known) == 0 &&
                bare_name(like[known]->name()) == bare_name(given[i]->name())) {
                throw Error(ErrorKind::invalid_argument, file,
                            "the column " + in_quotes(given[i]->name()) + " is named " +
                                in_quotes(like[known]->name()) + " in an earlier input; spell it so");
            }
        }
    }
    return models;
}

/// A column that has only ever held nulls gives no type.
inline bool gives_type(const std::shared_ptr<arrow::Field>& model) {
    return model && model->type()->id() != arrow::Type::NA;
}

}  // namespace dredge::detail
