#pragma once

#include <dredge/table/sql/filter.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace dredge::trace {

struct Options {
    /// It compares plain columns with constants. They may have been dropped since.
    sql::Filter filter{};
    /// Folders outside the table in which its files may be read. Each is an absolute path or a URL.
    std::vector<std::string> places{};
    std::size_t threads = 0;
    /// Called one at a time, with the files done and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
};

}  // namespace dredge::trace
