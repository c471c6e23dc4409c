#pragma once

#include "delta/test_table.hpp"
#include "support/support.hpp"

namespace dredge::test {

using Json = nlohmann::json;
using Paths = std::vector<std::string>;
using Numbers = std::vector<std::int64_t>;

inline const Json v2_policy{{"delta.checkpointPolicy", "v2"}};

inline std::string log_file(std::int64_t version, const std::string& suffix = "json") {
    return DeltaTable::log_path(version, suffix);
}

/// Spoils the page that holds `marker`, and leaves the file's frame and footer whole.
inline void spoil(const DeltaTable& table, const std::string& path, std::string_view marker) {
    std::string bytes = table.content(path);
    const auto position = bytes.find(marker);
    REQUIRE(position != std::string::npos);
    bytes[position] ^= 1;
    table.memory.put(table.at(path), bytes, table.fs.stat(table.at(path))->modified);
}

}  // namespace dredge::test
