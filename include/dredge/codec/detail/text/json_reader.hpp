#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/text/json_members.hpp>
#include <dredge/codec/detail/text/json_types.hpp>
#include <dredge/codec/detail/text/text_file.hpp>
#include <dredge/codec/row_options.hpp>

#include <arrow/json/options.h>
#include <arrow/json/reader.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::detail {

/// A JSON Lines file in blocks of whole lines. A copy reads on by itself.
class JsonLines {
public:
    explicit JsonLines(TextFile file) : file_(std::move(file)) {}

    [[nodiscard]] std::string_view block() const { return block_; }
    [[nodiscard]] std::int64_t first_line() const { return first_line_; }

    /// Moves to the next block that is not blank, or gives false at the end.
    bool advance() {
        // Arrow parses at most 100,000 rows at once, and none is shorter than three bytes.
        constexpr std::size_t block_bytes = std::size_t{256} << 10U;
        do {
            first_line_ += std::ranges::count(block_, '\n');
            std::size_t end = std::string_view::npos;
            while ((end = file_.pending().find('\n', block_bytes)) == std::string_view::npos && file_.read_more()) {
            }
            block_ = file_.take(end == std::string_view::npos ? file_.pending().size() : end + 1);
        } while (!block_.empty() && trim(block_).empty());
        return !block_.empty();
    }

    /// `parse(text)` of the block. If that fails, so does this, naming the first line that it fails on.
    template <class Parse>
    auto parsed(const Parse& parse) const {
        auto whole = parse(block());
        if (whole.ok()) {
            return whole.MoveValueUnsafe();
        }
        const std::vector<std::string_view> lines = split(block_, '\n');
        const auto up_to = [&](std::string_view line) {
            return std::string_view(block_.data(), line.data() + line.size());
        };
        const auto is_sound = [&](std::string_view line) {
            return trim(up_to(line)).empty() || parse(up_to(line)).ok();
        };
        const auto culprit = std::ranges::partition_point(lines.begin(), lines.end() - 1, is_sound);
        std::string cause = parse(up_to(*culprit)).status().message();
        cause = cause.substr(0, cause.rfind(" in row "));  // Arrow counts from the start of the block.
        const bool is_object = trim(*culprit).starts_with('{') && trim(*culprit).ends_with('}');
        throw Error(ErrorKind::invalid_argument, file_.path(),
                    "line " + std::to_string(first_line_ + (culprit - lines.begin())) + ": " +
                        (is_object ? cause : "each line must hold one whole JSON object"));
    }

private:
    TextFile file_;
    std::string block_;
    std::int64_t first_line_ = 1;
};

/// Without a `schema`, Arrow infers one.
inline arrow::Result<Batch> parse_json(std::string_view text, const std::shared_ptr<arrow::Schema>& schema = nullptr) {
    auto options = arrow::json::ParseOptions::Defaults();
    options.explicit_schema = schema;
    options.unexpected_field_behavior =
        schema ? arrow::json::UnexpectedFieldBehavior::Error : arrow::json::UnexpectedFieldBehavior::InferType;
    return arrow::json::ParseOne(options, std::make_shared<arrow::Buffer>(text));
}

/// `first` has the fields of the first line that was ever checked.
inline void require_same_fields(const JsonLines& lines, std::optional<JsonMembers>& first, std::string_view file) {
    std::int64_t number = lines.first_line() - 1;
    for (const std::string_view line : split(lines.block(), '\n')) {
        ++number;
        if (trim(line).empty()) {
            continue;
        }
        const JsonMembers members = json_members(line);
        first = first ? first : members;
        for (const auto& [has, lacks] :
             {std::pair{&members, &std::as_const(*first)}, std::pair{&std::as_const(*first), &members}}) {
            const auto odd =
                std::ranges::find_if(*has, [&](const auto& member) { return !lacks->contains(member.first); });
            if (odd != has->end()) {
                throw Error(ErrorKind::invalid_argument, file,
                            "only one of line " + std::to_string(number) + " and the first has the field " +
                                in_quotes(odd->first) +
                                ", and the other would overwrite it with null; in a partial merge, put lines of each "
                                "shape in a file of their own");
            }
        }
    }
}

/// Reads the file through, and gives all that its lines hold as one struct.
inline std::shared_ptr<arrow::Field> survey_json(const TextFile& file, bool needs_same_fields) {
    auto seen = arrow::field("", arrow::struct_(arrow::FieldVector()));
    std::optional<JsonMembers> first_members;
    for (JsonLines lines(file); lines.advance();) {
        seen = lines.parsed([&](std::string_view text) -> arrow::Result<std::shared_ptr<arrow::Field>> {
            ARROW_ASSIGN_OR_RAISE(const Batch batch, parse_json(text));
            ARROW_ASSIGN_OR_RAISE(const auto rows, batch->ToStructArray());
            return seen->MergeWith(arrow::field("", seen_type(rows->data())), arrow::Field::MergeOptions::Permissive());
        });
        if (needs_same_fields) {
            require_same_fields(lines, first_members, file.path());
        }
    }
    return seen;
}

inline BatchStream read_json_file(TextFile file, const RowOptions& options) {
    const auto seen = survey_json(file, options.needs_same_fields);
    if (seen->type()->num_fields() == 0 && options.like) {
        return {file.path(), options.like->RemoveMetadata(), [] { return Batch(); }};  // A day without changes.
    }
    const JsonField row(seen, options.like ? arrow::field("", arrow::struct_(options.like->fields())) : nullptr,
                        file.path());
    const auto schema = arrow::schema(row.result()->type()->fields());
    const auto convert = [row, schema, parsed = arrow::schema(row.parsed()->type()->fields())](
                             std::string_view text) -> arrow::Result<Batch> {
        ARROW_ASSIGN_OR_RAISE(const Batch batch, parse_json(text, parsed));
        ARROW_ASSIGN_OR_RAISE(const auto rows, batch->ToStructArray());
        ARROW_ASSIGN_OR_RAISE(const auto converted, row.convert(rows));
        return arrow::RecordBatch::Make(schema, converted->length(), converted->data()->child_data);
    };
    file.report_to(options.on_progress);
    return {file.path(), schema,
            [lines = JsonLines(file), convert]() mutable { return lines.advance() ? lines.parsed(convert) : nullptr; }};
}

}  // namespace dredge::detail
