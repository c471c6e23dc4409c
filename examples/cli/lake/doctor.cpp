#include <dredge/lake/doctor.hpp>
#include <dredge/lake/report.hpp>

#include "cleaner.hpp"
#include "lake/scope.hpp"

#include <fmt/ranges.h>

namespace dredge::cli {
namespace {

void show_tables(const Console& console, const lake::Lake& lake) {
    Json tables = Json::array();
    Rows rows;
    for (const lake::Table& table : lake.tables) {
        tables.push_back({{"path", table.path},
                          {"format", to_string(table.format)},
                          {"name", table.name},
                          {"nested_in", table.nested_in.empty() ? Json() : Json(table.nested_in)},
                          {"shared_with", table.shared_with}});
        std::vector<std::string> remarks;
        if (table.error) {
            tables.back()["error"] = error_json(*table.error);
            remarks.emplace_back(table.error->what());
        }
        if (!table.nested_in.empty()) {
            remarks.push_back("nested in " + table.nested_in);
        }
        if (!table.shared_with.empty()) {
            remarks.push_back(fmt::format("shares its folder with {}", fmt::join(table.shared_with, ", ")));
        }
        rows.push_back({std::string(to_string(table.format)), table.name, table.in_catalog ? table.path : "",
                        fmt::format("{}", fmt::join(remarks, "; "))});
    }
    if (console.json) {
        Console::print({{"tables", tables}});
        return;
    }
    Console::heading(detail::counted(rows.size(), "table"));
    Console::table(rows);
}

Json health_json(const lake::Health& table) {
    const auto since = table.readable_since();
    Json json{{"path", table.plan.path},
              {"format", to_string(table.plan.format)},
              {"name", table.name},
              {"reclaimable_bytes", table.plan.bytes()},
              {"live_files", table.live_files},
              {"live_bytes", table.live_bytes},
              {"history_bytes", table.history_bytes},
              {"orphan_bytes", table.orphan_bytes},
              {"trash_bytes", table.trash_bytes},
              {"small_files", table.sizes.small_files()},
              {"missing_files", table.missing_files},
              {"versions", table.history.size()},
              {"readable_versions", std::ranges::count_if(table.history, &lake::HistoryPoint::readable)},
              {"readable_since", since ? Json(format_time(*since)) : Json()},
              {"log_files", table.log_files},
              {"log_bytes", table.log_bytes},
              {"log_bytes_per_day", table.log_bytes_per_day()},
              {"advice", Json::array()}};
    for (const lake::Advice& advice : table.advice) {
        json["advice"].push_back(
            {{"finding", advice.finding}, {"command", advice.command.empty() ? Json() : Json(advice.command)}});
    }
    if (table.plan.error) {
        json["error"] = error_json(*table.plan.error);
    }
    return json;
}

void show_advice(const Console& console, const std::vector<lake::Health>& report) {
    constexpr std::size_t most_tables = 10;
    std::size_t advised = 0;
    for (const lake::Health& table : report) {
        if (!table.plan.error && (table.advice.empty() || (++advised > most_tables && !console.verbose))) {
            continue;
        }
        Console::line();
        Console::heading(table.name);
        if (table.plan.error) {
            Console::line(std::string("  error: ") + table.plan.error->what());
        }
        for (const lake::Advice& advice : table.advice) {
            Console::line("  " + advice.finding);
            if (!advice.command.empty()) {
                Console::line("    " + advice.command);
            }
        }
    }
    if (advised > most_tables && !console.verbose) {
        Console::line(fmt::format("\u2026and advice for {} more; see --verbose", advised - most_tables));
    }
}

void show_health(const Console& console, const std::string& title, const std::vector<lake::Health>& report) {
    std::uint64_t reclaimable = 0;
    Json tables = Json::array();
    Rows rows{{"table", "format", "reclaimable", "live", "history", "orphans", "log", "log/day", "small", "missing",
               "time travel to"}};
    for (const lake::Health& table : report) {
        reclaimable += table.plan.bytes();
        tables.push_back(health_json(table));
        const auto since = table.readable_since();
        rows.push_back({table.name, std::string(to_string(table.plan.format)),
                        table.plan.error ? "error" : format_bytes(table.plan.bytes()), format_bytes(table.live_bytes),
                        format_bytes(table.history_bytes), format_bytes(table.orphan_bytes),
                        format_bytes(table.log_bytes), format_bytes(table.log_bytes_per_day()),
                        std::to_string(table.sizes.small_files()), std::to_string(table.missing_files),
                        since ? format_time(*since).substr(0, 10) : "none"});
    }
    if (console.json) {
        Console::print({{"reclaimable_bytes", reclaimable}, {"tables", tables}});
        return;
    }
    Console::heading(fmt::format("{}: a sweep would free {} in {}", title, format_bytes(reclaimable),
                                 detail::counted(report.size(), "table")));
    Console::table(rows, "llrrrrrrrr");
    show_advice(console, report);
}

std::vector<std::string> catalog_arguments(const CatalogFlags& flags) {
    std::vector<std::string> arguments;
    for (const auto& [flag, value] : {std::pair{"--catalog", flags.url},
                                      {"--warehouse", flags.warehouse},
                                      {"--oauth-url", flags.oauth_url},
                                      {"--oauth-scope", flags.oauth_scope},
                                      {"--ca-file", flags.ca_file}}) {
        if (value) {
            arguments.insert(arguments.end(), {flag, *value});
        }
    }
    return arguments;
}

void add_survey_commands(Command& root) {
    static Scope scope;
    static std::optional<std::string> html;

    Command tables = root.command("tables", "Find the Delta, Iceberg and Hudi tables of a lake",
                                  "dredge tables s3://lake --exclude 'scratch/*'");
    scope.add_to(tables);
    tables.run([](Console& console) { show_tables(console, scope.find(console)); });

    Command doctor = root.command("doctor", "Rank tables by reclaimable bytes and say what would help; changes nothing",
                                  "dredge doctor s3://lake --html report.html");
    scope.add_to(doctor);
    doctor.option("--html", html, "Also write the report as one web page").run([](Console& console) {
        const lake::Lake lake = scope.find(console);
        const auto report =
            lake::examine(SystemClock{}, lake.tables,
                          {catalog_arguments(scope.catalog), console.threads, Console::progress_bar("Examining")});
        if (html) {
            write_output(*html, lake::html_report(report, scope.title(), SystemClock::now()));
        }
        show_health(console, scope.title(), report);
    });
}

const CommandSet survey_commands{"lake", add_survey_commands};

}  // namespace
}  // namespace dredge::cli
