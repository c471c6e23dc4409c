#include <dredge/fs/posix.hpp>
#include <dredge/fs/stores.hpp>
#include <dredge/properties.hpp>
#include <dredge/properties/client.hpp>
#include <dredge/properties/server.hpp>

#include "command.hpp"
#include "commands.hpp"
#include "console.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <semaphore>

namespace dredge::cli {
namespace {

using Store = properties::PropertyStore<properties::RocksKv>;
using OptionalText = std::optional<std::string>;

struct Credentials {
    std::string user;
    std::string password;
};

/// A folder or a server, and how to reach it.
struct Target {
    std::string location;
    OptionalText credentials_file;
    OptionalText ca_file;

    [[nodiscard]] bool is_server() const { return properties::Client::is_url(location); }
};

/// The password is empty if none was given.
Credentials read_credentials(const OptionalText& file) {
    if (!file) {
        const std::string user = environment_variable("DREDGE_USER");
        return {user.empty() ? "dredge" : user, environment_variable("DREDGE_PASSWORD")};
    }
    const std::string content = read_file(PosixFs{}, *file, 4096);
    std::string_view line = content;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    line.remove_prefix(line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    line = line.substr(0, line.find_first_of("\r\n"));
    const auto colon = line.find(':');
    if (colon == std::string_view::npos || colon == 0 || colon + 1 == line.size()) {
        throw Error(ErrorKind::invalid_argument, *file, "the first line must be user:password");
    }
    return {std::string(line.substr(0, colon)), std::string(line.substr(colon + 1))};
}

properties::RocksKv open_folder(const std::string& location, bool create) {
    if (location.empty() || !is_local(location)) {
        throw Error(ErrorKind::invalid_argument, location, "a property store needs a local folder");
    }
    return properties::RocksKv(Stores().canonical(location), {.create = create});
}

properties::Client client_of(const Target& target) {
    const Credentials credentials = read_credentials(target.credentials_file);
    return {target.location,
            {.user = credentials.user, .password = credentials.password, .ca_file = target.ca_file.value_or("")}};
}

void add_target(Command& command, Target& target) {
    command.argument("store", target.location, "The store's folder, or the URL of its running server")
        .option("--credentials", target.credentials_file,
                "A file of user:password, in place of DREDGE_USER and DREDGE_PASSWORD")
        .option("--ca-file", target.ca_file, "The certificate to trust for an https:// server");
}

struct ServeArguments {
    std::string folder;
    OptionalText host;
    std::optional<std::int64_t> port;
    OptionalText schedule;
    OptionalText credentials_file;
    OptionalText certificate_file;
    OptionalText key_file;
    std::optional<std::uint64_t> max_body_bytes;
    bool no_sync = false;
};

properties::ListenOptions listen_options(const ServeArguments& arguments) {
    properties::ListenOptions options{.certificate_file = arguments.certificate_file.value_or(""),
                                      .key_file = arguments.key_file.value_or("")};
    options.host = arguments.host.value_or(options.host);
    const std::int64_t port = arguments.port.value_or(arguments.certificate_file ? 8443 : 8088);
    options.port = static_cast<int>(std::clamp<std::int64_t>(port, -1, 65536));
    const bool is_loopback = options.host.starts_with("127.") || options.host == "::1" || options.host == "localhost";
    if (!is_loopback && !arguments.certificate_file) {
        Console::notice("Without --tls-cert and --tls-key, the password crosses the network in clear.");
    }
    return options;
}

void announce(const Console& console, const std::string& url, const Credentials& credentials, bool generated) {
    if (console.json) {
        const auto password = generated ? std::optional(credentials.password) : std::nullopt;
        const Json document = properties::listening_json(url, credentials.user, password);
        // On one line, so that a supervisor can read it while the server runs.
        fmt::print("{}\n", format_json(document));
    } else {
        Console::line("Listening on " + url);
        if (generated) {
            Console::table({{"user", credentials.user}, {"password", credentials.password}});
            Console::line("This password is shown only once. Set DREDGE_PASSWORD to choose your own.");
        }
    }
    std::fflush(stdout);
}

void serve(const ServeArguments& arguments, const Console& console) {
    std::optional<Schedule> schedule;
    if (in_lower_case(arguments.schedule.value_or("")) != "off") {
        schedule.emplace(arguments.schedule.value_or("0 1 * * *"));
    }
    Credentials credentials = read_credentials(arguments.credentials_file);
    const bool generated = credentials.password.empty();
    if (generated) {
        credentials.password = properties::random_password();
    }
    properties::RouteOptions routes{credentials.user, credentials.password};
    routes.max_body_bytes = arguments.max_body_bytes.value_or(routes.max_body_bytes);
    if (routes.max_body_bytes == 0 || routes.max_body_bytes > std::size_t{1} << 30U) {
        throw Error(ErrorKind::invalid_argument, "", "--max-body must be from 1 byte to 1GiB");
    }

    const std::stop_token stop = Console::stop_on_signal();
    Store store(open_folder(arguments.folder, true), {},
                arguments.no_sync ? properties::Durability::buffered : properties::Durability::synced);
    const properties::Server server(store, routes, listen_options(arguments));
    std::jthread compactor;
    if (schedule) {
        compactor = store.compact_in_background(
            *schedule,
            [](const auto& report) {
                Console::notice("A compaction freed " + format_bytes(report.freed_bytes()) + ".");
            },
            [](const Error& error) { Console::notice(std::string("A compaction failed: ") + error.what()); });
    }
    announce(console, server.url(), credentials, generated);
    std::binary_semaphore stopped(0);
    const std::stop_callback on_stop(stop, [&] { stopped.release(); });
    stopped.acquire();
}

void add_serve(Command group) {
    const auto arguments = std::make_shared<ServeArguments>();
    group.command("serve", "Serve a store with ATSD's properties API", "dredge properties serve ./store --port 8088")
        .argument("folder", arguments->folder, "The store's folder; a missing or empty one becomes a new store")
        .option("--host", arguments->host, "The address to listen on; the default is 127.0.0.1")
        .option("--port", arguments->port, "The default is 8088, or 8443 with TLS; 0 picks a free one")
        .option("--compact-schedule", arguments->schedule, "A cron schedule in UTC, or off; the default is '0 1 * * *'")
        .option("--credentials", arguments->credentials_file,
                "A file of user:password, in place of DREDGE_USER and DREDGE_PASSWORD")
        .option("--tls-cert", arguments->certificate_file, "A PEM certificate chain")
        .option("--tls-key", arguments->key_file, "Its PEM private key")
        .size_option("--max-body", arguments->max_body_bytes,
                     "The largest request body, after gzip too; the default is 16MiB")
        .flag("--no-sync", arguments->no_sync, "Acknowledge before syncing; a power failure can then lose writes")
        .run([arguments](Console& console) { serve(*arguments, console); });
}

struct MarkersArguments {
    Target target;
    OptionalText type;
    OptionalText entity;
    std::optional<std::int64_t> limit;
};

Json fetch_markers(const MarkersArguments& arguments) {
    if (arguments.limit.value_or(0) < 0) {
        throw Error(ErrorKind::invalid_argument, "", "--limit cannot be negative");
    }
    const properties::MarkerFilter filter{arguments.type.value_or(""), arguments.entity.value_or(""),
                                          static_cast<std::size_t>(arguments.limit.value_or(0))};
    if (!arguments.target.is_server()) {
        return properties::as_json(Store(open_folder(arguments.target.location, false)).markers(filter));
    }
    return client_of(arguments.target).markers(filter);
}

void show_markers(const Json& markers) {
    Console::heading(format_count(markers.size(), "pending marker"));
    Rows rows;
    for (const Json& marker : markers) {
        std::string key;
        for (const auto& [name, value] : marker.at("key").items()) {
            key += (key.empty() ? "" : ";") + name + "=" + value.get<std::string>();
        }
        const bool of_entity = marker.at("type").is_null();
        rows.push_back({of_entity ? "(every type)" : marker.value("type", ""), marker.value("entity", ""), key,
                        of_entity ? "hides every date" : "hides up to " + marker.value("time", "")});
    }
    Console::table(rows);
}

void add_markers(Command group) {
    const auto arguments = std::make_shared<MarkersArguments>();
    Command command = group.command("markers", "List the DELETE markers that await a compaction",
                                    "dredge properties markers http://127.0.0.1:8088 --type disk");
    add_target(command, arguments->target);
    command.option("--type", arguments->type, "Only those that hide this type")
        .option("--entity", arguments->entity, "Only those of this entity")
        .option("--limit", arguments->limit, "At most this many")
        .run([arguments](Console& console) {
            const Json document = fetch_markers(*arguments);
            console.json ? Console::print(document) : show_markers(document.at("markers"));
        });
}

void compact(const Target& target, const Console& console) {
    const Json report =
        target.is_server()
            ? client_of(target).compact()
            : properties::as_json(Store(open_folder(target.location, false)).compact(Console::stop_on_signal()));
    if (console.json) {
        Console::print(report);
        return;
    }
    const auto figure = [&](const char* name) { return report.at(name).get<std::uint64_t>(); };
    Console::heading("Freed " + format_bytes(figure("freed_bytes")));
    Console::table({{"markers removed", std::to_string(figure("markers_removed"))},
                    {"tag values removed", std::to_string(figure("values_removed"))},
                    {"now on disk", format_bytes(figure("bytes_after"))}},
                   "lr");
}

void add_compact(Command group) {
    const auto target = std::make_shared<Target>();
    Command command = group.command("compact", "Remove DELETE markers and the records that they hide",
                                    "dredge properties compact ./store");
    add_target(command, *target);
    command.run([target](Console& console) { compact(*target, console); });
}

}  // namespace

void add_properties_commands(Command& root) {
    const Command group = root.group("properties", "A property store with DELETE markers and major compaction");
    add_serve(group);
    add_markers(group);
    add_compact(group);
}

}  // namespace dredge::cli
