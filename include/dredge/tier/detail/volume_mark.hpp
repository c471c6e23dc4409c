#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/tier/detail/generation.hpp>
#include <dredge/tier/detail/schema.hpp>

#include <string>
#include <string_view>

namespace dredge::tier::detail {

template <FileSystem Fs>
void require_volume_mark(const Fs& fs, const std::string& folder) {
    const std::string path = join_path(folder, dredge::detail::volume_mark);
    if (!fs.stat(path)) {
        throw Error(ErrorKind::not_found, folder, "there is no volume here");
    }
    const std::string content = fs.read(path, {.offset = 0, .length = 4096});
    std::string_view text = content;
    require_known_format(take_numbered_line(text, format_heading), path);
}

}  // namespace dredge::tier::detail
