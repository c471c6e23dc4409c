#pragma once

#include <dredge/delta/detail/log/log_name.hpp>

#include <string>
#include <string_view>

namespace dredge::test {

/// Calls `put(name, content)` for a log of `commits` commits with a checkpoint at the last. The
/// files have the right names and frames, and nothing inside.
template <class Put>
void for_each_placeholder(std::int64_t commits, Put put) {
    for (std::int64_t version = 0; version < commits; ++version) {
        put(delta::detail::version_prefix(version) + ".json", R"({"commitInfo":{}})");
    }
    put(delta::detail::version_prefix(commits - 1) + ".checkpoint.parquet",
        std::string_view("PAR1footer\6\0\0\0PAR1", 18));
}

}  // namespace dredge::test
