#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/duration.hpp>
#include <dredge/iceberg/detail/catalogs/hive_client.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace dredge::iceberg::detail {

/// The exclusive lock that Iceberg's writers take on a table. Not every metastore drops one that is left behind.
class HiveLock {
public:
    HiveLock(HiveClient& client, const Identifier& name)
        : client_(&client), database_(lower_case(database_of(name))), table_(lower_case(name.table)) {}

    /// Calls `action` while it holds the lock. Throws `refused` if another client holds that for too long, `conflict`
    /// if it is worth asking again, and `io` if it cannot give it up.
    template <class Action>
    void hold(Action action) {
        try {
            acquire();
            action();
        } catch (...) {
            release();
            throw;
        }
        release();
    }

    /// Starts its time anew. Throws `conflict` if it has run out.
    void require_held() const {
        try {
            client_->ask("heartbeat", request_for(id_.value()), 1);
        } catch (const Error& error) {
            throw error.kind() == ErrorKind::not_found ? Error(ErrorKind::conflict, error.path(), error.message())
                                                       : error;
        }
    }

private:
    using Value = ThriftValue;

    static constexpr std::int64_t acquired = 1;
    static constexpr std::int64_t waiting = 2;

    static Value request_for(std::int64_t id) { return Value::record({{1, Value::record({{1, Value::i64(id)}})}}); }

    void acquire() {
        std::int64_t state = ask_for_it();
        const auto is_settled = [&] {
            state = client_->ask("check_lock", request_for(id_.value()))[2].number;
            return state != waiting || is_stopped();
        };
        if (state == waiting) {
            client_->keep_trying(is_settled);
        }
        if (state != acquired && is_stopped()) {
            throw Error(ErrorKind::cancelled, client_->url(), "stopped before the commit; nothing was changed");
        }
        if (state != acquired) {
            throw Error(ErrorKind::refused, client_->url(),
                        "another client has held the lock of " + shown_name() + " for " +
                            format_duration(client_->options().timeout) + "; nothing was changed");
        }
    }

    /// Also of one that is still waiting. Any answer will do, since a second try finds no such lock.
    void release() {
        const auto is_released = [&] {
            std::optional<Error> error;
            contain(error, "", [&] {
                if (const std::optional<std::int64_t> id = id_ ? id_ : find_own()) {
                    client_->send("unlock", request_for(*id));
                }
            });
            return !error;
        };
        if (may_exist_ && !client_->keep_trying(is_released)) {
            throw Error(ErrorKind::io, client_->url(),
                        "the lock of " + shown_name() +
                            " may be left behind, and block its writers; in SHOW LOCKS its agent is " + agent_);
        }
    }

    [[nodiscard]] std::string shown_name() const { return in_quotes(database_ + "." + table_); }

    /// Gives its state.
    std::int64_t ask_for_it() {
        constexpr std::int32_t exclusive = 3;
        constexpr std::int32_t table_level = 2;
        const std::string& user = client_->options().user;
        const Value component = Value::record({{1, Value::i32(exclusive)},
                                               {2, Value::i32(table_level)},
                                               {3, Value::string(database_)},
                                               {4, Value::string(table_)}});
        const Value request = Value::record({{1, Value::list(Value::T_STRUCT, {component})},
                                             {3, Value::string(user.empty() ? "dredge" : user)},
                                             {4, Value::string("dredge")},
                                             {5, Value::string(agent_)}});
        Value result;
        try {
            result = client_->send("lock", Value::record({{1, request}}));
        } catch (const NoReply& error) {
            may_exist_ = true;
            throw Error(ErrorKind::conflict, error.path(), error.message());
        } catch (const Error& error) {
            // As from a metastore without its lock tables. It would only recur.
            throw Error(ErrorKind::refused, error.path(), error.message());
        }
        if (const auto cause = HiveClient::exception_in(result)) {
            throw Error(ErrorKind::refused, client_->url(), "the metastore answered lock with " + in_quotes(*cause));
        }
        may_exist_ = true;
        id_ = result[0][1].number;
        return result[0][2].number;
    }

    /// After a lost reply.
    [[nodiscard]] std::optional<std::int64_t> find_own() const {
        const Value request = Value::record({{1, Value::string(database_)}, {2, Value::string(table_)}});
        const Value shown = client_->send("show_locks", Value::record({{1, request}}));
        for (const Value& lock : shown[0][1].items) {
            if (lock[13].text == agent_) {
                return lock[1].number;
            }
        }
        return std::nullopt;
    }

    HiveClient* client_;
    std::string database_;
    std::string table_;
    std::string agent_ = "dredge-" + random_uuid();
    bool may_exist_ = false;
    std::optional<std::int64_t> id_;
};

}  // namespace dredge::iceberg::detail
