#include "lake/connect.hpp"
#include "lake/flags.hpp"
#include "storage.hpp"

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::cli {

namespace {

std::optional<iceberg::AnyCatalog> connect(const CatalogFlags& flags) {
    if (!flags.url) {
        return std::nullopt;
    }
    return connect_to_rest_catalog({.url = *flags.url,
                                    .warehouse = flags.warehouse.value_or(""),
                                    .token = environment_variable("DREDGE_CATALOG_TOKEN"),
                                    .credential = environment_variable("DREDGE_CATALOG_CREDENTIAL"),
                                    .oauth_url = flags.oauth_url.value_or(""),
                                    .oauth_scope = flags.oauth_scope.value_or("catalog"),
                                    .ca_file = flags.ca_file.value_or("")});
}

void report_search(Console& console, const lake::Lake& found) {
    for (const Failure& failure : found.unlisted) {
        Console::notice(join_path(found.sight->root, failure.path) + " was not searched: " + failure.error);
        console.exit_status = 1;
    }
    for (const std::string& pattern : found.unused_excludes) {
        Console::notice("--exclude " + format_quoted(pattern) +
                        " matches no table. Patterns start at ROOT, or are absolute.");
    }
}

}  // namespace

void CatalogFlags::add_to(Command& command) {
    command
        .option("--catalog", url,
                "The URL of a REST catalog. DREDGE_CATALOG_TOKEN gives a bearer token, or DREDGE_CATALOG_CREDENTIAL "
                "an OAuth2 CLIENT_ID:SECRET")
        .option("--warehouse", warehouse, "The warehouse to ask the catalog for")
        .option("--oauth-url", oauth_url, "Where to get OAuth2 tokens; the default is the catalog itself")
        .option("--oauth-scope", oauth_scope, "The OAuth2 scope; the default is 'catalog'")
        .option("--ca-file", ca_file, "Certificates to trust for the catalog, in place of the system's");
}

std::vector<std::string> CatalogFlags::arguments() const {
    std::vector<std::string> words;
    for (const auto& [flag, value] : {std::pair{"--catalog", url},
                                      {"--warehouse", warehouse},
                                      {"--oauth-url", oauth_url},
                                      {"--oauth-scope", oauth_scope},
                                      {"--ca-file", ca_file}}) {
        if (value) {
            words.insert(words.end(), {flag, *value});
        }
    }
    return words;
}

lake::Session start_session(Console& console, const CatalogFlags& catalog, std::vector<lake::AnyJob> jobs) {
    return lake::Session({.stores = stores(),
                          .catalog = connect(catalog),
                          .threads = console.threads,
                          .jobs = std::move(jobs),
                          .on_search = [&console](const lake::Lake& found) { report_search(console, found); }});
}

void ScopeFlags::add_to(Command& command) {
    command.arguments("ROOT", roots, "A folder or a URL; it may be left out with --catalog", false)
        .option("--include", scope.include, "Only tables that match one of these patterns, such as 'sales/*'")
        .option("--exclude", scope.exclude, "Leave out tables that match one of these patterns")
        .option("--namespace", scope.in_namespace, "Only this namespace of the catalog");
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

void TableFlags::add_to(Command& command, bool& ignore_totals) {
    command.argument("TABLE", table, "A table's folder, a metadata file, or NAMESPACE.TABLE with --catalog");
    catalog.add_to(command);
    command.flag("--ignore-totals", ignore_totals,
                 "Trust a manifest list that has fewer files than its snapshot's summary");
}

lake::Session TableFlags::start(Console& console) const {
    if (!catalog.url && !catalog.arguments().empty()) {
        throw Error(ErrorKind::invalid_argument, "",
                    "--warehouse, --oauth-url, --oauth-scope and --ca-file need --catalog");
    }
    return start_session(console, catalog);
}

void add_intent_flags(Command& command, lake::Intent& intent) {
    command.flag("--apply", intent.apply, "Carry the plan out, instead of showing it")
        .flag("--trash", intent.trash, "Move files to the table's trash, from which 'dredge undo' restores them")
        .option("--save-plan", intent.save_plan, "Write the plan to this file, for 'dredge apply'");
}

void add_data_locations_flag(Command& command, std::vector<std::string>& locations) {
    command.locations_option("--data-location", locations,
                             "One more place in which data under write.data.path may be deleted; repeatable");
}

}  // namespace dredge::cli
