#pragma once

#include <dredge/codec/detail/text/text_file.hpp>
#include <dredge/core/detail/text.hpp>

#include <algorithm>
#include <string>
#include <string_view>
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

}  // namespace dredge::detail
