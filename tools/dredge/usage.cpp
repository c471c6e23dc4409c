#include <dredge/core/text.hpp>

#include "usage.hpp"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace dredge::cli {
namespace {

/// The command or group that the line got as far as.
const CLI::App* innermost(const CLI::App* app) {
    const std::vector<CLI::App*> chosen = app->get_subcommands();
    return chosen.empty() ? app : innermost(chosen.front());
}

std::string line_of(const CLI::App& command) {
    return command.get_parent() == nullptr ? command.get_name()
                                           : line_of(*command.get_parent()) + " " + command.get_name();
}

std::vector<std::string> commands_of(const CLI::App& group) {
    std::vector<std::string> names;
    for (const CLI::App* command : group.get_subcommands([](const CLI::App* /*any*/) { return true; })) {
        names.push_back(command->get_name());
    }
    return names;
}

std::vector<std::string> flags_of(const CLI::App& command) {
    std::vector<std::string> flags =
        command.get_parent() == nullptr ? std::vector<std::string>{} : flags_of(*command.get_parent());
    for (const CLI::Option* option : command.get_options()) {
        for (const std::string& name : option->get_lnames()) {
            flags.push_back("--" + name);
        }
    }
    return flags;
}

/// Such as "; did you mean 'dredge delta vacuum'?", for a command that is typed outside its group.
std::string suggestion_in_groups(const CLI::App& root, const std::string& word) {
    std::vector<std::string> lines;
    for (const CLI::App* group : root.get_subcommands([](const CLI::App* /*any*/) { return true; })) {
        if (std::ranges::count(commands_of(*group), word) != 0) {
            lines.push_back(format_quoted(line_of(*group) + " " + word));
        }
    }
    return lines.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(lines, " or "));
}

}  // namespace

std::string usage_problem(const CLI::App& root, const CLI::ParseError& error) {
    const CLI::App& command = *innermost(&root);
    const std::vector<std::string> commands = commands_of(command);
    const std::vector<std::string> flags = flags_of(command);
    const std::string see_help = "; see '" + line_of(command) + " --help'";
    const std::string choices =
        fmt::format("; the commands of '{}' are {}", line_of(command), fmt::join(commands, ", "));
    // A misspelt command would otherwise be reported as a missing one.
    const std::vector<std::string> unknown = root.remaining(true);
    if (unknown.empty()) {
        return commands.empty() ? error.what() + see_help : "name a command" + choices + see_help;
    }
    const std::string& word = unknown.front();
    const std::string unexpected = "unexpected " + format_quoted(word);
    if (word == "--dry-run" || word == "--dryrun" || word == "--dry_run" || word == "-n") {
        const bool plans = std::ranges::count(flags, "--apply") != 0;
        return unexpected +
               (plans ? "; without --apply this command is a dry run already, so leave the flag out" : see_help);
    }
    if (word.starts_with('-') || commands.empty()) {
        const std::string suggestion =
            word.starts_with('-') ? suggestion_for(word.substr(0, word.find('=')), flags) : "";
        return unexpected + (suggestion.empty() ? see_help : suggestion);
    }
    std::string suggestion = suggestion_in_groups(command, word);
    suggestion = suggestion.empty() ? suggestion_for(word, commands) : suggestion;
    return unexpected + (suggestion.empty() ? choices + see_help : suggestion);
}

}  // namespace dredge::cli
