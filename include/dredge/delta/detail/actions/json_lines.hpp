#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <simdjson.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

using namespace dredge::detail;

/// Parses lines of JSON that come in pieces of any size.
/// A line that does not parse, or that has a member of the wrong type, is `corrupt`.
class JsonLines {
public:
    explicit JsonLines(std::string_view path) : path_(path) {}

    /// Calls `visit(row, line, element)` for each line that `piece` completes.
    template <class Visit>
    void feed(std::string_view piece, bool is_last, Visit& visit) {
        while (!piece.empty() || (is_last && !started_.empty())) {
            const std::size_t end = std::min(piece.find('\n'), piece.size());
            if (end == piece.size() && !is_last) {
                started_ += piece;
                return;
            }
            if (started_.empty()) {
                parse(piece.substr(0, end), piece.size() - end >= simdjson::SIMDJSON_PADDING, visit);
            } else {
                parse(started_.append(piece.substr(0, end)), false, visit);
                started_.clear();
            }
            piece.remove_prefix(std::min(piece.size(), end + 1));
        }
    }

    [[nodiscard]] std::uint32_t visited() const { return visited_; }

private:
    template <class Visit>
    void parse(std::string_view line, bool is_padded, Visit& visit) {
        const std::uint32_t row = rows_++;
        if (row == 0) {
            take_prefix(line, "\xEF\xBB\xBF");
        }
        if (trim(line).empty()) {
            return;
        }
        try {
            visit(row, trim(line), parser_.parse(line.data(), line.size(), !is_padded).value());
        } catch (const simdjson::simdjson_error& error) {
            throw Error(ErrorKind::corrupt, path_,
                        "line " + std::to_string(row + 1) + " is not a Delta action: " + error.what());
        }
        ++visited_;
    }

    std::string_view path_;
    simdjson::dom::parser parser_;
    std::string started_;
    std::uint32_t rows_ = 0;
    std::uint32_t visited_ = 0;
};

/// The same for a whole text. Returns the number of lines that it visited.
template <class Visit>
std::uint32_t for_each_json_line(std::string_view content, std::string_view path, Visit visit) {
    JsonLines lines(path);
    lines.feed(content, true, visit);
    return lines.visited();
}

}  // namespace dredge::delta::detail
