#pragma once

#include <dredge/delta/detail/log/log_files.hpp>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

// Tells an empty or cut-off checkpoint from a whole one, without a Parquet or JSON library.
namespace dredge::delta::detail {

/// A Parquet file is "PAR1", its data, a footer, the footer's length and "PAR1" again.
template <FileSystem Fs>
bool has_parquet_frame(const Fs& fs, std::string_view path, std::uint64_t bytes) {
    constexpr std::string_view magic = "PAR1";
    constexpr std::uint64_t frame_bytes = 12;
    if (bytes <= frame_bytes) {
        return false;
    }
    const std::string tail = fs.read(path, {.offset = bytes - 8, .length = 8});
    if (tail.size() != 8 || !tail.ends_with(magic)) {
        return false;
    }
    std::uint64_t footer_bytes = 0;
    for (std::size_t i = 4; i-- > 0;) {
        footer_bytes = (footer_bytes << 8U) | static_cast<unsigned char>(tail[i]);
    }
    return footer_bytes != 0 && footer_bytes <= bytes - frame_bytes && fs.read(path, {.length = 4}) == magic;
}

/// Whether `text` is a run of closed JSON objects, among them the actions that a checkpoint needs.
inline bool has_json_frame(std::string_view text) {
    std::set<std::string_view> missing{"checkpointMetadata", "metaData", "protocol"};
    std::size_t depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        if (depth == 0 && letter != '{' && !is_space(letter)) {
            return false;
        }
        if (letter == '{') {
            ++depth;
        } else if (letter == '}') {
            --depth;
        } else if (letter == '"') {
            const std::size_t start = ++i;
            while (i < text.size() && text[i] != '"') {
                i += text[i] == '\\' ? 2 : 1;
            }
            if (depth == 1) {
                missing.erase(text.substr(start, i - start));
            }
        }
    }
    return depth == 0 && missing.empty();
}

template <FileSystem Fs>
bool has_whole_frames(const Fs& fs, std::string_view log_folder, const Checkpoint& checkpoint) {
    return std::ranges::all_of(checkpoint.parts, [&](const FileInfo& part) {
        const std::string path = join_path(log_folder, part.name);
        try {
            return path.ends_with(".json") ? has_json_frame(read_file(fs, path))
                                           : has_parquet_frame(fs, path, part.bytes);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found) {
                throw;
            }
            return false;  // Another cleaner removed it after we listed it.
        }
    });
}

}  // namespace dredge::delta::detail
