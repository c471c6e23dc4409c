#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/duration.hpp>
#include <dredge/fs/detail/certificates.hpp>
#include <dredge/iceberg/catalogs/options.hpp>
#include <dredge/iceberg/catalogs/postgres.hpp>
#include <dredge/iceberg/detail/catalogs/connection_pool.hpp>

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {
namespace detail {

/// libpq would quote a part of a bad URL, or take a part of a password for the host and quote that.
inline void require_postgres_url(const std::string& url) {
    std::string_view rest = url;
    const bool has_scheme = take_prefix(rest, "postgresql://") || take_prefix(rest, "postgres://");
    const std::string_view before_query = rest.substr(0, rest.find('?', std::min(rest.find('/'), rest.size())));
    const auto at = before_query.rfind('@');
    const bool is_clear = at == std::string_view::npos || at == before_query.find_first_of("@/?");
    const std::unique_ptr<PQconninfoOption, decltype(&::PQconninfoFree)> parsed(::PQconninfoParse(url.c_str(), nullptr),
                                                                                ::PQconninfoFree);
    if (!has_scheme || !is_clear || !parsed) {
        throw Error(ErrorKind::invalid_argument, "",
                    "a PostgreSQL URL is like postgresql://USER@HOST:PORT/DATABASE, with libpq's parameters; give a "
                    "password in PGPASSWORD, or percent-encode it");
    }
}

/// libpq leaves "sslrootcert=system" to OpenSSL, which looks only where it was built.
inline bool wants_system_certificates(const std::string& url) {
    const std::string setting = lower_case(url).find("sslrootcert=") == std::string::npos
                                    ? "sslrootcert=" + first_variable({"PGSSLROOTCERT"})
                                    : url;
    return (setting + "&").find("sslrootcert=system&") != std::string::npos;
}

class PostgresConnection {
public:
    PostgresConnection(const std::string& url, Duration timeout) : name_(without_password(url)), timeout_(timeout) {
        const std::string seconds = std::to_string(std::clamp<Duration::rep>(timeout.count() / 1000, 2, 10));
        const std::string certificates = wants_system_certificates(url) ? system_certificates() : "";
        // The URL overrides what comes before it. An empty value is passed over.
        const std::array<const char*, 7> keys{
            "connect_timeout", "fallback_application_name", "dbname", "client_encoding", "sslrootcert", "sslmode"};
        const std::array<const char*, 7> values{seconds.c_str(),      "dredge",
                                                url.c_str(),          "UTF8",
                                                certificates.c_str(), certificates.empty() ? "" : "verify-full"};
        connection_.reset(::PQconnectdbParams(keys.data(), values.data(), 1));
        if (::PQstatus(connection_.get()) != CONNECTION_OK) {
            const std::string message = "cannot connect: " + last_error();
            // libpq gives no code here. A password that the server has turned down is not tried again.
            const bool is_login = ::PQconnectionNeedsPassword(connection_.get()) != 0 ||
                                  (::PQconnectionUsedPassword(connection_.get()) != 0 &&
                                   message.find("closed the connection") == std::string::npos);
            throw is_login ? Error::denied(name_, message) : Error(ErrorKind::io, name_, message);
        }
    }

    [[nodiscard]] SqlResult run(const SqlStatement& sql) const {
        std::vector<const char*> values;
        for (const std::string& value : sql.values) {
            if (value.find('\0') != std::string::npos) {
                throw Error(ErrorKind::invalid_argument, name_, "PostgreSQL has no text with a NUL in it");
            }
            values.push_back(value.c_str());
        }
        if (::PQsendQueryParams(connection_.get(), sql.text.c_str(), static_cast<int>(values.size()), nullptr,
                                values.data(), nullptr, nullptr, 0) == 0) {
            throw Error(ErrorKind::io, name_, "no reply: " + last_error());
        }
        SqlResult result;
        // The commit comes after the statement's own result, and can still fail.
        while (const Reply reply = next_reply()) {
            const ExecStatusType status = ::PQresultStatus(reply.get());
            if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
                fail(*reply, sql.is_update);
            }
            result = result_of(*reply);
        }
        return result;
    }

private:
    using Reply = std::unique_ptr<PGresult, decltype(&::PQclear)>;

    [[nodiscard]] std::string last_error() const {
        return std::string(trim(split(::PQerrorMessage(connection_.get()), '\n').front()));
    }

    /// libpq's own call would wait for ever.
    [[nodiscard]] Reply next_reply() const {
        while (::PQisBusy(connection_.get()) != 0) {
            pollfd socket{.fd = ::PQsocket(connection_.get()), .events = POLLIN, .revents = 0};
            if (::poll(&socket, 1, static_cast<int>(std::min<Duration::rep>(timeout_.count(), INT_MAX))) == 0) {
                throw Error(ErrorKind::io, name_, "no reply in " + format_duration(timeout_));
            }
            if (::PQconsumeInput(connection_.get()) == 0) {
                throw Error(ErrorKind::io, name_, "no reply: " + last_error());
            }
        }
        return {::PQgetResult(connection_.get()), ::PQclear};
    }

    static SqlResult result_of(PGresult& reply) {
        SqlResult result{.changed = parse_integer<std::int64_t>(::PQcmdTuples(&reply)).value_or(0)};
        for (int column = 0; column < ::PQnfields(&reply); ++column) {
            result.columns.emplace_back(::PQfname(&reply, column));
        }
        for (int row = 0; row < ::PQntuples(&reply); ++row) {
            std::vector<std::string>& values = result.rows.emplace_back();
            for (int column = 0; column < ::PQnfields(&reply); ++column) {
                values.emplace_back(::PQgetvalue(&reply, row, column));
            }
        }
        return result;
    }

    /// Only the classes of error that are raised before a commit prove that there was none.
    [[noreturn]] void fail(const PGresult& reply, bool is_update) const {
        const auto field = [&](int code) {
            const char* text = ::PQresultErrorField(&reply, code);
            return std::string(text == nullptr ? "" : text);
        };
        const std::string state = field(PG_DIAG_SQLSTATE);
        const std::string message = state.empty() ? "no reply: " + last_error()
                                                  : "the server answered " + in_quotes(field(PG_DIAG_MESSAGE_PRIMARY));
        const auto is_in_class = [&](std::string_view start) { return state.starts_with(start); };
        if (state == "42P01") {
            throw Error(ErrorKind::not_found, name_, message);
        }
        if (is_update && (state == "40001" || state == "40P01")) {
            throw Error(ErrorKind::conflict, name_, message);
        }
        if (std::ranges::any_of(std::array{"22", "23", "25", "42", "55", "P0"}, is_in_class)) {
            throw is_update ? Error(ErrorKind::refused, name_, message) : Error::denied(name_, message);
        }
        throw Error(ErrorKind::io, name_, message);
    }

    std::string name_;
    Duration timeout_;
    std::unique_ptr<PGconn, decltype(&::PQfinish)> connection_{nullptr, ::PQfinish};
};

}  // namespace detail

DREDGE_INLINE SqlDatabase postgres_database(const std::string& url, const SqlOptions& options) {
    using Connection = detail::PostgresConnection;
    detail::require_postgres_url(url);
    const auto pool = std::make_shared<detail::ConnectionPool<Connection>>(
        [url, timeout = options.timeout] { return std::make_unique<Connection>(url, timeout); }, options.clock);
    return {without_password(url), [pool](const SqlStatement& sql) {
                const auto run = [&](const Connection& connection) { return connection.run(sql); };
                return sql.is_update ? pool->once(run) : pool->with_retries(run);
            }};
}

}  // namespace dredge::iceberg
