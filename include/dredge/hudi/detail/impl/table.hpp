#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/hudi/detail/table_state.hpp>
#include <dredge/hudi/table.hpp>

#include <string_view>

namespace dredge::hudi {

DREDGE_INLINE Table open_table(const AnyFs& fs, std::string_view path, const OpenOptions& options) {
    return detail::load_state(fs, path, options).table;
}

DREDGE_INLINE void require_not_in_table(const AnyFs& fs, std::string_view path) {
    using dredge::detail::folder_above;
    for (auto folder = folder_above(path); folder; folder = folder_above(*folder)) {
        bool is_table = false;
        // Credentials often reach the output's folder and nothing above it.
        dredge::detail::attempt([&] { is_table = fs.stat(join_path(*folder, detail::properties_file)).has_value(); });
        if (is_table) {
            throw Error(ErrorKind::refused, path, "this is inside a Hudi table; write the output somewhere else");
        }
    }
}

}  // namespace dredge::hudi
