#pragma once

#include <dredge/core/time.hpp>

#include <optional>
#include <string>

namespace dredge::hudi::detail {

/// An instant is "yyyyMMddHHmmss" and milliseconds, in a zone that the table does not record. It is taken as UTC.
inline std::optional<Time> instant_as_time(const std::string& instant) {
    if (instant.size() < 14) {
        return std::nullopt;
    }
    try {
        return parse_time(instant.substr(0, 4) + "-" + instant.substr(4, 2) + "-" + instant.substr(6, 2) + "T" +
                          instant.substr(8, 2) + ":" + instant.substr(10, 2) + ":" + instant.substr(12, 2) + "." +
                          (instant + "000").substr(14, 3));
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace dredge::hudi::detail
