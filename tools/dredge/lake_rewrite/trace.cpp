#include <dredge/lake/trace.hpp>

#include "console.hpp"
#include "lake/flags.hpp"
#include "lake/rewriting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace dredge::cli {
namespace {

void show_found(const Console& console, const std::vector<trace::Finding>& found) {
    constexpr std::size_t most_named = 3;
    std::map<std::pair<trace::Kind, std::string>, std::vector<const trace::Finding*>> alike;
    for (const trace::Finding& finding : found) {
        alike[{finding.kind, finding.held_by}].push_back(&finding);
    }
    for (const auto& [key, findings] : alike) {
        std::uint64_t rows = 0;
        for (const trace::Finding* finding : findings) {
            rows += finding->rows;
        }
        Console::line(fmt::format("  {}: {} in {}, held by {}", to_string(key.first),
                                  rows == 0 ? "the value" : format_count(rows, "row"),
                                  format_count(findings.size(), "file"), key.second));
        for (std::size_t i = 0; i < findings.size(); ++i) {
            if (!console.verbose && i == most_named && findings.size() > most_named + 1) {
                Console::line(fmt::format("    and {} more; see --verbose", findings.size() - most_named));
                break;
            }
            Console::line("    " + findings[i]->path);
        }
    }
}

void show_trace(const Console& console, const trace::Report& report) {
    std::ranges::for_each(report.notices, Console::notice);
    if (console.json) {
        Console::print(lake::as_json(report));
        return;
    }
    Console::heading(report.path);
    Console::line(fmt::format("Examined {}, {}.", format_count(report.files_examined, "file"),
                              format_bytes(report.bytes_examined)));
    if (report.is_clean()) {
        Console::heading("Clean: no matching row is stored, and no value of one.");
        return;
    }
    if (!report.found.empty()) {
        Console::heading("Not clean: still stored in " + format_count(report.found.size(), "place"));
        show_found(console, report.found);
    }
    if (!report.unexamined.empty()) {
        Console::heading("Not clean: " + format_count(report.unexamined.size(), "place") + " could not be examined");
    }
    for (const trace::Gap& gap : report.unexamined) {
        Console::line(fmt::format("  {}: {}", gap.path, gap.reason));
    }
    if (!report.steps.empty()) {
        Console::heading("Stop the table's writers, and run these in order. They end time travel to before now.");
    }
    for (const std::string& step : report.steps) {
        Console::line("  " + step);
    }
}

}  // namespace

void add_trace(Command& root) {
    static std::string table;
    static std::optional<std::string> where;
    static lake::TraceRequest request;
    static CatalogFlags catalog;
    static bool is_strict = false;
    Command command = root.command("trace", "Find every place where matching rows are still stored; changes nothing",
                                   "dredge trace s3://lake/customers --where \"email = 'ada@example.com'\"");
    command.argument("TABLE", table, "A Delta, Iceberg or Hudi table: a path, a URL, or NAMESPACE.TABLE with --catalog")
        .option("--where", where, "The rows to look for")
        .option("--lake", request.lake,
                "Also read the table's files under this folder, and say which other tables need them")
        .locations_option("--data-location", request.data_locations,
                          "One more place in which the table's files may be read; repeatable")
        .flag("--strict", is_strict, "Fail unless the table is clean");
    catalog.add_to(command);
    command.run([](Console& console) {
        if (!where) {
            throw Error(ErrorKind::invalid_argument, "", "say which rows to look for with --where");
        }
        request.where = *where;
        request.catalog_arguments = catalog.arguments();
        request.progress = Console::progress_bar("Tracing");
        prepare_for_rewrites(!is_local(table) || catalog.url);
        const trace::Report report = lake::trace_rows(start_session(console, catalog), table, request);
        show_trace(console, report);
        if (is_strict && !report.is_clean()) {
            console.fail_strictly({"The table is not clean."});
        }
    });
}

}  // namespace dredge::cli
