#pragma once

#include <dredge/core/path.hpp>
#include <dredge/tier/detail/folder/reserve.hpp>
#include <dredge/tier/index.hpp>

#include <sys/file.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::tier::detail {

/// The connection of a `SqliteIndex`, for one thread at a time.
///
/// Processes share an SQLite file through a second one, which a full disk has no room for. Then each transaction
/// opens the index for itself alone, and closes it again.
class Connection {
public:
    Connection(const std::string& folder, bool create, bool sync)
        // SQLite would take a path that starts with "file:" for a URI.
        : path_(join_path(folder.starts_with('/') ? folder : "./" + folder, "index.db")),
          flags_(SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0)),
          sync_(sync),
          reserve_(folder) {
        connect();
        close_if_alone();
    }

    void read(const Transaction& transaction) { run("BEGIN", transaction); }

    void write(const Transaction& transaction) {
        if (reserve_.top_up()) {
            run("BEGIN IMMEDIATE", transaction);
            return;
        }
        const Reserve::Loan loan(reserve_);
        run("BEGIN IMMEDIATE", transaction);
        empty_log();
    }

private:
    void run(std::string_view begin, const Transaction& transaction) {
        Sql& sql = connect();
        try {
            sql.run(begin);
            transaction(sql);
            sql.run("COMMIT");
        } catch (...) {
            sql.roll_back();
            close_if_alone();
            throw;
        }
        close_if_alone();
    }

    Sql& connect() {
        while (!sql_) {
            dredge::detail::Descriptor turn = is_alone_ ? wait_for_turn() : dredge::detail::Descriptor();
            if (try_to_open(false, ErrorKind::io)) {
                break;
            }
            // A conflict is with a process that has found room for sharing.
            if (std::exchange(is_alone_, true) && try_to_open(true, ErrorKind::conflict)) {
                turn_ = std::move(turn);
            }
        }
        return *sql_;
    }

    /// Two that ask SQLite for the file alone at once would each keep the other out.
    [[nodiscard]] dredge::detail::Descriptor wait_for_turn() const {
        const std::string path = join_path(dredge::detail::parent_path(path_), "index.lock");
        dredge::detail::Descriptor file = dredge::detail::open_at(AT_FDCWD, path, O_RDONLY);
        ::flock(file.get(), LOCK_EX);
        return file;
    }

    bool try_to_open(bool is_alone, ErrorKind expected_failure) {
        try {
            open(is_alone);
            return true;
        } catch (const Error& error) {
            if (error.kind() != expected_failure) {
                throw;
            }
            return false;
        }
    }

    void open(bool is_alone) {
        Sql sql(path_, flags_);
        sql.script(is_alone ? "PRAGMA busy_timeout = 20; PRAGMA locking_mode = EXCLUSIVE"
                            : "PRAGMA busy_timeout = 600000");
        sql.script("PRAGMA journal_mode = WAL; PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 16777216");
        // Where WAL cannot be had, SQLite silently keeps its rollback journal, which only EXTRA makes durable.
        sql.script(sync_ ? "PRAGMA synchronous = EXTRA" : "PRAGMA synchronous = OFF");
        sql_.emplace(std::move(sql));
        is_alone_ = is_alone;
    }

    void close_if_alone() {
        if (is_alone_) {
            sql_.reset();
            turn_ = {};
        }
    }

    /// Gives back what the commit took. The commit stands even if this fails, and the next one tries again.
    void empty_log() {
        try {
            if (sql_) {
                sql_->script("PRAGMA wal_checkpoint(TRUNCATE)");
            }
        } catch (const Error&) {
            return;
        }
    }

    std::string path_;
    int flags_;
    bool sync_;
    Reserve reserve_;
    dredge::detail::Descriptor turn_;
    std::optional<Sql> sql_;
    bool is_alone_ = false;
};

}  // namespace dredge::tier::detail
