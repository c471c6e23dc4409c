#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/text/csv_rows.hpp>
#include <dredge/codec/detail/text/from_text.hpp>
#include <dredge/codec/detail/text/models.hpp>
#include <dredge/codec/row_options.hpp>

#include <arrow/csv/converter.h>

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

namespace dredge::detail {

/// One column of `block` as strings, on their way to `type`. An empty field is null, but in a column of
/// text `""` is empty and "NULL" is text.
inline std::shared_ptr<arrow::Array> csv_texts(const arrow::csv::BlockParser& block, std::size_t column,
                                               const arrow::DataType& type, std::string_view file) {
    const bool is_text = is_bytes(type) || arrow::is_string(type.id());
    auto options = arrow::csv::ConvertOptions::Defaults();
    options.check_utf8 = false;  // TextFile has.
    options.strings_can_be_null = true;
    options.quoted_strings_can_be_null = !is_text;
    options.null_values = is_text ? std::vector<std::string>{""} : std::vector<std::string>{"", "NULL", "null", "\\N"};
    const auto converter = unwrap(arrow::csv::Converter::Make(arrow::utf8(), options), file);
    return unwrap(converter->Convert(block, static_cast<std::int32_t>(column)), file);
}

inline std::shared_ptr<arrow::Array> csv_column(const arrow::csv::BlockParser& block, std::size_t column,
                                                const arrow::Field& model, std::string_view file) {
    const auto type = bare_type(model.type());
    const auto texts = csv_texts(block, column, *type, file);
    if (const ArrayResult values = from_text(texts, model); values.ok()) {
        return *values;
    }
    const auto up_to = [&](int row) { return from_text(texts->Slice(0, row + 1), model).status(); };
    const auto rows = std::views::iota(0, block.num_rows() - 1);
    const int culprit = *std::ranges::partition_point(rows, [&](int row) { return up_to(row).ok(); });
    throw Error(ErrorKind::invalid_argument, file,
                "the column " + in_quotes(model.name()) + " must hold " + type->ToString() + ", but in row #" +
                    std::to_string(block.first_row_num() + culprit) + ": " + up_to(culprit).message());
}

/// Reads CSV files whose columns are typed together: by `options.like`, or else by the text of them all.
class CsvFiles {
public:
    explicit CsvFiles(RowOptions options) : options_(std::move(options)) {}

    /// Every file is surveyed before any is opened. It is read through if that is needed to find a type.
    void survey(const TextFile& file) {
        CsvRows rows(file, options_.delimiter);
        const arrow::FieldVector texts = rows.fields();
        const arrow::FieldVector models = models_for(texts, like(), file.path());
        std::map<std::size_t, TypeGuess*> open_questions;
        for (std::size_t i = 0; i < texts.size(); ++i) {
            if (!gives_type(models[i]) || may_widen(*models[i])) {
                const std::string name = folded_name(texts[i]->name());
                const bool is_key = std::ranges::count(options_.keys, name, folded_name) != 0;
                open_questions[i] = &guesses_.try_emplace(name, is_key).first->second;
            }
        }
        for (CsvRows::Block block; !open_questions.empty() && (block = rows.next());) {
            for (const auto& [column, guess] : open_questions) {
                guess->see(csv_texts(*block, column, *arrow::utf8(), file.path()));
            }
        }
    }

    [[nodiscard]] BatchStream open(TextFile file) const {
        const arrow::FieldVector texts = CsvRows(file, options_.delimiter).fields();
        arrow::FieldVector models = models_for(texts, like(), file.path());
        arrow::FieldVector fields;
        for (std::size_t i = 0; i < texts.size(); ++i) {
            models[i] = with_guess(models[i], texts[i]->name());
            fields.push_back(field_like(*models[i], texts[i]->name()));
        }
        const auto schema = arrow::schema(fields);
        file.report_to(options_.on_progress);
        // The file is started again for its rows, so that a stream that waits holds no text.
        const auto start = [file, delimiter = options_.delimiter, models, schema]() -> BatchCursor {
            return [rows = CsvRows(file, delimiter), models, schema]() mutable { return next(rows, models, schema); };
        };
        return {file.path(), schema, lazily(start)};
    }

private:
    /// Amounts that happened to be whole in an earlier file need not be in this one.
    static bool may_widen(const arrow::Field& model) {
        return is_guessed(model) && model.type()->id() == arrow::Type::INT64;
    }

    static Batch next(CsvRows& rows, const arrow::FieldVector& models, const std::shared_ptr<arrow::Schema>& schema) {
        const CsvRows::Block block = rows.next();
        if (!block) {
            return nullptr;
        }
        arrow::ArrayVector columns;
        for (const auto& model : models) {
            columns.push_back(csv_column(*block, columns.size(), *model, rows.file().path()));
        }
        return arrow::RecordBatch::Make(schema, block->num_rows(), std::move(columns));
    }

    [[nodiscard]] arrow::FieldVector like() const {
        return options_.like ? options_.like->fields() : arrow::FieldVector();
    }

    [[nodiscard]] std::shared_ptr<arrow::Field> with_guess(const std::shared_ptr<arrow::Field>& model,
                                                           const std::string& name) const {
        const auto guess = guesses_.find(folded_name(name));
        const auto guessed = guess == guesses_.end() ? arrow::field(name, arrow::null()) : guess->second.field(name);
        const bool is_taken = !gives_type(model) || (may_widen(*model) && guessed->type()->id() == arrow::Type::DOUBLE);
        return is_taken ? guessed : model;
    }

    RowOptions options_;
    std::map<std::string, TypeGuess> guesses_;  ///< By folded name.
};

}  // namespace dredge::detail
