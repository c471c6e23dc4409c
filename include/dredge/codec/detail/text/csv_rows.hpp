#pragma once

#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/text/text_file.hpp>

#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Arrow's parser is driven directly, since its readers work on threads of their own.
namespace dredge::detail {

/// The rows of a CSV file after its header, cut into fields. A copy reads on by itself.
class CsvRows {
public:
    using Block = std::unique_ptr<arrow::csv::BlockParser>;

    /// The default delimiter goes by the file's name.
    CsvRows(TextFile file, std::optional<char> delimiter) : file_(std::move(file)) {
        options_.delimiter = delimiter.value_or(lower_case(file_.path()).ends_with(".tsv") ? '\t' : ',');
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

    /// The columns, as text.
    [[nodiscard]] arrow::FieldVector fields() const {
        arrow::FieldVector texts;
        for (const std::string& name : names_) {
            texts.push_back(arrow::field(name, arrow::utf8()));
        }
        return texts;
    }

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
            require_whole_quotes(file_.take(used));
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
    /// Arrow lets a field go on after its closing quote. That is how a stray quote swallows the rows up to the next.
    void require_whole_quotes(std::string_view rows) const {
        const auto is_border = [&](std::size_t at) {
            return at >= rows.size() || rows[at] == options_.delimiter || rows[at] == '\n' || rows[at] == '\r';
        };
        for (std::size_t at = rows.find('"'); at != std::string_view::npos; at = rows.find('"', at + 1)) {
            if (at > 0 && !is_border(at - 1)) {
                continue;
            }
            const std::size_t opening = at;
            at = rows.find('"', at + 1);
            while (rows.substr(at).starts_with(R"("")")) {
                at = rows.find('"', at + 2);
            }
            if (!is_border(at + 1)) {
                throw Error(
                    ErrorKind::invalid_argument, file_.path(),
                    "the field that starts " + in_quotes(rows.substr(opening, at + 2 - opening)) +
                        " goes on after its closing quote; put a field with quotes in quotes, and double its own");
            }
        }
    }

    void require_plausible_names() const {
        if (std::ranges::any_of(names_, [](const std::string& name) { return name.find('\0') != std::string::npos; })) {
            throw Error(ErrorKind::invalid_argument, file_.path(), "the text is not UTF-8; save it as that");
        }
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

}  // namespace dredge::detail
