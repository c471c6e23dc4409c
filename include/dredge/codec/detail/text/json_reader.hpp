#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/text/json_survey.hpp>
#include <dredge/codec/row_options.hpp>

#include <arrow/json/parser.h>

#include <memory>
#include <string_view>

namespace dredge::detail {

/// The lines of `text` as `row` has them.
inline ArrayResult parse_json(std::string_view text, const JsonField& row) {
    auto options = arrow::json::ParseOptions::Defaults();
    options.explicit_schema = arrow::schema(row.parsed()->type()->fields());
    options.unexpected_field_behavior = arrow::json::UnexpectedFieldBehavior::Error;
    std::unique_ptr<arrow::json::BlockParser> parser;
    ARROW_RETURN_NOT_OK(arrow::json::BlockParser::Make(options, &parser));
    ARROW_RETURN_NOT_OK(parser->Parse(std::make_shared<arrow::Buffer>(text)));
    std::shared_ptr<arrow::Array> unconverted;
    ARROW_RETURN_NOT_OK(parser->Finish(&unconverted));
    return row.convert(unconverted);
}

inline BatchStream read_json_file(TextFile file, const RowOptions& options) {
    const JsonSurvey survey(file, options.needs_same_fields);
    if (survey.has_lines() && survey.seen()->type()->num_fields() == 0) {
        throw Error(ErrorKind::invalid_argument, file.path(), "no line has a field");
    }
    const JsonField row(survey.seen(),
                        options.like ? arrow::field("", arrow::struct_(options.like->fields())) : nullptr, file.path());
    const auto schema = arrow::schema(row.result()->type()->fields());
    const auto convert = [row, schema](std::string_view text) -> arrow::Result<Batch> {
        ARROW_ASSIGN_OR_RAISE(const auto rows, parse_json(text, row));
        return arrow::RecordBatch::Make(schema, rows->length(), rows->data()->child_data);
    };
    file.report_to(options.on_progress);
    return {file.path(), schema,
            [lines = JsonLines(file), convert]() mutable { return lines.advance() ? lines.parsed(convert) : nullptr; }};
}

}  // namespace dredge::detail
