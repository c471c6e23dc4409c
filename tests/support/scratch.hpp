#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/core/path.hpp>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

// Shared by tests and benchmarks, so it does not include doctest.
namespace dredge::test {

inline std::optional<std::string> environment(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables meanwhile.
    return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

inline void set_modified(const std::string& path, Time time) {
    std::filesystem::last_write_time(path, std::chrono::file_clock::from_sys(time));
}

/// An empty folder that is removed with its contents at the end of the scope.
class ScratchFolder {
public:
    explicit ScratchFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path())
        : path_(std::filesystem::canonical(parent) / "dredge-XXXXXX") {
        if (::mkdtemp(path_.data()) == nullptr) {
            throw std::system_error(errno, std::generic_category(), path_);
        }
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string operator/(std::string_view name) const { return join_path(path_, name); }

private:
    std::string path_;
};

}  // namespace dredge::test
