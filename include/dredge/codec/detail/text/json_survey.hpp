#pragma once

#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/text/json_blocks.hpp>
#include <dredge/codec/detail/text/json_members.hpp>
#include <dredge/codec/detail/text/json_types.hpp>

#include <arrow/json/options.h>
#include <arrow/json/reader.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

namespace dredge::detail {

/// The lines of `text` as one struct array, in the types that Arrow infers.
inline arrow::Result<std::shared_ptr<arrow::StructArray>> infer_json(std::string_view text) {
    ARROW_ASSIGN_OR_RAISE(const Batch batch, arrow::json::ParseOne(arrow::json::ParseOptions::Defaults(),
                                                                   std::make_shared<arrow::Buffer>(text)));
    return batch->ToStructArray();
}

/// Finds what the lines of a file hold.
class JsonSurvey {
public:
    JsonSurvey(const TextFile& file, bool needs_same_fields) : path_(file.path()) {
        for (JsonLines lines(file); lines.advance();) {
            const Findings found = lines.parsed([&](std::string_view text) { return with_floats_as_numbers(text); });
            seen_ = found.seen;
            has_lines_ = true;
            if (needs_same_fields) {
                require_same_fields(lines, found.rows);
            }
        }
    }

    /// All their fields, as one struct.
    [[nodiscard]] const std::shared_ptr<arrow::Field>& seen() const { return seen_; }
    [[nodiscard]] bool has_lines() const { return has_lines_; }

private:
    struct Findings {
        std::shared_ptr<arrow::Field> seen;
        std::int64_t rows;
    };

    [[nodiscard]] arrow::Result<Findings> findings_after(std::string_view text) const {
        ARROW_ASSIGN_OR_RAISE(const auto rows, infer_json(text));
        ARROW_ASSIGN_OR_RAISE(auto seen, seen_->MergeWith(arrow::field("", seen_type(rows->data())),
                                                          arrow::Field::MergeOptions::Permissive()));
        return Findings{std::move(seen), rows->length()};
    }

    /// Spark and Dredge write three floats as strings, which Arrow takes for a clash with the numbers beside them.
    [[nodiscard]] arrow::Result<Findings> with_floats_as_numbers(std::string_view text) const {
        auto found = findings_after(text);
        if (found.ok()) {
            return found;
        }
        std::string numbers(text);
        for (const std::string_view word : {R"("NaN")", R"("Infinity")", R"("-Infinity")"}) {
            numbers = replaced(numbers, word, "null");
        }
        return findings_after(numbers);
    }

    void require_same_fields(const JsonLines& lines, std::int64_t rows) {
        std::int64_t number = lines.first_line() - 1;
        for (const std::string_view line : split(lines.block(), '\n')) {
            ++number;
            if (!trim(line).empty()) {
                require_fields_of_first(json_members(line), number);
                --rows;
            }
        }
        if (rows != 0) {
            throw Error(ErrorKind::invalid_argument, path_, "each line must hold one whole JSON object");
        }
    }

    void require_fields_of_first(const JsonMembers& members, std::int64_t line) {
        const JsonMembers& first = first_ ? *first_ : first_.emplace(members);
        for (const auto& [has, lacks] : {std::pair{&members, &first}, std::pair{&first, &members}}) {
            const auto odd =
                std::ranges::find_if(*has, [&](const auto& member) { return !lacks->contains(member.first); });
            if (odd != has->end()) {
                throw Error(ErrorKind::invalid_argument, path_,
                            "only one of line " + std::to_string(line) + " and the first has the field " +
                                in_quotes(odd->first) +
                                ", and the other would overwrite it with null; in a partial merge, put lines of each "
                                "shape in a file of their own");
            }
        }
    }

    std::string path_;
    std::shared_ptr<arrow::Field> seen_ = arrow::field("", arrow::struct_(arrow::FieldVector()));
    std::optional<JsonMembers> first_;
    bool has_lines_ = false;
};

}  // namespace dredge::detail
