#include <dredge/core/version.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "usage.hpp"

#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <span>

namespace dredge::cli {
namespace {

/// Otherwise the next file to be opened would take a closed stream's number, and receive its output.
/// Each stand-in is open the wrong way round, so that using it still fails.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(stream, F_GETFD) < 0) {
            ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

void parse_and_run(Console& console, int argc, char** argv) {
    CLI::App app("Reclaims space in data lakes. Cleaners only show a plan until given --apply.", "dredge");
    app.fallthrough()->require_subcommand(1);
    app.get_formatter()->enable_footer_formatting(false);
    app.set_version_flag("--version", "dredge " + std::string(library_version));
    app.add_flag("--json", "Print one JSON document, for errors too");
    app.add_flag("-v,--verbose", console.verbose, "List every file");
    app.add_option("--threads", console.threads, "Threads to use; the default is one for each core")
        ->check(CLI::Range(1, 1024).description(""))
        ->type_name("N");

    std::function<void(Console&)> action;
    Command root(app, action);
    add_lake_commands(root);
    add_properties_commands(root);
    add_tier_commands(root);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return;
    } catch (const CLI::ParseError& error) {
        throw Error(ErrorKind::invalid_argument, "", usage_problem(app, error));
    }
    action(console);
}

}  // namespace
}  // namespace dredge::cli

int main(int argc, char** argv) {
    dredge::cli::occupy_closed_streams();
    dredge::cli::Console console;
    // Known before parsing, so that a usage error is JSON too.
    for (const std::string_view word : std::span(argv, argc).subspan(1)) {
        if (word == "--") {
            break;
        }
        console.json = console.json || word == "--json";
    }
    try {
        dredge::cli::parse_and_run(console, argc, argv);
    } catch (const dredge::Error& error) {
        console.fail(error);
    } catch (const std::bad_alloc&) {
        console.fail(dredge::Error(dredge::ErrorKind::limit_exceeded, "", "there is not enough memory"));
    } catch (const std::exception& error) {
        console.fail(dredge::Error(dredge::ErrorKind::io, "", error.what()));
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        std::fputs("error: cannot write the output\n", stderr);
        return std::max(console.exit_status, 1);
    }
    return console.exit_status;
}
