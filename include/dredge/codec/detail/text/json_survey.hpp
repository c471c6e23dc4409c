#pragma once

#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/text/json_blocks.hpp>
#include <dredge/codec/detail/text/json_types.hpp>

#include <arrow/json/options.h>
#include <arrow/json/reader.h>

#include <memory>
#include <string>

namespace dredge::detail {

/// `seen`, which is a struct, with all that the lines of `text` hold.
inline arrow::Result<std::shared_ptr<arrow::Field>> with_fields_of(std::string_view text, const arrow::Field& seen) {
    ARROW_ASSIGN_OR_RAISE(const Batch batch, arrow::json::ParseOne(arrow::json::ParseOptions::Defaults(),
                                                                   std::make_shared<arrow::Buffer>(text)));
    ARROW_ASSIGN_OR_RAISE(const auto rows, batch->ToStructArray());
    return seen.MergeWith(arrow::field("", seen_type(rows->data())), arrow::Field::MergeOptions::Permissive());
}

/// Spark and Dredge write three floats as strings, which Arrow takes for a clash with the numbers beside them.
inline std::string without_quoted_floats(std::string_view text) {
    std::string numbers(text);
    for (const std::string_view word : {R"("NaN")", R"("Infinity")", R"("-Infinity")"}) {
        numbers = replaced(numbers, word, "null");
    }
    return numbers;
}

/// Reads the file through, and gives all that its lines hold as one struct.
inline std::shared_ptr<arrow::Field> survey_json(const TextFile& file) {
    auto seen = arrow::field("", arrow::struct_(arrow::FieldVector()));
    for (JsonLines lines(file); lines.advance();) {
        seen = lines.parsed([&](std::string_view text) {
            const auto wider = with_fields_of(text, *seen);
            return wider.ok() ? wider : with_fields_of(without_quoted_floats(text), *seen);
        });
        if (seen->type()->num_fields() == 0) {
            throw Error(ErrorKind::invalid_argument, file.path(),
                        "line " + std::to_string(lines.first_line()) + ": the object has no fields");
        }
    }
    return seen;
}

}  // namespace dredge::detail
