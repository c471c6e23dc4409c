#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/text.hpp>
#include <dredge/hudi/read_options.hpp>
#include <dredge/lake/detail/policy/keys.hpp>
#include <dredge/table/sql/filter.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace dredge::lake::detail {

[[noreturn]] inline void throw_bad_policy(const std::string& origin, const std::string& problem) {
    throw Error(ErrorKind::invalid_argument, "", origin.empty() ? problem : origin + ": " + problem);
}

/// `kind` is what the words are, such as "job".
inline void require_among(const std::string& word, std::span<const std::string> known, const std::string& kind) {
    if (std::ranges::count(known, word) == 0) {
        const std::string suggestion = suggestion_for(word, known);
        throw Error(ErrorKind::invalid_argument, "",
                    "there is no " + kind + " " + in_quotes(word) +
                        (suggestion.empty() ? "; choose among " + joined(known, ", ") : suggestion));
    }
}

inline std::vector<std::string> words_in(const JsonValue& list) {
    return OptionCodec<std::vector<std::string>>::read(list);
}

/// A value that would do, in the spelling of a policy file.
inline std::string example_for(const std::string& key, const AnyJob& job, const std::string& option) {
    for (const char* example : {R"("128MiB")", "true", "5", R"(["a", "b"])", R"(["123"])"}) {
        std::optional<Error> misfit;
        contain(misfit, "", [&] { std::ignore = job.with_options({{option, JsonValue::parse(example)}}); });
        if (!misfit) {
            return is_size_key(key) || example[0] != '"' ? example : R"("text")";
        }
    }
    return R"("7d")";
}

/// What an option's type lets through, and its job would only refuse at night.
inline void require_sensible(const std::string& key, const JsonValue& option) {
    if (option.is_number() && option < 1 && key != "max_rewrite") {
        throw Error(ErrorKind::invalid_argument, "", "it must be at least 1");
    }
    if (key == "where") {
        std::ignore = sql::parse_filter(option.get<std::string>());
    } else if (key == "read_by") {
        std::ignore = hudi::parse_release(option.get<std::string>());
    }
}

inline void validate_option(const std::string& key, const JsonValue& value, const AnyJob& job,
                            const std::string& option) {
    std::optional<Error> misfit;
    JsonValue taken;
    contain(misfit, "", [&] { taken = job.with_options({{option, value}}).options().at(option); });
    if (misfit) {
        const std::string context = "in " + in_quotes(option) + ", ";
        std::string_view cause = misfit->message();
        take_prefix(cause, context);
        throw Error(ErrorKind::invalid_argument, "",
                    std::string(cause) + " (for example, " + key + " = " + example_for(key, job, option) + ")");
    }
    require_sensible(key, taken);
}

inline void validate_value(const std::string& key, const JsonValue& value, std::span<const AnyJob> jobs) {
    if (key == "jobs" || key == "force") {
        const bool is_jobs = key == "jobs";
        if (!value.is_array()) {
            throw Error(
                ErrorKind::invalid_argument, "",
                "it takes a list, as in " + key + (is_jobs ? R"( = ["vacuum", "expire"])" : R"( = ["retention"])"));
        }
        const auto known =
            is_jobs ? names_of(jobs) : std::vector<std::string>(forceable_keys.begin(), forceable_keys.end());
        for (const std::string& word : words_in(value)) {
            require_among(word, known, is_jobs ? "job" : "minimum age for");
        }
        return;
    }
    for (const AnyJob& job : jobs) {
        for (const KeyedOption& keyed : keyed_options(job)) {
            if (keyed.key == key) {
                validate_option(key, value, job, keyed.option);
            }
        }
    }
}

inline void validate_rule(const PolicyRule& rule, std::span<const AnyJob> jobs, std::span<const std::string> keys) {
    for (const auto& [key, given] : rule.values) {
        std::optional<Error> error;
        contain(error, "", [&] { require_among(key, keys, "key"); });
        if (error) {
            throw_bad_policy(given.origin, error->message());
        }
        contain(error, "", [&] { validate_value(key, given.value, jobs); });
        if (error) {
            throw_bad_policy(given.origin, "in " + key + ", " + error->message());
        }
        for (const auto& other : rule.values) {
            if (are_rivals(key, other.first)) {
                throw_bad_policy(given.origin, key + " cannot stand beside " + other.first + "; keep one of them");
            }
        }
    }
}

}  // namespace dredge::lake::detail
