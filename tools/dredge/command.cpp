#include <dredge/core/duration.hpp>
#include <dredge/core/size.hpp>
#include <dredge/core/text.hpp>
#include <dredge/core/time.hpp>

#include "command.hpp"

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::cli {

std::string environment_variable(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    return value == nullptr ? "" : value;
}

Command Command::group(const std::string& name, const std::string& description) {
    CLI::App* group = app_->get_subcommand_no_throw(name);
    if (group == nullptr) {
        group = app_->add_subcommand(name, description)->require_subcommand(1)->footer("");
    }
    return {*group, *chosen_};
}

Command Command::command(const std::string& name, const std::string& description, const std::string& example) {
    return {*app_->add_subcommand(name, description)->footer("Example:\n  " + example), *chosen_};
}

Command& Command::alias(const std::string& name) {
    app_->alias(name);
    return *this;
}

Command& Command::argument(const std::string& name, std::string& value, const std::string& help) {
    app_->add_option(name, value, help)->required()->type_name("");
    return *this;
}

Command& Command::arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                            bool required) {
    app_->add_option(name, values, help)->required(required)->type_name("");
    return *this;
}

Command& Command::parsed_option(const std::string& flag, const std::string& type, const std::string& help,
                                std::function<void(const std::string&)> parse) {
    const auto take = [flag, parse = std::move(parse)](const std::string& text) {
        try {
            parse(text);
        } catch (const Error& error) {
            throw CLI::ValidationError(flag, error.message());
        }
    };
    app_->add_option_function<std::string>(flag, take, help)->type_name(type);
    return *this;
}

Command& Command::option(const std::string& flag, std::optional<std::string>& value, const std::string& help) {
    return parsed_option(flag, "TEXT", help, [&value](const std::string& text) { value = text; });
}

Command& Command::option(const std::string& flag, std::optional<std::int64_t>& value, const std::string& help) {
    return parsed_option(flag, "N", help, [&value](const std::string& text) {
        value = parse_whole_number<std::int64_t>(text);
        if (!value) {
            throw Error(ErrorKind::invalid_argument, "", format_quoted(text) + " is not a whole number");
        }
    });
}

Command& Command::option(const std::string& flag, std::optional<Duration>& value, const std::string& help) {
    return parsed_option(flag, "DURATION", help, [&value](const std::string& text) { value = parse_duration(text); });
}

Command& Command::option(const std::string& flag, std::optional<Time>& value, const std::string& help) {
    return parsed_option(flag, "TIME", help, [&value](const std::string& text) { value = parse_time(text); });
}

Command& Command::option(const std::string& flag, std::optional<double>& value, const std::string& help) {
    return parsed_option(flag, "AMOUNT", help, [&value](const std::string& text) {
        double amount = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
        if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(amount) || amount < 0) {
            throw Error(ErrorKind::invalid_argument, "",
                        format_quoted(text) + " is not an amount; write it like 0.023, without a currency");
        }
        value = amount;
    });
}

Command& Command::early_option(const std::string& flag, const std::string& help,
                               const std::function<void(const std::string&)>& take) {
    app_->add_option_function<std::string>(flag, take, help)->trigger_on_parse()->type_name("TEXT");
    return *this;
}

Command& Command::option(const std::string& flag, std::vector<std::string>& values, const std::string& help) {
    app_->add_option(flag, values, help)->delimiter(',')->allow_extra_args(false)->type_name("A,B");
    return *this;
}

Command& Command::option(const std::string& flag, std::vector<std::int64_t>& values, const std::string& help) {
    const auto take = [flag, &values](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
            const auto id = parse_whole_number<std::int64_t>(text);
            values.push_back(id ? *id
                                : throw CLI::ValidationError(flag, format_quoted(text) + " is not a snapshot id"));
        }
    };
    app_->add_option_function<std::vector<std::string>>(flag, take, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    return *this;
}

Command& Command::locations_option(const std::string& flag, std::vector<std::string>& values, const std::string& help) {
    app_->add_option(flag, values, help)->allow_extra_args(false)->type_name("URL");
    return *this;
}

Command& Command::location_list_option(const std::string& flag, std::vector<std::string>& values,
                                       const std::string& help) {
    option(flag, values, help);
    app_->get_option(flag)->transform(
        [](const std::string& text) { return text.substr(std::min(text.find_first_not_of(' '), text.size())); });
    return *this;
}

Command& Command::size_option(const std::string& flag, std::optional<std::uint64_t>& value, const std::string& help) {
    return parsed_option(flag, "SIZE", help, [&value](const std::string& text) { value = parse_size(text); });
}

Command& Command::flag(const std::string& flag, bool& value, const std::string& help) {
    app_->add_flag(flag, value, help);
    return *this;
}

void Command::run(std::function<void(Console&)> action) {
    app_->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

}  // namespace dredge::cli
