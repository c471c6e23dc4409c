#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/tier/detail/mark.hpp>

#include <string>
#include <string_view>

namespace dredge::tier::detail {

/// Returns its format. The index has the last word: a migration changes that first.
template <FileSystem Fs>
std::int64_t require_volume_mark(const Fs& fs, const std::string& folder) {
    const std::string path = join_path(folder, dredge::detail::volume_mark);
    if (!fs.stat(path)) {
        throw Error(ErrorKind::not_found, folder, "there is no volume here");
    }
    const std::string content = fs.read(path, {.offset = 0, .length = max_mark_bytes});
    std::string_view text = content;
    const std::int64_t format = take_numbered_line(text, format_heading);
    require_known_format(format, path);
    return format;
}

/// Follows a migration. Nothing depends on it, so on a full disk it waits for a later job.
template <FileSystem Fs>
void renew_volume_mark(const Fs& fs, const std::string& folder) {
    try {
        if (require_volume_mark(fs, folder) < format_version) {
            write_file(fs, join_path(folder, dredge::detail::volume_mark), format_line());
        }
    } catch (const Error&) {
        return;
    }
}

template <FileSystem Fs>
void require_no_volume(const Fs& fs, const std::string& folder) {
    if (fs.stat(join_path(folder, dredge::detail::volume_mark))) {
        throw Error(ErrorKind::already_exists, folder, "there is already a volume here");
    }
}

}  // namespace dredge::tier::detail
