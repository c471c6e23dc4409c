#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/json.hpp>
#include <dredge/lake/policy_file.hpp>

#include "lake/flags.hpp"
#include "lake/policies.hpp"
#include "lake/rewriting.hpp"
#include "storage.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dredge::cli {
namespace {

void show_check(Console& console, const lake::PolicyCheck& check, const lake::Policy& policy) {
    std::ranges::for_each(check.notices, Console::notice);
    for (const lake::TableSettings& table : check.tables) {
        if (table.error && console.exit_status != 1) {
            console.exit_status = lake::outcome_of(*table.error) == lake::Outcome::refused ? 3 : 1;
        }
    }
    if (console.json) {
        Console::print(as_json(check));
        return;
    }
    for (const lake::TableSettings& table : check.tables) {
        Console::heading(fmt::format("{} ({})", table.name, to_string(table.format)));
        Rows rows;
        for (const Setting& setting : table.settings) {
            if (setting.name == "jobs") {
                Console::line(fmt::format("  jobs: {} ({})", setting.value, setting.origin));
            } else {
                rows.push_back({setting.name, setting.value, "(" + setting.origin + ")"});
            }
        }
        Console::table(rows);
        if (table.error) {
            Console::line(fmt::format("  {}: {}", to_string(lake::outcome_of(*table.error)), table.error->message()));
        }
    }
    const lake::Budget& budget = policy.budget;
    Console::heading("Budget");
    Console::table(
        {{"max_rewrite", budget.max_rewrite ? format_bytes(*budget.max_rewrite) : "none"},
         {"max_deleted_files", budget.max_deleted_files ? std::to_string(*budget.max_deleted_files) : "none"},
         {"max_time", budget.max_time ? format_duration(*budget.max_time) : "none"}});
}

void start_policy(Console& console, const ScopeFlags& scope, const std::optional<std::string>& output) {
    const lake::Session session = start_session(console, scope.catalog);
    const lake::Lake lake = scope.roots.empty() && !scope.catalog.url ? lake::Lake{} : session.find(scope.with_root());
    const std::string text = lake::draft_policy(lake, lake::sweep_jobs(rewrite_jobs()), console.threads);
    if (output) {
        const Location file = open(*output);
        write_file(file.fs, file.path, text, WriteMode::if_absent);
    }
    if (console.json) {
        Console::print({{"policy", text}, {"output", or_null(output)}});
    } else if (output) {
        Console::line(fmt::format("Wrote {}, with a commented section for {}.", *output,
                                  format_count(lake.tables.size(), "table")));
    } else {
        Console::write(text);
    }
}

}  // namespace

lake::Policy read_policy_file(const std::string& file) {
    return lake::read_policy(lake::Session({.stores = stores()}), file, lake::sweep_jobs(rewrite_jobs()));
}

void add_policy_commands(Command& root) {
    static ScopeFlags scope;
    static std::string file;
    static std::optional<std::string> output;
    Command group = root.group("policy", "The file that tells a sweep its jobs, settings and budgets");

    Command init =
        group.command("init", "Print a commented policy for a lake", "dredge policy init s3://lake -o nightly.toml");
    scope.add_to(init);
    init.option("-o,--output", output, "Write it to this file, which must not exist").run([](Console& console) {
        start_policy(console, scope, output);
    });

    Command check = group.command("check", "Show each table's settings, and where they come from; changes nothing",
                                  "dredge policy check nightly.toml s3://lake");
    check.argument("FILE", file, "The policy");
    scope.add_to(check);
    check.run([](Console& console) {
        const lake::Policy policy = read_policy_file(file);
        const bool has_lake = !scope.roots.empty() || scope.catalog.url;
        const lake::PolicyCheck result =
            has_lake ? lake::check_policy(policy, start_session(console, scope.catalog).find(scope.with_root()),
                                          console.threads)
                     : lake::PolicyCheck{};
        show_check(console, spelt(result), policy);
    });
}

}  // namespace dredge::cli
