#pragma once

#include <dredge/hudi/detail/metadata.hpp>
#include <dredge/hudi/file_group.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace dredge::hudi::detail {

struct NamedFile {
    DataFile file;
    GroupId group;
    bool is_log = false;
    std::uint64_t log_number = 0;
    std::string token{};
    bool is_change_log = false;  ///< A log of change capture, which no snapshot reads.

    [[nodiscard]] auto order() const { return std::tie(file.instant, log_number, token); }
};

/// "<id>_<token>_<time>.<format>" or ".<id>_<time>.log.<n>[_<token>][.cdc]". A checksum gives nothing.
inline std::optional<NamedFile> parse_file_name(const std::string& path, std::uint64_t bytes) {
    using dredge::detail::take_suffix;
    std::string_view name = dredge::detail::base_name(path);
    NamedFile named{{path, bytes, ""}, {std::string(dredge::detail::parent_path(path)), ""}};
    const auto take_last_part = [&] {
        const std::size_t start = name.rfind('_') + 1;
        std::string part(name.substr(start));
        name = name.substr(0, std::max<std::size_t>(start, 1) - 1);
        return part;
    };
    if (const auto mark = name.rfind(".log."); name.starts_with('.') && mark != std::string_view::npos && mark > 0) {
        std::string_view rest = name.substr(mark + 5);
        named.is_change_log = take_suffix(rest, ".cdc");
        const auto number =
            dredge::detail::parse_integer<std::uint64_t>(dredge::detail::take_while(rest, dredge::detail::is_digit));
        if (!number || rest.find_first_not_of("_-0123456789") != std::string_view::npos) {
            return std::nullopt;
        }
        named.is_log = true;
        named.log_number = *number;
        named.token = rest;
        name = name.substr(1, mark - 1);
        named.file.instant = take_last_part();
    } else if (!name.starts_with('.') &&
               (take_suffix(name, ".parquet") || take_suffix(name, ".orc") || take_suffix(name, ".hfile"))) {
        named.file.instant = take_last_part();
        named.token = take_last_part();
    }
    named.group.second = name;
    return is_instant_time(named.file.instant) && !name.empty() ? std::optional(std::move(named)) : std::nullopt;
}

/// Where Hadoop's local file system keeps a file's checksum.
inline std::string checksum_path_of(std::string_view path) {
    return join_path(dredge::detail::parent_path(path), "." + std::string(dredge::detail::base_name(path)) + ".crc");
}

}  // namespace dredge::hudi::detail
