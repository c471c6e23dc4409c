#pragma once

#include <dredge/core/file_system.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::detail {

/// A `ByteRange` as HTTP can ask for it: not empty, and with an end that does not overflow.
struct ServedRange {
    static constexpr std::uint64_t largest = std::uint64_t{1} << 50U;

    std::uint64_t first;
    std::uint64_t length;

    explicit ServedRange(ByteRange range)
        : first(std::min(range.offset, largest)), length(std::clamp<std::uint64_t>(range.length, 1, largest)) {}

    [[nodiscard]] bool is_whole() const { return first == 0 && length == largest; }
    [[nodiscard]] std::string header() const {
        return "bytes=" + std::to_string(first) + "-" + std::to_string(first + length - 1);
    }

    /// Throws unless a reply of `received` bytes starts at `first`, and is short only at the end of the file.
    void require_served(std::string_view path, std::string_view content_range, std::uint64_t received) const {
        if (content_range.empty()) {
            if (first != 0 && received != 0) {
                throw Error(ErrorKind::io, path, "cannot read: the store ignored the byte range");
            }
            return;
        }
        const auto total = parse_integer<std::uint64_t>(base_name(content_range));
        if (!content_range.starts_with("bytes " + std::to_string(first) + "-") ||
            (received < length && total && first + received != *total)) {
            throw Error(ErrorKind::io, path, "cannot read: the store sent another byte range");
        }
    }
};

}  // namespace dredge::detail
