#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dredge::iceberg {

struct Reinstatement {
    std::vector<std::int64_t> snapshot_ids{};  ///< Those that the table now has again, whoever put them back.
    std::vector<std::string> refs{};
    /// A sentence for each snapshot that could not be put back.
    std::vector<std::string> failures{};
    std::vector<std::string> notices{};
};

}  // namespace dredge::iceberg
