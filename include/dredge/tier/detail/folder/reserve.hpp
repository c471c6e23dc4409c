#pragma once

#include <dredge/fs/posix.hpp>

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

namespace dredge::tier::detail {

/// A file beside the index that only holds space, so that the commits which free a full disk can be written.
/// It does what it can and reports nothing: a commit that finds no room fails by itself.
class Reserve {
public:
    /// While it lives, the reserve's space is free, and other borrowers wait.
    class Loan {
    public:
        explicit Loan(const Reserve& reserve) : reserve_(&reserve), file_(reserve.open()) {
            if (file_.is_open() && ::flock(file_.get(), LOCK_EX) == 0) {
                std::ignore = ::ftruncate(file_.get(), 0);
            }
        }
        Loan(const Loan&) = delete;
        Loan& operator=(const Loan&) = delete;

        ~Loan() {
            constexpr off_t least_bytes = 4096;
            for (auto bytes = static_cast<off_t>(reserve_->wanted_bytes_); bytes >= least_bytes; bytes -= bytes / 4) {
                if (!file_.is_open() || ::posix_fallocate(file_.get(), 0, bytes) == 0) {
                    break;
                }
            }
        }

    private:
        const Reserve* reserve_;
        dredge::detail::Descriptor file_;
    };

    explicit Reserve(std::string folder) : folder_(std::move(folder)), path_(join_path(folder_, "index.db-reserve")) {}

    /// Comes before each commit. Tops the reserve up and returns true, or returns false if the commit needs a `Loan`.
    [[nodiscard]] bool top_up() {
        // One commit may rewrite every page of the index.
        wanted_bytes_ = std::min(spare_bytes + size_of(join_path(folder_, "index.db")), most_bytes);
        const std::uint64_t missing_bytes = wanted_bytes_ - std::min(wanted_bytes_, size_of(path_));
        const std::optional<DiskSpace> disk = PosixFs::disk_space(folder_);
        if (disk && disk->free_bytes < wanted_bytes_ + missing_bytes) {
            return false;
        }
        if (missing_bytes != 0) {
            ::posix_fallocate(open().get(), 0, static_cast<off_t>(wanted_bytes_));
        }
        return true;
    }

private:
    static constexpr std::uint64_t spare_bytes = 512 << 10;
    static constexpr std::uint64_t most_bytes = 64 << 20;

    static std::uint64_t size_of(const std::string& path) { return PosixFs::stat(path).value_or(FileInfo{}).bytes; }

    [[nodiscard]] dredge::detail::Descriptor open() const {
        return dredge::detail::open_at(AT_FDCWD, path_, O_RDWR | O_CREAT);
    }

    std::string folder_;
    std::string path_;
    std::uint64_t wanted_bytes_ = 0;
};

}  // namespace dredge::tier::detail
