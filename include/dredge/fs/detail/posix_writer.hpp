#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/core/executor.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/fs/detail/descriptor.hpp>
#include <dredge/fs/detail/table_access.hpp>

#include <algorithm>
#include <chrono>
#include <future>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Writes to an unnamed file where the system has them, so that even a killed process leaves
/// nothing behind. Elsewhere it writes to a hidden ".dredge-*.tmp" beside the target, but makes a new empty file
/// in place: Hudi's rollback fails on any stray file among its markers.
class PosixWriter {
public:
    PosixWriter(std::string_view path, WriteMode mode, bool may_be_unnamed = can_name_descriptors())
        : path_(system_path(path)),
          mode_(mode),
          access_(table_access::prepare(path, mode)),
          folder_(make_folders(parent_path(path))) {
#ifdef O_TMPFILE
        if (may_be_unnamed) {
            file_ = open_at(folder_.get(), ".", O_WRONLY | O_TMPFILE);
        }
#endif
        is_created_ = file_.is_open();
        grant_access();
    }

    PosixWriter(PosixWriter&&) noexcept = default;
    PosixWriter(const PosixWriter&) = delete;
    PosixWriter& operator=(PosixWriter&&) = delete;
    PosixWriter& operator=(const PosixWriter&) = delete;

    ~PosixWriter() {
        if (folder_.is_open() && !temporary_.empty()) {
            ::unlinkat(folder_.get(), temporary_.c_str(), 0);
        }
    }

    void write(std::string_view bytes) {
        while (!bytes.empty()) {
            need_file();
            const ssize_t written = ::write(file_.get(), bytes.data(), std::min(bytes.size(), slice_bytes));
            if (written >= 0) {
                bytes.remove_prefix(static_cast<std::size_t>(written));
                start_writeback(written);
            } else if (errno != EINTR) {
                file_ = {};  // A file with a hole in it must never be committed.
                throw_system_error("write", path_);
            }
        }
    }

    void commit() {
        const std::string name(base_name(path_));
        const bool is_made_in_place = !is_created_ && mode_ == WriteMode::if_absent;
        is_made_in_place ? create(name) : need_file();
        const Descriptor file = std::move(file_);
        finish_flush();
        sync(file, path_);
        if (!is_made_in_place && !publish(file, name)) {
            throw_system_error("create", path_);
        }
        temporary_.clear();
        sync_folder(folder_, path_);
    }

private:
    static constexpr std::size_t slice_bytes = 2 << 20;
    static constexpr off_t flush_bytes = 32 << 20;

    static bool can_name_descriptors() {
        static const bool can = ::access("/proc/self/fd", X_OK) == 0;
        return can;
    }

    void grant_access() const {
        if (access_ && file_.is_open()) {
            table_access::grant(file_, *access_);
        }
    }

    void create(const std::string& name) {
        is_created_ = true;
        file_ = open_at(folder_.get(), name, O_WRONLY | O_CREAT | O_EXCL);
        if (!file_.is_open()) {
            throw_system_error("create", path_);
        }
        grant_access();
    }

    void need_file() {
        if (!is_created_) {
            temporary_ = temporary_name();
            create(temporary_);
        }
    }

    /// Sets the disk to work on each full slice, so that `commit` has little left to wait for.
    /// A failure here shows in that sync.
    void start_writeback(off_t written) {
        unstarted_bytes_ += written;
        if (std::cmp_less(unstarted_bytes_, slice_bytes)) {
            return;
        }
#ifdef SYNC_FILE_RANGE_WRITE
        ::sync_file_range(file_.get(), started_bytes_, unstarted_bytes_, SYNC_FILE_RANGE_WRITE);
#endif
        started_bytes_ += std::exchange(unstarted_bytes_, 0);
        start_flush();
    }

    /// A disk may hold all that it was sent in a cache of its own, so a large file is also synced as it grows.
    void start_flush() {
        const bool is_busy = flush_.valid() && flush_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
        if (is_busy || started_bytes_ - flushed_bytes_ < flush_bytes) {
            return;
        }
        finish_flush();
        flushed_bytes_ = started_bytes_;
        const Executor::Team team = Executor::current().team(Work::waiting, 2);
        if (Descriptor copy(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)); copy.is_open() && team.size() > 1) {
            flush_ = team.start([team, file = std::move(copy), path = path_] { sync(file, path); });
        }
    }

    /// The system reports a lost write to one sync only, so after that the file must never be committed.
    void finish_flush() {
        if (flush_.valid()) {
            Descriptor file = std::move(file_);
            flush_.get();
            file_ = std::move(file);
        }
    }

    static std::string temporary_name() { return ".dredge-" + random_hex(24) + ".tmp"; }

    bool publish(const Descriptor& file, const std::string& name) {
        if (temporary_.empty()) {
            if (link(file, name)) {
                return true;
            }
            if (errno != EEXIST || mode_ == WriteMode::if_absent) {
                return false;
            }
            temporary_ = temporary_name();
            if (!link(file, temporary_)) {
                return false;
            }
        }
        if (mode_ == WriteMode::if_absent) {
            return rename_if_absent(folder_.get(), temporary_, folder_.get(), name);
        }
        return ::renameat(folder_.get(), temporary_.c_str(), folder_.get(), name.c_str()) == 0;
    }

    [[nodiscard]] bool link(const Descriptor& file, const std::string& name) const {
        const std::string unnamed = "/proc/self/fd/" + std::to_string(file.get());
        return ::linkat(AT_FDCWD, unnamed.c_str(), folder_.get(), name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    }

    std::string path_;
    WriteMode mode_;
    std::optional<table_access::Access> access_;
    Descriptor folder_;
    Descriptor file_;
    bool is_created_ = false;
    std::string temporary_;
    off_t started_bytes_ = 0;
    off_t unstarted_bytes_ = 0;
    off_t flushed_bytes_ = 0;
    std::future<void> flush_;
};

}  // namespace dredge::detail
