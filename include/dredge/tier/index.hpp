#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/error.hpp>

#include <sqlite3.h>

#include <cerrno>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

static_assert(SQLITE_VERSION_NUMBER >= 3'037'000, "dredge::tier needs SQLite 3.37 or later");

namespace dredge::tier {

/// Runs SQL on one SQLite connection. Values are always bound to `?` parameters. An `Index` only makes
/// one and hands it on; the tables that the volume keeps in it are internal.
class Sql {
public:
    /// The result of a query. A statement has one at a time.
    class Rows {
    public:
        Rows(const Sql& sql, sqlite3_stmt* statement) : sql_(&sql), statement_(statement, ::sqlite3_reset) {}

        /// Moves to the first row, and then to each next one. False at the end.
        bool next() { return sql_->check(::sqlite3_step(statement_.get())) == SQLITE_ROW; }

        /// Null reads as 0, or as empty text.
        [[nodiscard]] std::int64_t integer(int column) const {
            return ::sqlite3_column_int64(statement_.get(), column);
        }
        [[nodiscard]] std::uint64_t size(int column) const { return static_cast<std::uint64_t>(integer(column)); }
        [[nodiscard]] Time time(int column) const { return Time{Duration{integer(column)}}; }

        [[nodiscard]] std::string text(int column) const {
            const auto* bytes = static_cast<const char*>(::sqlite3_column_blob(statement_.get(), column));
            return bytes == nullptr
                       ? ""
                       : std::string(bytes, static_cast<std::size_t>(::sqlite3_column_bytes(statement_.get(), column)));
        }

    private:
        const Sql* sql_;
        std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
    };

    /// `flags` are those of `sqlite3_open_v2`.
    Sql(std::string path, int flags) : path_(std::move(path)) {
        if (::sqlite3_threadsafe() == 0) {
            throw Error(ErrorKind::unsupported, path_, "this SQLite was built without threads; link another");
        }
        sqlite3* db = nullptr;
        const int code = ::sqlite3_open_v2(path_.c_str(), &db, flags, nullptr);
        db_.reset(db);
        check(code);
        // Otherwise SQLite compiles some statements again whenever a parameter changes.
        check(::sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr));
    }

    template <class... Values>
    [[nodiscard]] Rows query(std::string_view text, const Values&... values) {
        sqlite3_stmt* statement = prepared(text);
        [[maybe_unused]] int position = 0;
        (check(bind(statement, ++position, values)), ...);
        return {*this, statement};
    }

    /// Returns how many rows the statement itself changed.
    template <class... Values>
    std::int64_t run(std::string_view text, const Values&... values) {
        query(text, values...).next();
        return ::sqlite3_changes64(db_.get());
    }

    /// Returns the id of the new row.
    template <class... Values>
    std::int64_t insert(std::string_view text, const Values&... values) {
        run(text, values...);
        return ::sqlite3_last_insert_rowid(db_.get());
    }

    /// The first column of the first row, or 0 if there is none.
    template <class... Values>
    [[nodiscard]] std::int64_t number(std::string_view text, const Values&... values) {
        Rows rows = query(text, values...);
        return rows.next() ? rows.integer(0) : 0;
    }

    /// Runs several statements that have no parameters.
    void script(const char* text) { check(::sqlite3_exec(db_.get(), text, nullptr, nullptr, nullptr)); }

    /// Undoes the open transaction, if there is one.
    void roll_back() noexcept { ::sqlite3_exec(db_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

    /// Throws `corrupt` with the index's path, or `io` if the disk failed: SQLite calls that corruption too.
    [[noreturn]] void throw_damaged(std::string_view problem) const {
        if (const int code = disk_error(); code != 0) {
            throw Error(ErrorKind::io, path_, "cannot read the index: " + std::generic_category().message(code));
        }
        throw Error(ErrorKind::corrupt, path_,
                    "the index is damaged (" + std::string(problem) +
                        "); copy out what get can still read, and recover the rest from the tier into a new folder");
    }

private:
    using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

    /// The `errno` with which the disk last failed under the index or its log, or 0.
    [[nodiscard]] int disk_error() const {
        for (const int which : {SQLITE_FCNTL_FILE_POINTER, SQLITE_FCNTL_JOURNAL_POINTER}) {
            sqlite3_file* file = nullptr;
            ::sqlite3_file_control(db_.get(), "main", which, static_cast<void*>(&file));
            int code = 0;
            if (file != nullptr && file->pMethods != nullptr) {
                file->pMethods->xFileControl(file, SQLITE_FCNTL_LAST_ERRNO, &code);
            }
            if (code == EIO || code == ENXIO) {
                return code;
            }
        }
        return 0;
    }

    int check(int code) const {
        if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) {
            return code;
        }
        const std::string cause = ::sqlite3_errmsg(db_.get());
        if (code == SQLITE_BUSY) {
            throw Error(ErrorKind::conflict, path_, "another process has held the index for too long; try again");
        }
        if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
            throw_damaged(cause);
        }
        throw Error(code == SQLITE_ERROR ? ErrorKind::corrupt : ErrorKind::io, path_, "cannot use the index: " + cause);
    }

    sqlite3_stmt* prepared(std::string_view text) {
        auto found = statements_.find(text);
        if (found == statements_.end()) {
            sqlite3_stmt* statement = nullptr;
            check(::sqlite3_prepare_v2(db_.get(), text.data(), static_cast<int>(text.size()), &statement, nullptr));
            found = statements_.emplace(text, Statement(statement, ::sqlite3_finalize)).first;
        }
        return found->second.get();
    }

    template <std::integral Integer>
    static int bind(sqlite3_stmt* statement, int position, Integer value) {
        return ::sqlite3_bind_int64(statement, position, static_cast<sqlite3_int64>(value));
    }

    static int bind(sqlite3_stmt* statement, int position, Time time) {
        return bind(statement, position, time.time_since_epoch().count());
    }

    static int bind(sqlite3_stmt* statement, int position, std::string_view text) {
        // A null pointer would bind NULL.
        text = text.empty() ? "" : text;
        return ::sqlite3_bind_text64(statement, position, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    }

    std::string path_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr, ::sqlite3_close};
    std::map<std::string, Statement, std::less<>> statements_;
};

using Transaction = std::function<void(Sql&)>;

/// Holds a lock until its last copy is gone. It is null if the lock was not to be had.
using Lock = std::shared_ptr<void>;

/// The policy that keeps a volume's tables and job locks.
///
/// It is a cheap handle: copies reach the same tables, from any thread, and so do other processes.
/// Failures are thrown as `Error`. `testing::check_index_laws` checks a model.
///
/// - `read(transaction)` runs it on one unchanging view.
/// - `write(transaction)` runs it as the only writer, and commits durably. If the transaction throws,
///   nothing changes. If the commit fails, all of it or none of it has landed.
/// - Transactions do not nest.
/// - `try_lock(number)` takes one of 2^62 locks, without waiting. It excludes every other taker, on
///   the same thread too, and ends when its process does. `is_locked(number)` only looks.
template <class I>
concept Index = std::copy_constructible<I> && requires(const I& index, const Transaction& transaction) {
    index.read(transaction);
    index.write(transaction);
    { index.try_lock(std::int64_t{}) } -> std::same_as<Lock>;
    { index.is_locked(std::int64_t{}) } -> std::same_as<bool>;
};

}  // namespace dredge::tier
