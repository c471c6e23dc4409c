#include <dredge/core/duration.hpp>
#include <dredge/lake/frontend/catalog_arguments.hpp>
#include <dredge/lake/frontend/notices.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/shell.hpp>

#include "lake/connect.hpp"
#include "lake/flags.hpp"
#include "lake/policies.hpp"
#include "lake/rewriting.hpp"
#include "storage.hpp"

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::cli {

namespace {

StoreProperties properties_in(const std::vector<std::string>& pairs) {
    StoreProperties properties;
    for (const std::string& pair : pairs) {
        const std::string key = pair.substr(0, pair.find('='));
        if (key == pair || iceberg::is_secret_setting(key)) {
            throw Error(ErrorKind::invalid_argument, "",
                        "--catalog-property takes KEY=VALUE, and no secret; those come from the environment");
        }
        properties[key] = pair.substr(key.size() + 1);
    }
    return properties;
}

iceberg::CatalogOptions options_of(const CatalogFlags& flags) {
    return {.connection = {.url = flags.url.value_or(""),
                           .warehouse = flags.warehouse.value_or(""),
                           .token = environment_variable("DREDGE_CATALOG_TOKEN"),
                           .credential = environment_variable("DREDGE_CATALOG_CREDENTIAL"),
                           .oauth_url = flags.oauth_url.value_or(""),
                           .oauth_scope = flags.oauth_scope.value_or("catalog"),
                           .ca_file = flags.ca_file.value_or(""),
                           .timeout = flags.timeout.value_or(iceberg::RestOptions{}.timeout),
                           .properties = properties_in(flags.properties)},
            .catalog_name = flags.catalog_name.value_or(""),
            .signing_name = flags.signing_name.value_or(""),
            .signing_region = flags.signing_region.value_or("")};
}

void report_search(Console& console, const lake::Lake& found) {
    std::ranges::for_each(spelt(lake::notices_of(found)), Console::notice);
    console.exit_status = found.unlisted.empty() ? console.exit_status : 1;
}

}  // namespace

void CatalogFlags::add_to(Command& command) {
    command
        .option(
            "--catalog", url,
            "An Iceberg catalog: https://HOST/PATH, sqlite:///FILE, postgresql://HOST/DATABASE, glue://[ACCOUNT], "
            "thrift://HOST:PORT or an S3 Tables bucket's ARN. For REST, DREDGE_CATALOG_TOKEN gives a bearer token, or "
            "DREDGE_CATALOG_CREDENTIAL an OAuth2 CLIENT_ID:SECRET")
        .option("--catalog-name", catalog_name, "Which catalog, in a SQL database that has several")
        .option("--catalog-timeout", timeout, "The longest wait for the catalog's reply or lock; the default is 60s")
        .locations_option("--catalog-property", properties,
                          "A client setting as KEY=VALUE, such as s3.region=eu-west-1; repeatable")
        .option("--signing-name", signing_name, "Sign REST requests by SigV4 for this AWS service, such as glue")
        .option("--signing-region", signing_region,
                "The region of that signature; the default is the standard AWS setting")
        .option("--warehouse", warehouse, "The warehouse to ask the catalog for")
        .option("--oauth-url", oauth_url, "Where to get OAuth2 tokens; the default is the catalog itself")
        .option("--oauth-scope", oauth_scope, "The OAuth2 scope; the default is 'catalog'")
        .option("--ca-file", ca_file, "Certificates to trust for the catalog, in place of the system's");
}

std::vector<std::string> CatalogFlags::arguments() const { return lake::catalog_arguments(options_of(*this)); }

lake::Session start_session(Console& console, const CatalogFlags& catalog, std::vector<lake::AnyJob> jobs) {
    return lake::Session({.stores = stores(),
                          .catalog = catalog.url ? std::optional(connect(options_of(catalog))) : std::nullopt,
                          .threads = console.threads,
                          .jobs = std::move(jobs),
                          .on_search = [&console](const lake::Lake& found) { report_search(console, found); }});
}

void ScopeFlags::add_to(Command& command) {
    command.arguments("ROOT", roots, "A folder or a URL; it may be left out with --catalog", false)
        .option("--include", scope.include, "Only tables that match one of these patterns, such as 'sales/*'")
        .option("--exclude", scope.exclude, "Leave out tables that match one of these patterns")
        .option("--namespace", scope.in_namespace, "Only this namespace of the catalog")
        .locations_option("--data-location", scope.data_locations,
                          "One more place for data under write.data.path, and for Delta and Hudi tables that the "
                          "catalog lists; repeatable");
    catalog.add_to(command);
}

lake::Scope ScopeFlags::with_root() const {
    if (roots.size() > 1) {
        throw Error(ErrorKind::invalid_argument, "", "name one ROOT, a --catalog, or both");
    }
    lake::Scope result = scope;
    result.root = roots.empty() ? std::nullopt : std::optional(roots.front());
    return result;
}

void TableFlags::add_to(Command& command) {
    command.argument("TABLE", table, "A table's folder, a metadata file, or NAMESPACE.TABLE with --catalog");
    catalog.add_to(command);
}

void TableFlags::add_to(Command& command, bool& ignore_totals) {
    add_to(command);
    command.flag("--ignore-totals", ignore_totals,
                 "Trust a manifest list that has fewer files than its snapshot's summary");
}

lake::Session TableFlags::start(Console& console) const {
    if (!catalog.url && !catalog.arguments().empty()) {
        throw Error(ErrorKind::invalid_argument, "", catalog.arguments().front() + " needs --catalog");
    }
    return start_session(console, catalog);
}

void PolicyFlags::add_to(Command& command) {
    command.option("--policy", file, "A TOML file of jobs, settings and budgets; see 'dredge policy init'")
        .option("--jobs", jobs, "Only these, such as compact,vacuum; they run in a safe order")
        .flag("--strict", is_strict, "Fail if a pattern matches nothing, or a table is skipped or cannot be read");
}

std::shared_ptr<const lake::Policy> PolicyFlags::policy() const {
    if (!file && jobs.empty()) {
        return nullptr;
    }
    lake::Policy result = file ? read_policy_file(*file) : lake::Policy{.jobs = lake::sweep_jobs(rewrite_jobs())};
    result.only_jobs = jobs.empty() ? std::nullopt : std::optional(jobs);
    lake::validate(result);
    return std::make_shared<const lake::Policy>(std::move(result));
}

std::string undo_line(const std::string& place, const std::string& run, const CatalogFlags& catalog) {
    std::vector<std::string> words{"dredge", "undo"};
    std::ranges::copy(catalog.arguments(), std::back_inserter(words));
    if (place.starts_with('-')) {
        words.emplace_back("--");
    }
    words.insert(words.end(), {place, run});
    return lake::shell_line(words);
}

void add_intent_flags(Command& command, lake::Intent& intent) {
    command.flag("--apply", intent.apply, "Carry the plan out, instead of showing it")
        .flag("--trash", intent.trash, "Move files to the table's trash, from which 'dredge undo' restores them")
        .option("--save-plan", intent.save_plan, "Write the plan to this file, for 'dredge apply'");
}

void add_hudi_writer_flags(Command& command, bool& no_writers, std::optional<std::string>& time_zone) {
    command
        .flag("--no-writers", no_writers, "Your word that no writer runs meanwhile; needed without Hudi's storage lock")
        .option(
            "--time-zone", time_zone,
            "That of the writers' clock, such as UTC, +05:30 or Europe/Berlin; the default is what the timeline shows");
}

void add_data_locations_flag(Command& command, std::vector<std::string>& locations) {
    command.locations_option("--data-location", locations,
                             "One more place in which data under write.data.path may be deleted; repeatable");
}

}  // namespace dredge::cli
