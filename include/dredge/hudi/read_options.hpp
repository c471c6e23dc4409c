#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace dredge::hudi {

struct ReadOptions {
    /// The columns to give, in order. Empty means Hudi's five meta columns and then the table's.
    std::vector<std::string> columns{};
    /// Reads only base files, and so misses whatever has not been compacted yet.
    bool read_optimized = false;
    /// Gives file groups one after another, as `Table::file_groups` lists them. That makes the output
    /// repeatable, but lets fewer of them be read at once.
    bool keep_order = false;
    /// Told of each failed or torn write that is skipped, from any thread but one at a time.
    std::function<void(const std::string&)> on_notice{};
    std::size_t threads = 0;
};

}  // namespace dredge::hudi
