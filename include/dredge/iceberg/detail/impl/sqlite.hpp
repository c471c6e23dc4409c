#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/fs/stores.hpp>
#include <dredge/iceberg/catalogs/sqlite.hpp>

#include <sqlite3.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <string>
#include <utility>

namespace dredge::iceberg {
namespace detail {

/// One statement's connection. None is kept, so that a file which is replaced or restored is seen at once.
class SqliteConnection {
public:
    SqliteConnection(std::string file, Duration timeout, bool is_update)
        : file_(std::move(file)), is_update_(is_update) {
        sqlite3* database = nullptr;
        const int code = ::sqlite3_open_v2(file_.c_str(), &database, SQLITE_OPEN_READWRITE, nullptr);
        database_.reset(database);
        check(code);
        ::sqlite3_busy_timeout(database, static_cast<int>(std::min<Duration::rep>(timeout.count(), INT_MAX)));
    }

    [[nodiscard]] SqlResult run(const SqlStatement& sql) const {
        sqlite3_stmt* statement = nullptr;
        const int code = ::sqlite3_prepare_v2(database_.get(), sql.text.c_str(), -1, &statement, nullptr);
        const std::unique_ptr<sqlite3_stmt, decltype(&::sqlite3_finalize)> owner(statement, ::sqlite3_finalize);
        check(code);
        for (int position = 0; const std::string& value : sql.values) {
            check(::sqlite3_bind_text64(statement, ++position, value.data(), value.size(), nullptr, SQLITE_UTF8));
        }
        SqlResult result;
        const int width = ::sqlite3_column_count(statement);
        for (int column = 0; column < width; ++column) {
            result.columns.emplace_back(::sqlite3_column_name(statement, column));
        }
        while (check(::sqlite3_step(statement)) == SQLITE_ROW) {
            std::vector<std::string>& row = result.rows.emplace_back();
            for (int column = 0; column < width; ++column) {
                const auto* bytes = static_cast<const char*>(::sqlite3_column_blob(statement, column));
                row.emplace_back(bytes, bytes + ::sqlite3_column_bytes(statement, column));
            }
        }
        result.changed = ::sqlite3_changes(database_.get());
        return result;
    }

private:
    // NOLINTNEXTLINE(modernize-use-nodiscard): only a step has a result to look at.
    int check(int code) const {
        if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) {
            return code;
        }
        const std::string cause = ::sqlite3_errmsg(database_.get());
        throw Error(kind_of(code, cause), file_, "cannot use the catalog: " + cause);
    }

    [[nodiscard]] ErrorKind kind_of(int code, const std::string& cause) const {
        if (cause.starts_with("no such table")) {
            return ErrorKind::not_found;
        }
        if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_ERROR) {
            return ErrorKind::corrupt;
        }
        const bool has_changed_nothing = code == SQLITE_BUSY || code == SQLITE_READONLY || code == SQLITE_CONSTRAINT;
        return is_update_ && has_changed_nothing ? ErrorKind::refused : ErrorKind::io;
    }

    std::string file_;
    bool is_update_;
    std::unique_ptr<sqlite3, decltype(&::sqlite3_close)> database_{nullptr, ::sqlite3_close};
};

}  // namespace detail

DREDGE_INLINE SqlDatabase sqlite_database(const std::string& file, const SqlOptions& options) {
    const std::string path = Stores().canonical(file);
    if (!PosixFs{}.stat(path)) {
        throw Error(ErrorKind::not_found, path,
                    "there is no such catalog; in a URL, sqlite:///FILE is relative and sqlite:////FILE is absolute");
    }
    return {path, [path, timeout = options.timeout](const SqlStatement& sql) {
                return detail::SqliteConnection(path, timeout, sql.is_update).run(sql);
            }};
}

}  // namespace dredge::iceberg
