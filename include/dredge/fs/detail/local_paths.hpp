#pragma once

#include <dredge/core/path.hpp>
#include <dredge/fs/detail/descriptor.hpp>

#include <filesystem>
#include <optional>
#include <string>

namespace dredge::detail {

inline std::string resolved_path(const std::string& path) {
    std::error_code error;
    const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    if (error) {
        throw_system_error("resolve the path", path, error.value());
    }
    return std::string(without_final_slashes(resolved.native()));
}

/// A plain path made absolute, with its links left in. Nothing for a URL, or for a path with "..", which
/// past a link leads somewhere else than it seems to.
inline std::optional<std::string> unresolved_path(const std::string& path) {
    if (!scheme_of(path).empty() || path.find("..") != std::string::npos) {
        return std::nullopt;
    }
    return normal_path(std::filesystem::absolute(path).native());
}

inline bool is_folder(const std::string& path) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (!std::filesystem::status_known(status)) {
        throw_system_error("look up", path, error.value());
    }
    return std::filesystem::is_directory(status);
}

}  // namespace dredge::detail
