#include <dredge/properties/calendar_file.hpp>
#include <dredge/properties/client.hpp>
#include <dredge/properties/server.hpp>

#include "console.hpp"
#include "properties_server/access.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <semaphore>

namespace dredge::cli {
namespace {

struct ServeArguments {
    std::string folder;
    std::optional<std::string> host;
    std::optional<std::int64_t> port;
    std::optional<std::string> schedule;
    std::optional<std::string> credentials_file;
    std::optional<std::string> certificate_file;
    std::optional<std::string> key_file;
    std::optional<std::uint64_t> max_body_bytes;
    std::optional<std::string> calendar_file;
    std::optional<Duration> request_timeout;
    std::optional<Duration> shutdown_timeout;
    std::optional<std::uint64_t> least_rate;
    bool no_sync = false;
};

properties::ListenOptions listen_options(const ServeArguments& arguments) {
    properties::ListenOptions options{.certificate_file = arguments.certificate_file.value_or(""),
                                      .key_file = arguments.key_file.value_or("")};
    options.host = arguments.host.value_or(options.host);
    const std::int64_t port = arguments.port.value_or(arguments.certificate_file ? 8443 : 8088);
    options.port = static_cast<int>(std::clamp<std::int64_t>(port, -1, 65536));
    options.shutdown_timeout = arguments.shutdown_timeout.value_or(options.shutdown_timeout);
    options.least_bytes_per_second = arguments.least_rate.value_or(options.least_bytes_per_second);
    const bool is_loopback = options.host.starts_with("127.") || options.host == "::1" || options.host == "localhost";
    if (!is_loopback && !arguments.certificate_file) {
        Console::notice("Without --tls-cert and --tls-key, the password crosses the network in clear.");
    }
    return options;
}

properties::RouteOptions route_options(const ServeArguments& arguments, const Credentials& credentials) {
    properties::RouteOptions routes{credentials.user, credentials.password};
    routes.max_body_bytes = arguments.max_body_bytes.value_or(routes.max_body_bytes);
    if (routes.max_body_bytes == 0 || routes.max_body_bytes > std::size_t{1} << 30U) {
        throw Error(ErrorKind::invalid_argument, "", "--max-body must be from 1 byte to 1GiB");
    }
    routes.request_timeout = arguments.request_timeout.value_or(routes.request_timeout);
    if (const auto& file = arguments.calendar_file) {
        routes.calendar = properties::parse_work_calendar(read_file(PosixFs{}, *file, std::size_t{16} << 20U), *file);
    }
    return routes;
}

/// A pipe, or the pair of unnamed sockets that some runtimes use for one. A system's journal is a socket with a name.
bool is_output_a_pipe() {
    struct stat status{};
    sockaddr peer{};
    socklen_t size = sizeof peer;
    return (::fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode)) ||
           (::getpeername(STDOUT_FILENO, &peer, &size) == 0 && size == sizeof peer.sa_family);
}

/// A password that the server makes is shown to a person at a terminal, or to a program that asked for JSON.
void require_private_output(const Console& console) {
    if (::isatty(STDOUT_FILENO) == 0 && !(console.json && is_output_a_pipe())) {
        throw Error(ErrorKind::invalid_argument, "",
                    "set DREDGE_PASSWORD or give --credentials: the output is not a terminal, so a password that the "
                    "server made could end up in a log");
    }
}

/// A core file would hold the password, and the usual soft limit on descriptors leaves room for few clients.
void set_process_limits() {
    const rlimit none{};
    ::setrlimit(RLIMIT_CORE, &none);
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
}

void announce(const Console& console, const std::string& url, const Credentials& credentials, bool generated) {
    if (console.json) {
        const auto password = generated ? std::optional(credentials.password) : std::nullopt;
        const Json document = properties::listening_json(url, credentials.user, password);
        // On one line, so that a supervisor can read it while the server runs.
        Console::write(format_json(document) + "\n");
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
        require_private_output(console);
        credentials.password = properties::random_password();
    }
    const properties::RouteOptions routes = route_options(arguments, credentials);
    const properties::ListenOptions listening = listen_options(arguments);
    set_process_limits();

    const std::stop_token stop = Console::stop_on_signal();
    Store store(open_folder(arguments.folder, true), {},
                arguments.no_sync ? properties::Durability::buffered : properties::Durability::synced);
    const properties::Server server(store, routes, listening);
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
    // The last resort, should a disk or one step of a request hang. The store survives being killed.
    constexpr std::chrono::seconds time_to_close{10};
    ::alarm(static_cast<unsigned>(
        (std::chrono::ceil<std::chrono::seconds>(listening.shutdown_timeout) + time_to_close).count()));
}

}  // namespace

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
        .option("--calendar", arguments->calendar_file,
                "A work calendar in ATSD's JSON; the default is Monday to Friday")
        .option("--request-timeout", arguments->request_timeout, "For a request and its reply; the default is 5m")
        .option("--shutdown-timeout", arguments->shutdown_timeout,
                "For requests in flight at a stop; the default is 5s")
        .size_option("--min-rate", arguments->least_rate,
                     "The least that a client must send or read a second; the default is 1KiB")
        .flag("--no-sync", arguments->no_sync, "Acknowledge before syncing; a power failure can then lose writes")
        .run([arguments](Console& console) { serve(*arguments, console); });
}

}  // namespace dredge::cli
