#pragma once

#include <dredge/core/clock.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace dredge::cli {

class Console;

/// Empty if it is not set.
[[nodiscard]] std::string environment_variable(const char* name);

/// A command or a group of them. It keeps CLI11, which is slow to compile, in one source file, and
/// makes every command read durations and times alike. Bound variables must outlive the parse.
class Command {
public:
    /// `chosen` receives the action of the command that the user named.
    Command(CLI::App& app, std::function<void(Console&)>& chosen) : app_(&app), chosen_(&chosen) {}

    /// Finds or adds a group of commands.
    Command group(const std::string& name, const std::string& description);
    /// `example` is a whole command line, shown by --help.
    Command command(const std::string& name, const std::string& description, const std::string& example);

    /// Another name for this command.
    Command& alias(const std::string& name);

    Command& argument(const std::string& name, std::string& value, const std::string& help);
    Command& arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                       bool required = true);

    /// `flag` is like "--retention" or "-o,--output".
    Command& option(const std::string& flag, std::optional<std::string>& value, const std::string& help);
    Command& option(const std::string& flag, std::optional<std::int64_t>& value, const std::string& help);
    Command& option(const std::string& flag, std::optional<Duration>& value, const std::string& help);
    Command& option(const std::string& flag, std::optional<Time>& value, const std::string& help);
    /// An amount of money.
    Command& option(const std::string& flag, std::optional<double>& value, const std::string& help);
    /// `take` is called as soon as the flag is read, so also if another turns out to be wrong.
    Command& early_option(const std::string& flag, const std::string& help,
                          const std::function<void(const std::string&)>& take);
    /// A comma-separated list, which may also be repeated.
    Command& option(const std::string& flag, std::vector<std::string>& values, const std::string& help);
    Command& option(const std::string& flag, std::vector<std::int64_t>& values, const std::string& help);
    /// A path or a URL, which may be repeated. A comma in it is part of it.
    Command& locations_option(const std::string& flag, std::vector<std::string>& values, const std::string& help);
    /// Paths or URLs with commas between them, after which a space is not part of the next.
    Command& location_list_option(const std::string& flag, std::vector<std::string>& values, const std::string& help);
    /// A size such as "8MiB", in bytes.
    Command& size_option(const std::string& flag, std::optional<std::uint64_t>& value, const std::string& help);
    Command& flag(const std::string& flag, bool& value, const std::string& help);

    void run(std::function<void(Console&)> action);

private:
    Command& parsed_option(const std::string& flag, const std::string& type, const std::string& help,
                           std::function<void(const std::string&)> parse);

    CLI::App* app_;
    std::function<void(Console&)>* chosen_;
};

}  // namespace dredge::cli
