#pragma once

#include <dredge/lake/detail/policy/toml.hpp>
#include <dredge/lake/detail/policy/validation.hpp>
#include <dredge/lake/policy.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake::detail {

/// Gives a policy file's sections their shape. `validate` judges the keys and values of its rules.
class PolicyReader {
public:
    static constexpr int format_version = 1;

    PolicyReader(std::string_view path, std::vector<AnyJob> jobs)
        : policy_{.jobs = std::move(jobs), .path = std::string(path)}, keys_(policy_keys(policy_.jobs)) {}

    Policy read(std::string_view text) && {
        const toml::table document = parse(text);
        require_version(document);
        for (const auto& [key, node] : document) {
            require_section(std::string(key.str()), node);
        }
        if (const toml::node* defaults = document.get("defaults")) {
            policy_.rules.push_back(rule_of(table_of(*defaults, "[defaults]"), false));
        }
        if (const toml::node* tables = document.get("tables")) {
            if (!tables->is_array()) {
                fail(*tables, "write [[tables]], with two brackets on each side, before each match");
            }
            for (const toml::node& entry : *tables->as_array()) {
                policy_.rules.push_back(rule_of(table_of(entry, "[[tables]]"), true));
            }
        }
        if (const toml::node* budget = document.get("budget")) {
            read_budget(table_of(*budget, "[budget]"));
        }
        return std::move(policy_);
    }

private:
    [[nodiscard]] std::string origin_of(const toml::source_region& place) const {
        return (policy_.path.empty() ? "" : policy_.path + ", ") + "line " + std::to_string(place.begin.line);
    }

    [[noreturn]] void fail(const toml::node& node, const std::string& problem) const {
        throw_bad_policy(origin_of(node.source()), problem);
    }

    [[nodiscard]] toml::table parse(std::string_view text) const {
        try {
            return toml::parse(text);
        } catch (const toml::parse_error& error) {
            throw_bad_policy(
                origin_of(error.source()),
                std::string(error.description()) +
                    R"(; the file is TOML in UTF-8, with text in straight quotes, as in retention = "30d")");
        }
    }

    void require_version(const toml::table& document) const {
        const toml::node* version = document.get("format_version");
        if (version == nullptr) {
            throw Error(ErrorKind::invalid_argument, policy_.path,
                        "put format_version = 1 on the first line, before any section");
        }
        const std::int64_t number = version->value_exact<std::int64_t>().value_or(0);
        if (number > format_version) {
            throw Error(ErrorKind::unsupported, policy_.path,
                        "it has format version " + std::to_string(number) +
                            ", and this release reads version 1; use a newer Dredge");
        }
        if (number != format_version) {
            fail(*version, "write format_version = 1");
        }
    }

    void require_section(const std::string& name, const toml::node& node) const {
        const std::vector<std::string> sections{"format_version", "defaults", "budget", "tables"};
        if (std::ranges::count(keys_, name) != 0) {
            fail(node, name + " belongs under [defaults] or [[tables]]");
        }
        at(node, "", [&] { require_among(name, sections, "section"); });
    }

    [[nodiscard]] const toml::table& table_of(const toml::node& node, const std::string& heading) const {
        if (!node.is_table()) {
            fail(node, "write it as a section, " + heading);
        }
        return *node.as_table();
    }

    /// Adds the node's line to whatever `action` throws.
    template <class Action>
    void at(const toml::node& node, const std::string& context, Action action) const {
        std::optional<Error> error;
        contain(error, "", action);
        if (error) {
            fail(node, context + error->message());
        }
    }

    [[nodiscard]] JsonValue json_of(const toml::node& node) const {
        if (const toml::array* items = node.as_array()) {
            JsonValue list = JsonValue::array();
            for (const toml::node& item : *items) {
                list.push_back(json_of(item));
            }
            return list;
        }
        if (node.is_string() || node.is_boolean()) {
            return node.is_string() ? JsonValue(node.as_string()->get()) : JsonValue(node.as_boolean()->get());
        }
        if (node.is_number()) {
            return node.is_integer() ? JsonValue(node.as_integer()->get()) : JsonValue(node.as_floating_point()->get());
        }
        fail(node,
             "a value is text in quotes, a whole number, true, false or a list; a section here has no subsections");
    }

    [[nodiscard]] PolicyRule rule_of(const toml::table& section, bool has_match) const {
        PolicyRule rule{.origin = origin_of(section.source())};
        for (const auto& [name, node] : section) {
            const std::string key(name.str());
            if (key == "match") {
                rule.match = patterns_of(node, has_match);
                rule.origin = origin_of(node.source());
            } else if (key == "max_time" || key == "max_deleted_files") {
                fail(node, key + " belongs under [budget]");
            } else if (has_match && !section.contains("match") && std::ranges::count(keys_, key) == 0) {
                fail(node, "there is no key " + in_quotes(key) + "; did you mean 'match'?");
            } else {
                rule.values.emplace(key, PolicyValue{json_of(node), origin_of(name.source())});
            }
        }
        if (has_match && rule.match.empty()) {
            fail(section, R"([[tables]] needs a pattern, as in match = "sales/*")");
        }
        return rule;
    }

    [[nodiscard]] std::vector<std::string> patterns_of(const toml::node& node, bool is_allowed) const {
        if (!is_allowed) {
            fail(node, "match belongs under [[tables]]");
        }
        const JsonValue given = json_of(node);
        std::vector<std::string> patterns;
        at(node, "in match, ", [&] { patterns = words_in(given.is_array() ? given : JsonValue::array({given})); });
        if (std::ranges::count(patterns, "") != 0) {
            fail(node, R"(a pattern is empty; write "*" for every table)");
        }
        return patterns;
    }

    void read_budget(const toml::table& section) {
        const std::vector<std::string> keys{"max_rewrite", "max_deleted_files", "max_time"};
        Budget& budget = policy_.budget;
        for (const auto& entry : section) {
            const std::string key(entry.first.str());
            const toml::node& node = entry.second;
            at(node, "", [&] { require_among(key, keys, "budget"); });
            const JsonValue value = json_of(node);
            if (key == "max_rewrite") {
                at(node, R"(max_rewrite is like "500GiB", and )",
                   [&] { budget.max_rewrite = OptionCodec<std::uint64_t>::read(value); });
            } else if (key == "max_time") {
                at(node, R"(max_time is like "2h", and )",
                   [&] { budget.max_time = OptionCodec<Duration>::read(value); });
            } else if (value.is_number_integer() && value >= 0) {
                budget.max_deleted_files = value.get<std::uint64_t>();
            } else {
                fail(node, "max_deleted_files is a count without quotes, like 100000");
            }
        }
    }

    Policy policy_;
    std::vector<std::string> keys_;
};

}  // namespace dredge::lake::detail
