#pragma once

#include <dredge/core/detail/freed_memory.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/sweep/cached_tables.hpp>
#include <dredge/lake/detail/trash/trash_fs.hpp>
#include <dredge/lake/neighbourhood.hpp>
#include <dredge/lake/session.hpp>
#include <dredge/lake/sweep.hpp>
#include <dredge/table/outputs.hpp>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

/// Opening a path resolves links, which would make a table that was written through one look moved.
inline std::optional<std::string> recorded_spelling(const Stores& stores, const iceberg::Table& table) {
    const Uri recorded = parse_uri(table.metadata().location);
    bool is_same_folder = false;
    if (table.is_moved() && recorded.scheme.empty()) {
        attempt([&] { is_same_folder = stores.canonical(recorded.path) == table.root(); });
    }
    return is_same_folder ? std::optional(recorded.path) : std::nullopt;
}

inline Table table_in_folder(const Location& folder, RootKind format) {
    return {.path = folder.path, .format = format, .open = [folder] { return folder_access(folder.fs, folder.path); }};
}

/// Where each read is a request, a job that reads its table twice fetches it once.
inline Table reading_once(Table table) {
    if (is_local(table.path)) {
        return table;
    }
    const auto cache = std::make_shared<ReadCache>(table.path, table.format, ReadCache::new_budget());
    return through_cache(std::move(table), cache);
}

inline TablePlan table_plan_of(const Table& table, JobPlan job) {
    TablePlan plan{{.path = table.path, .format = table.format, .catalog_name = table.in_catalog ? table.name : ""}};
    plan.jobs.push_back(std::move(job));
    return plan;
}

}  // namespace detail

DREDGE_INLINE iceberg::TableHandle Session::open_iceberg(const std::string& name) const {
    if (const auto& catalog = options_.catalog) {
        auto [state, fs] = catalog->reach(name, options_.stores);
        return {std::move(fs), *catalog, name, std::move(state)};
    }
    const auto [fs, path] = options_.stores.open(name);
    const iceberg::PathCatalog catalog(fs);
    iceberg::TableHandle table = iceberg::load_table(fs, catalog, path);
    const auto recorded = detail::recorded_spelling(options_.stores, table.state());
    if (recorded && path.starts_with(table.state().root())) {
        return iceberg::load_table(fs, catalog, *recorded + path.substr(table.state().root().size()));
    }
    return table;
}

DREDGE_INLINE Table Session::table(const std::string& name, RootKind format) const {
    if (format != RootKind::iceberg) {
        return detail::table_in_folder(options_.stores.open(name), format);
    }
    const iceberg::TableHandle opened = open_iceberg(name);
    return {.path = opened.state().root(),
            .format = format,
            .name = options_.catalog ? name : "",
            .in_catalog = options_.catalog.has_value(),
            .open = [access = Access{opened.fs(), opened.catalog(), opened.name()}] { return access; }};
}

DREDGE_INLINE Access Session::access_in_catalog(const std::string& name) const {
    const iceberg::AnyCatalog& catalog = options_.catalog.value();
    auto [state, fs] = catalog.reach(name, options_.stores);
    return {std::move(fs), catalog, name, std::make_shared<iceberg::Table>(std::move(state))};
}

DREDGE_INLINE Lake Session::find(const Scope& scope) const { return search(scope, options_.catalog.has_value()); }

/// The whole catalog is loaded, because a table in another namespace may share a folder.
DREDGE_INLINE CatalogSource Session::catalog_source(const Scope& scope) const {
    iceberg::CatalogListing listing = options_.catalog.value().list_contents(options_.threads);
    if (scope.in_namespace) {
        listing.require_whole(*scope.in_namespace);
    }
    for (iceberg::OtherTable& other : listing.others) {
        // One in an unknown store is in no place that could have been named.
        detail::attempt([&] { other.location = options_.stores.canonical(other.location); });
    }
    return {.names = std::move(listing.tables),
            .open = [self = *this](const std::string& name) { return self.access_in_catalog(name); },
            .others = std::move(listing.others),
            .forbidden = std::move(listing.forbidden),
            .storage_of = [this](const std::string& path) { return options_.stores.storage_of(path); }};
}

DREDGE_INLINE Lake Session::search(const Scope& scope, bool with_catalog) const {
    if (!with_catalog && (!scope.root || scope.in_namespace)) {
        throw Error(ErrorKind::invalid_argument, "",
                    "name a root, give option `catalog`, or both; option `in_namespace` needs a catalog");
    }
    const FindOptions wanted{.include = scope.include,
                             .exclude = scope.exclude,
                             .threads = options_.threads,
                             .data_locations = options_.stores.spellings_of(scope.data_locations)};
    const CatalogSource source = with_catalog ? catalog_source(scope) : CatalogSource{};
    Lake lake;
    if (scope.root) {
        const auto [fs, root] = options_.stores.open(*scope.root);
        if (is_local(root) && !is_local_folder(root)) {
            throw Error(ErrorKind::not_found, root, "there is no such folder");
        }
        lake = with_catalog ? find_tables(fs, root, source, wanted) : find_tables(fs, root, wanted);
    } else {
        lake = find_tables(source, wanted);
    }
    if (scope.in_namespace) {
        const auto is_in_it = [&](const std::string& name) { return name.starts_with(*scope.in_namespace + "."); };
        std::erase_if(lake.tables, [&](const Table& found) {
            return found.in_catalog ? !is_in_it(found.name) : std::ranges::none_of(found.listed_as, is_in_it);
        });
        std::erase_if(lake.out_of_reach, std::not_fn(is_in_it));
    }
    if (options_.on_search) {
        options_.on_search(lake);
    }
    return lake;
}

