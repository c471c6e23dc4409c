#pragma once

#include <dredge/iceberg/catalogs/hive_options.hpp>
#include <dredge/iceberg/detail/catalogs/connection_pool.hpp>
#include <dredge/iceberg/detail/catalogs/metastores.hpp>
#include <dredge/iceberg/detail/catalogs/thrift_connection.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// The metastore's calls, by the field ids of hive_metastore.thrift. Any thread may use it.
class HiveClient {
public:
    using Value = ThriftValue;

    HiveClient(const std::string& url, HiveOptions options)
        : addresses_(ThriftAddress::parse(url)),
          options_(std::move(options)),
          pool_([this] { return connect(); }, options_.clock) {
        options_.user = options_.user.empty() ? first_variable({"HADOOP_USER_NAME"}) : options_.user;
    }

    [[nodiscard]] const HiveOptions& options() const { return options_; }
    [[nodiscard]] std::string url() const { return addresses_.front().url(); }

    /// For a call that may be made twice. `no_such_object` is the id of the exception that says so, if it has one.
    Value ask(const std::string& method, const Value& arguments, std::int16_t no_such_object = -1) {
        const Value result =
            pool_.with_retries([&](ThriftConnection& connection) { return connection.call(method, arguments); });
        if (const std::optional<std::string> cause = exception_in(result)) {
            const std::string message = "the metastore answered " + method + " with " + in_quotes(*cause);
            if (!result[no_such_object].is_absent()) {
                throw Error(ErrorKind::not_found, url(), message);
            }
            throw is_denial(*cause) ? Error::denied(url(), message) : Error(ErrorKind::io, url(), message);
        }
        return result[0];
    }

    /// Calls `is_done()`, with growing pauses, until it says so or the time is up. Returns its last answer.
    template <class IsDone>
    bool keep_trying(IsDone is_done) const {  // NOLINT(modernize-use-nodiscard): some callers only wait.
        const Time deadline = options_.clock.now() + options_.timeout;
        for (std::int64_t tries = 0; !is_done(); ++tries) {
            if (options_.clock.now() >= deadline) {
                return false;
            }
            Backoff{.first = Duration{20}, .longest = Duration{1000}}.wait(options_.clock, tries);
        }
        return true;
    }

    /// One try. It gives the whole result.
    Value send(const std::string& method, const Value& arguments) {
        return pool_.once([&](ThriftConnection& connection) { return connection.call(method, arguments); });
    }

    /// Each exception has its message first.
    static std::optional<std::string> exception_in(const Value& result) {
        const auto thrown = std::ranges::find_if(result.items, [](const Value& field) { return field.id != 0; });
        return thrown == result.items.end() ? std::nullopt : std::optional((*thrown)[1].text);
    }

    /// The protocol has no exception for it. These are the words of Hadoop, Hive's own authorizers and Ranger.
    static bool is_denial(const std::string& cause) {
        const std::string words = lower_case(cause);
        return words.find("permission denied") != std::string::npos ||
               words.find("accesscontrolexception") != std::string::npos;
    }

    Value table(const Identifier& name) {
        const Value request =
            Value::record({{1, Value::string(database_of(name))}, {2, Value::string(name.table)}, {3, capabilities()}});
        Value found = ask("get_table_req", Value::record({{1, request}}), 2)[1];
        if (lower_case(entry_of(found).name.text()) != lower_case(name.text())) {
            throw Error(ErrorKind::not_found, url(), "the metastore has no table " + in_quotes(name.text()));
        }
        return found;
    }

    std::vector<Value> tables(const std::string& database, std::span<const Value> names) {
        const Value request = Value::record({{1, Value::string(database)},
                                             {2, Value::list(Value::T_STRING, {names.begin(), names.end()})},
                                             {3, capabilities()}});
        return ask("get_table_objects_by_name_req", Value::record({{1, request}}), 3)[1].items;
    }

    static constexpr std::int16_t parameters_field = 9;

    static MetastoreEntry entry_of(const Value& table) {
        const Value& storage = table[7];
        return {.name = {{table[2].text}, table[1].text},
                .parameters = table[parameters_field].properties(),
                .location = storage[2].text,
                .input_format = storage[3].text,
                .serde_parameters = storage[7][3].properties()};
    }

private:
    /// Without INSERT_ONLY_TABLES, Hive 3 fails every request that would show such a table.
    static Value capabilities() { return Value::record({{1, Value::list(Value::T_I32, {Value::i32(2)})}}); }

    [[nodiscard]] std::unique_ptr<ThriftConnection> connect() const {
        for (std::size_t i = 0;; ++i) {
            try {
                auto connection = std::make_unique<ThriftConnection>(addresses_[i], options_.timeout);
                if (!options_.user.empty()) {
                    const Value no_groups = Value::list(Value::T_STRING, {});
                    static_cast<void>(connection->call(
                        "set_ugi", Value::record({{1, Value::string(options_.user)}, {2, no_groups}})));
                }
                return connection;
            } catch (const Error&) {
                if (i + 1 == addresses_.size()) {
                    throw;
                }
            }
        }
    }

    std::vector<ThriftAddress> addresses_;
    HiveOptions options_;
    ConnectionPool<ThriftConnection> pool_;
};

}  // namespace dredge::iceberg::detail
