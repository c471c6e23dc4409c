#pragma once

#include <dredge/fs/detail/descriptor.hpp>
#include <dredge/tier/detail/folder/connection.hpp>
#include <dredge/tier/index.hpp>

#include <fcntl.h>

#include <memory>
#include <mutex>
#include <string>

namespace dredge::tier {

struct IndexOptions {
    bool create = false;
    /// Without it a power failure can lose data, so it is only for tests.
    bool sync = true;
};

/// The `Index` in the file "index.db" of a local folder. Locks are the kernel's, on single bytes of
/// the empty file "index.lock", so a killed process leaves none behind. It works on a full disk, for which it keeps
/// some space in "index.db-reserve".
class SqliteIndex {
public:
    explicit SqliteIndex(const std::string& folder, const IndexOptions& options = {}) {
        if (options.create) {
            dredge::detail::make_folders(folder);
        }
        state_ = std::make_shared<State>(folder, options);
    }

    void read(const Transaction& transaction) const {
        const std::scoped_lock lock(state_->mutex);
        state_->connection.read(transaction);
    }

    void write(const Transaction& transaction) const {
        const std::scoped_lock lock(state_->mutex);
        state_->connection.write(transaction);
    }

    [[nodiscard]] Lock try_lock(std::int64_t number) const {
        const auto file = std::make_shared<dredge::detail::Descriptor>(open_lock_file());
        struct ::flock range = byte_at(number);
        if (::fcntl(file->get(), F_OFD_SETLK, &range) == 0) {
            return file;
        }
        if (errno != EAGAIN && errno != EACCES) {
            dredge::detail::throw_system_error("lock", state_->lock_path);
        }
        return nullptr;
    }

    [[nodiscard]] bool is_locked(std::int64_t number) const {
        struct ::flock range = byte_at(number);
        if (::fcntl(open_lock_file().get(), F_OFD_GETLK, &range) != 0) {
            dredge::detail::throw_system_error("test a lock on", state_->lock_path);
        }
        return range.l_type != F_UNLCK;
    }

private:
    struct State {
        State(const std::string& folder, const IndexOptions& options)
            : connection(folder, options.create, options.sync), lock_path(join_path(folder, "index.lock")) {}

        std::mutex mutex;
        detail::Connection connection;
        std::string lock_path;
    };

    static struct ::flock byte_at(std::int64_t number) {
        struct ::flock range{};
        range.l_type = F_WRLCK;
        range.l_whence = SEEK_SET;
        range.l_start = number;
        range.l_len = 1;
        return range;
    }

    [[nodiscard]] dredge::detail::Descriptor open_lock_file() const {
        auto file = dredge::detail::open_at(AT_FDCWD, state_->lock_path, O_RDWR | O_CREAT);
        if (!file.is_open()) {
            dredge::detail::throw_system_error("open", state_->lock_path);
        }
        return file;
    }

    std::shared_ptr<State> state_;
};

}  // namespace dredge::tier
