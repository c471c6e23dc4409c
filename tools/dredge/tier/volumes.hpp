#pragma once

#include <dredge/tier.hpp>
#include <dredge/tier/json.hpp>

#include "command.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "storage.hpp"

#include <fmt/format.h>

#include <memory>
#include <string>

namespace dredge::cli {

inline std::string volume_folder(const std::string& location) {
    if (!is_local(location)) {
        throw Error(ErrorKind::invalid_argument, location,
                    "a volume is a local folder; only its tier can be elsewhere");
    }
    return open(location).path;
}

inline tier::LocalVolume open_volume(const std::string& location) {
    return tier::open_volume(volume_folder(location), open);
}

inline tier::JobOptions job_options(const Console& console, const std::string& label) {
    return {.threads = console.threads, .stop = Console::stop_on_signal(), .progress = Console::progress_bar(label)};
}

/// Prints the document under --json, and otherwise the line.
inline void say(const Console& console, const Json& document, const std::string& line) {
    console.json ? Console::print(document) : Console::line(line);
}

/// Adds a command whose first argument is the volume. `Action` has that as its member `volume`,
/// binds the rest in `declare(command)`, and does the work in `run(console)`.
template <class Action>
void add_volume_command(Command group, const std::string& name, const std::string& description,
                        const std::string& example) {
    const auto action = std::make_shared<Action>();
    Command command = group.command(name, description, "dredge tier " + example);
    action->declare(command.argument("volume", action->volume, "The volume's folder"));
    command.run([action](Console& console) { action->run(console); });
}

void add_tier_file_commands(Command group);
void add_tier_job_commands(Command group);
void add_tier_recover_command(Command group);

}  // namespace dredge::cli