DREDGE_INLINE std::vector<std::string> Session::table_paths(const std::string& root) const {
    std::vector<std::string> paths;
    for (const Table& found : search({.root = root}, false).tables) {
        if (paths.empty() || paths.back() != found.path) {
            paths.push_back(found.path);
        }
    }
    return paths;
}

DREDGE_INLINE std::vector<UndoReceipt> Session::undo(const std::string& root, std::string_view run,
                                                     UndoOptions options) const {
    options.threads = options_.threads;
    options.clock = options_.clock;
    if (options_.catalog && root.find('/') == std::string::npos && !is_local_folder(root)) {
        const iceberg::TableHandle table = open_iceberg(root);
        options.open_iceberg = [&](const std::string& /*path*/) { return table.newest(); };
        return lake::undo(table.fs(), std::vector{table.state().root()}, run, options);
    }
    std::set<std::string> paths;
    std::map<std::string, std::string> catalog_names;
    for (const Table& found : find({.root = root}).tables) {
        paths.insert(found.path);
        if (found.in_catalog) {
            catalog_names.emplace(found.path, found.name);
        }
    }
    paths.erase("");  // A table that its catalog could not load.
    SessionOptions by_path = options_;
    by_path.catalog.reset();
    options.open_iceberg = [&](const std::string& path) {
        const auto named = catalog_names.find(path);
        return named != catalog_names.end() ? open_iceberg(named->second) : Session(by_path).open_iceberg(path);
    };
    return lake::undo(options_.stores.open(root).fs, std::vector(paths.begin(), paths.end()), run, options);
}

DREDGE_INLINE JobOutcome Session::run(const AnyJob& job, const std::string& name, const JobRequest& request) const {
    const Intent& intent = request.intent;
    const AnyClock& clock = options_.clock;
    // A store has no links, so such a table need not be opened to learn where it is.
    const bool is_stored_folder =
        !options_.catalog && !is_local(name) && !iceberg::names_a_file(detail::without_final_slashes(name));
    const Table subject =
        detail::reading_once(is_stored_folder ? detail::table_in_folder(options_.stores.open(name), job.format())
                                              : table(name, job.format()));
    if (intent.trash) {
        require_undoable(job, subject.path);
    }
    std::vector<std::string> places = request.data_locations;
    std::optional<Neighbourhood> neighbourhood;
    if (request.lake) {
        places.push_back(*request.lake);
        // The search resolves links, and a table's own metadata may not.
        Table as_found = subject;
        as_found.path = subject.in_catalog ? subject.path : options_.stores.canonical(subject.path);
        neighbourhood.emplace(clock, find({.root = request.lake}), std::move(as_found), options_.threads);
    }
    Surroundings surroundings = neighbourhood ? neighbourhood->surroundings(job.traits()) : Surroundings{};
    surroundings.places = options_.stores.spellings_of(places);
    const auto context_on = [&](const OpenTable& opened) {
        return JobContext{
            .table = opened, .now = clock.now(), .threads = options_.threads, .surroundings = surroundings};
    };

    std::optional<JobPlan> plan;
    if (!intent.apply || intent.save_plan) {
        plan = plan_job(job, context_on(OpenTable(subject, options_.threads)));
    }
    if (intent.save_plan) {
        write_output(*intent.save_plan,
                     format_saved_plan({.created = clock.now(),
                                        .trash = intent.trash,
                                        .tables = {detail::table_plan_of(subject, *plan)},
                                        .lake = request.lake ? options_.stores.canonical(*request.lake) : "",
                                        .whole_catalog = request.lake && options_.catalog,
                                        .data_locations = options_.stores.spellings_of(request.data_locations)}));
    }
    if (!intent.apply) {
        return {.plan = std::move(plan)};
    }
    const OpenTable opened(subject, options_.threads);
    ApplyOptions how = request.on_start ? request.on_start() : ApplyOptions{};
    how.approved = plan ? &plan->plan : nullptr;
    JobOutcome outcome{.trash_run = intent.trash && job.is_cleaner() ? new_run_id(clock.now()) : ""};
    const Workers* workers = options_.workers ? &*options_.workers : nullptr;
    outcome.receipt = run_job(plan ? job_of(*plan) : job, {context_on(opened), clock, how, outcome.trash_run, workers});
    if (neighbourhood) {
        neighbourhood->look_again(detail::storage_of_run(opened.fs(), subject.path, outcome.trash_run, clock.now()),
                                  outcome.receipt->receipt);
    }
    return outcome;
}

DREDGE_INLINE void Session::write_output(const std::string& where, std::string_view content) const {
    const auto [fs, path] = options_.stores.open(where);
    // A nightly run replaces its own report, which may well lie in a table's folder.
    if (could_be_table_file(path)) {
        require_outside_tables(fs, path);
    }
    write_file(fs, path, content);
}

}  // namespace dredge::lake
