#include <dredge/iceberg/catalogs/options.hpp>
#include <dredge/lake/doctor.hpp>
#include <dredge/lake/json.hpp>
#include <dredge/lake/report.hpp>

#include "lake/flags.hpp"
#include "lake/groups.hpp"
#include "lake/rewriting.hpp"
#include "storage.hpp"

#include <fmt/ranges.h>

namespace dredge::cli {
namespace {

void show_tables(const Console& console, const lake::Lake& lake) {
    if (console.json) {
        Console::print(as_json(lake));
        return;
    }
    Rows rows;
    for (const lake::Table& table : lake.tables) {
        std::vector<std::string> remarks;
        if (table.error) {
            remarks.emplace_back(table.error->what());
        }
        if (!table.nested_in.empty()) {
            remarks.push_back("nested in " + table.nested_in);
        }
        if (!table.shared_with.empty()) {
            remarks.push_back(fmt::format("shares its folder with {}", fmt::join(table.shared_with, ", ")));
        }
        rows.push_back({std::string(to_string(table.format)), table.name,
                        table.in_catalog || !table.listed_as.empty() ? table.path : "",
                        fmt::format("{}", fmt::join(remarks, "; "))});
    }

    Console::heading(format_count(rows.size(), "table"));
    Console::table(rows);
}

void show_advice(const std::vector<lake::Health>& report) {
    for (const lake::Health& table : report) {
        if (!table.plan.error && table.advice.empty()) {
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
}

void show_account(const lake::Checkup& checkup) {
    Rows rows;
    const auto add = [&](const std::string& name, std::uint64_t bytes, const std::string& remark) {
        rows.push_back({name, format_bytes(bytes),
                        checkup.price ? fmt::format("{:.2f} a month", checkup.monthly_cost(bytes)) : "", remark});
    };
    for (const lake::BytePart part : lake::all_byte_parts) {
        if (checkup.account.of(part) != 0) {
            add(std::string(lake::label_of(part)), checkup.account.of(part), "");
        }
        for (const Held& held : part == lake::BytePart::held ? checkup.account.held : std::vector<Held>{}) {
            add("", held.bytes, held.reason);
        }
    }
    add("in all", checkup.account.total(), "");
    Console::line();
    Console::heading("Where the bytes are");
    Console::table(rows, "lrr");
    if (const lake::Rewriting gain = checkup.compaction(); gain.files_in != 0) {
        Console::line(fmt::format("A compaction would rewrite {} ({}) as about {} ({}).",
                                  format_count(gain.files_in, "file"), format_bytes(gain.bytes_in), gain.files_out,
                                  format_bytes(gain.bytes_out)));
    }
}

void show_health(const Console& console, const std::string& title, const lake::Checkup& checkup) {
    const std::vector<lake::Health>& report = checkup.tables;
    std::ranges::for_each(checkup.notices, Console::notice);
    if (console.json) {
        Console::print(lake::as_json(checkup));
        return;
    }
    std::uint64_t reclaimable = 0;
    Rows rows{{"table", "format", "reclaimable", "live", "history", "orphans", "log", "log/day", "small", "missing",
               "time travel to"}};
    for (const lake::Health& table : report) {
        reclaimable += table.plan.bytes();

        const auto since = table.readable_since();
        rows.push_back({table.name, std::string(to_string(table.plan.format)),
                        table.plan.error ? "error" : format_bytes(table.plan.bytes()), format_bytes(table.live_bytes),
                        format_bytes(table.history_bytes), format_bytes(table.orphan_bytes),
                        format_bytes(table.log_bytes), format_bytes(table.log_bytes_per_day()),
                        std::to_string(table.sizes.small_files()), std::to_string(table.missing_files),
                        since ? format_time(*since).substr(0, 10) : "none"});
    }

    Console::heading(fmt::format("{}: a sweep would free {} in {}", title, format_bytes(reclaimable),
                                 format_count(report.size(), "table")));
    Console::table(rows, "llrrrrrrrr");
    show_account(checkup);
    show_advice(report);
}

}  // namespace

void add_surveys(Command& root) {
    static ScopeFlags scope;
    static PolicyFlags policy;
    static std::optional<std::string> html;
    static std::optional<double> price;

    Command tables = root.command("tables", "Find the Delta, Iceberg and Hudi tables of a lake",
                                  "dredge tables s3://lake --exclude 'scratch/*'");
    scope.add_to(tables);
    tables.run([](Console& console) {
        show_tables(console, spelt(start_session(console, scope.catalog).find(scope.with_root())));
    });

    Command doctor = root.command("doctor", "Rank tables by reclaimable bytes and say what would help; changes nothing",
                                  "dredge doctor s3://lake --html report.html");
    scope.add_to(doctor);
    policy.add_to(doctor);
    doctor.option("--price", price, "What storing a GiB for a month costs, such as 0.023; shows what each part costs");
    doctor.option("--html", html, "Also write the report as one web page").run([](Console& console) {
        const lake::DoctorOptions options{.catalog_arguments = scope.catalog.arguments(),
                                          .threads = console.threads,
                                          .progress = Console::progress_bar("Examining"),
                                          .policy = policy.policy(),
                                          .rewrites = rewrite_jobs(),
                                          .price = price,
                                          .is_strict = policy.is_strict};
        const lake::Session session = start_session(console, scope.catalog);
        const lake::Lake lake = session.find(scope.with_root());
        const lake::Checkup checkup = spelt(lake::examine_lake(session.options().clock, lake, options));
        const std::string title =
            scope.roots.empty() ? iceberg::without_password(scope.catalog.url.value_or("")) : lake.sight->root;
        if (html) {
            session.write_output(*html, lake::html_report(checkup, title, SystemClock::now()));
        }
        show_health(console, title, checkup);
        console.fail_strictly(checkup.strict_failures);
    });
}

}  // namespace dredge::cli
