#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/text/from_text.hpp>
#include <dredge/codec/detail/text/text_file.hpp>
#include <dredge/codec/row_options.hpp>

#include <arrow/csv/converter.h>
#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

// Arrow's parser and converters are driven directly, since its readers work on threads of their own.
namespace dredge::detail {

/// The rows of a CSV file after its header, cut into fields. A copy reads on by itself.
class CsvRows {
public:
    using Block = std::unique_ptr<arrow::csv::BlockParser>;

    CsvRows(TextFile file, char delimiter) : file_(std::move(file)) {
        options_.delimiter = delimiter;
        file_.read_more();
        const Block header = trim(file_.pending()).empty() ? nullptr : next(1);
        if (!header) {
            throw Error(ErrorKind::invalid_argument, file_.path(),
                        "the file is empty; it needs a line of column names");
        }
        (void)header->VisitLastRow([&](const std::uint8_t* name, std::uint32_t size, bool /*is_quoted*/) {
            names_.emplace_back(reinterpret_cast<const char*>(name), size);
            return arrow::Status::OK();
        });
        const auto is_padded = [](const std::string& name) { return name.starts_with(' '); };
        if (names_.size() > 1 && std::all_of(names_.begin() + 1, names_.end(), is_padded)) {
            throw Error(ErrorKind::invalid_argument, file_.path(),
                        "a space follows each delimiter, and would become part of each text; save it without them");
        }
        for (std::string& name : names_) {
            name = std::string(trim(name));
        }
        require_plausible_names();
    }

    [[nodiscard]] const TextFile& file() const { return file_; }
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

    /// Null at the end.
    Block next(std::int32_t most_rows = max_batch_rows) {
        while (true) {
            const std::int32_t columns = names_.empty() ? -1 : static_cast<std::int32_t>(names_.size());
            auto block = std::make_unique<arrow::csv::BlockParser>(options_, columns, next_row_, most_rows);
            std::uint32_t used = 0;
            if (const arrow::Status status = block->Parse(file_.pending(), &used); !status.ok()) {
                throw Error(ErrorKind::invalid_argument, file_.path(),
                            status.message() + "; the first line must name every column");
            }
            file_.take(used);
            next_row_ += block->num_rows();
            if (block->num_rows() > 0) {
                return block;
            }
            if (!file_.read_more()) {
                if (!file_.pending().empty()) {
                    throw Error(ErrorKind::invalid_argument, file_.path(),
                                "a quote that opens in row " + std::to_string(next_row_) + " is never closed");
                }
                return nullptr;
            }
        }
    }

private:
    void require_plausible_names() const {
        if (const auto unnamed = std::ranges::find(names_, ""); unnamed != names_.end()) {
            throw Error(ErrorKind::invalid_argument, file_.path(),
                        "column " + std::to_string(unnamed - names_.begin() + 1) +
                            " has no name; the first line must name every column");
        }
        if (names_.size() == 1 && names_.front().find_first_of(",;\t|") != std::string::npos) {
            throw Error(ErrorKind::invalid_argument, file_.path(),
                        "the first line is one column, " + in_quotes(names_.front()) +
                            "; if it is several, name their delimiter");
        }
    }

    TextFile file_;
    arrow::csv::ParseOptions options_ = arrow::csv::ParseOptions::Defaults();
    std::vector<std::string> names_;
    std::int64_t next_row_ = 1;
};

/// One column of `block`. An empty field is null, but in a column of text `""` is empty and "NULL" is text.
inline arrow::Result<std::shared_ptr<arrow::Array>> csv_column(const arrow::csv::BlockParser& block, std::size_t column,
                                                               const arrow::Field& model) {
    const auto type = text_type(model);
    const bool is_parsed_later =
        is_bytes(*type) || arrow::is_nested(type->id()) || type->id() == arrow::Type::HALF_FLOAT;
    const bool is_text = is_parsed_later || arrow::is_string(type->id());
    auto options = arrow::csv::ConvertOptions::Defaults();
    options.check_utf8 = false;  // TextFile has.
    options.strings_can_be_null = true;
    options.quoted_strings_can_be_null = !is_text;
    options.null_values = is_text ? std::vector<std::string>{""} : std::vector<std::string>{"", "NULL", "null", "\\N"};
    options.true_values.emplace_back("t");
    options.false_values.emplace_back("f");
    ARROW_ASSIGN_OR_RAISE(const auto converter,
                          arrow::csv::Converter::Make(is_parsed_later ? arrow::utf8() : type, options));
    ARROW_ASSIGN_OR_RAISE(auto values, converter->Convert(block, static_cast<std::int32_t>(column)));
    return is_parsed_later ? from_text(values, model) : values;
}

/// The field of `like` for each column. If it lacks some, the file is read through to find their types.
inline arrow::FieldVector csv_models(CsvRows rows, const arrow::FieldVector& like) {
    arrow::FieldVector texts;
    for (const std::string& name : rows.names()) {
        texts.push_back(arrow::field(name, arrow::utf8()));
    }
    arrow::FieldVector models = models_for(texts, like, rows.file().path());
    std::map<std::size_t, TypeGuess> guesses;
    for (std::size_t i = 0; i < models.size(); ++i) {
        if (!models[i] || models[i]->type()->id() == arrow::Type::NA) {
            guesses[i] = {};
        }
    }
    for (CsvRows::Block block; !guesses.empty() && (block = rows.next());) {
        for (auto& [column, guess] : guesses) {
            guess.see(unwrap(csv_column(*block, column, *texts[column]), rows.file().path()));
        }
    }
    for (const auto& [column, guess] : guesses) {
        models[column] = texts[column]->WithType(guess.type());
    }
    return models;
}

inline Batch csv_batch(CsvRows& rows, const arrow::FieldVector& models, const std::shared_ptr<arrow::Schema>& schema) {
    const CsvRows::Block block = rows.next();
    if (!block) {
        return nullptr;
    }
    arrow::ArrayVector columns;
    for (const auto& field : schema->fields()) {
        const auto column = csv_column(*block, columns.size(), *models[columns.size()]);
        if (!column.ok()) {
            throw Error(ErrorKind::invalid_argument, rows.file().path(),
                        "the column " + in_quotes(field->name()) + " must hold " + field->type()->ToString() + ": " +
                            column.status().message());
        }
        columns.push_back(*column);
    }
    return arrow::RecordBatch::Make(schema, block->num_rows(), std::move(columns));
}

inline BatchStream read_csv_file(TextFile file, const RowOptions& options) {
    const char delimiter = options.delimiter.value_or(lower_case(file.path()).ends_with(".tsv") ? '\t' : ',');
    const CsvRows header(file, delimiter);
    const arrow::FieldVector models = csv_models(header, options.like ? options.like->fields() : arrow::FieldVector());
    arrow::FieldVector fields;
    for (std::size_t i = 0; i < models.size(); ++i) {
        fields.push_back(arrow::field(header.names()[i], text_type(*models[i])));
    }
    const auto schema = arrow::schema(fields);
    file.report_to(options.on_progress);
    // The file is started again for its rows, so that a stream that waits holds no text.
    const auto open = [file, delimiter, models, schema]() -> BatchCursor {
        return [rows = CsvRows(file, delimiter), models, schema]() mutable { return csv_batch(rows, models, schema); };
    };
    return {file.path(), schema, lazily(open)};
}

}  // namespace dredge::detail
