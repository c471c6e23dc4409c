#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/text/json_absences.hpp>
#include <dredge/codec/detail/text/json_survey.hpp>
#include <dredge/codec/row_options.hpp>

#include <arrow/json/parser.h>

#include <memory>
#include <optional>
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

/// The batches of a file whose fields are known.
class JsonBatches {
public:
    JsonBatches(const TextFile& file, JsonField row, bool marks_absences) : lines_(file), row_(std::move(row)) {
        arrow::FieldVector fields = row_.result()->type()->fields();
        if (marks_absences && !fields.empty()) {
            fields.push_back(absences_.emplace(fields).field());
        }
        schema_ = arrow::schema(fields);
    }

    [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

    Batch operator()() {
        return lines_.advance() ? lines_.parsed([&](std::string_view text) { return batch_of(text); }) : nullptr;
    }

private:
    arrow::Result<Batch> batch_of(std::string_view text) {
        ARROW_ASSIGN_OR_RAISE(const auto rows, parse_json(text, row_));
        arrow::ArrayDataVector columns = rows->data()->child_data;
        if (absences_) {
            ARROW_ASSIGN_OR_RAISE(const auto flags, absences_->of(text, rows->length()));
            columns.push_back(flags->data());
        }
        return arrow::RecordBatch::Make(schema_, rows->length(), std::move(columns));
    }

    JsonLines lines_;
    JsonField row_;
    std::optional<JsonAbsences> absences_;
    std::shared_ptr<arrow::Schema> schema_;
};

inline BatchStream read_json_file(TextFile file, const RowOptions& options) {
    const JsonField row(survey_json(file),
                        options.like ? arrow::field("", arrow::struct_(options.like->fields())) : nullptr, file.path());
    file.report_to(options.on_progress);
    const JsonBatches batches(file, row, options.marks_absences);
    return {file.path(), batches.schema(), batches};
}

}  // namespace dredge::detail
