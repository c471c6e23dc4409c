#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dredge {

/// What became of a stream of rows that was shown or written.
struct RowReport {
    std::uint64_t rows = 0;
    std::vector<std::string> columns{};
    std::vector<std::string> first_lines{};  ///< Those that were kept to show, as `write_json_lines` gives them.
    std::string output{};                    ///< Empty unless they were written.
};

}  // namespace dredge
