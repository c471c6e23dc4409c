#include "lake/scope.hpp"
#include "storage.hpp"

#include <filesystem>

namespace dredge::cli {

void Scope::add_to(Command& command) {
    command.arguments("ROOT", roots, "A folder or an s3:// URL; it may be left out with --catalog", false)
        .option("--include", include, "Only tables that match one of these patterns, such as 'sales/*'")
        .option("--exclude", exclude, "Leave out tables that match one of these patterns")
        .option("--namespace", in_namespace, "Only this namespace of the catalog");
    catalog.add_to(command);
}

std::string Scope::title() const { return roots.empty() ? catalog.url.value_or("") : open(roots.front()).path; }

std::function<lake::Access(const std::string&)> catalog_opener(const RestConnection& connection) {
    return [connection](const std::string& name) {
        const IcebergTarget target = connection.open(name);
        return lake::Access{target.fs, target.catalog, target.name};
    };
}

lake::Lake Scope::find(Console& console) const {
    if (roots.size() > 1 || (roots.empty() && !catalog.url) || (in_namespace && !catalog.url)) {
        throw Error(ErrorKind::invalid_argument, "",
                    "name one ROOT, a --catalog, or both; --namespace needs --catalog");
    }
    const lake::FindOptions options{.include = include,
                                    .exclude = exclude,
                                    .threads = console.threads,
                                    .data_locations = spellings_of(data_locations)};
    std::optional<lake::CatalogSource> source;
    if (catalog.url) {
        const RestConnection connection = catalog.connect();
        source = {connection.list_tables(""), catalog_opener(connection)};
    }
    const auto narrowed = [&](lake::Lake lake) {
        // The whole catalog is loaded first, because a table in another namespace may share a folder.
        std::erase_if(lake.tables, [&](const lake::Table& table) {
            return in_namespace && !(table.in_catalog && table.name.starts_with(*in_namespace + "."));
        });
        for (const std::string& pattern : lake.unused_excludes) {
            Console::notice("--exclude " + detail::in_quotes(pattern) +
                            " matches no table. Patterns start at ROOT, or are absolute.");
        }
        return lake;
    };
    if (roots.empty()) {
        return narrowed(lake::find_tables(*source, options));
    }
    const auto [fs, root] = open(roots.front());
    // On disk, a mistyped root would otherwise pass for an empty lake, night after night.
    if (detail::scheme_of(root).empty() && !std::filesystem::is_directory(root)) {
        throw Error(ErrorKind::not_found, root, "there is no such folder");
    }
    lake::Lake lake = source ? lake::find_tables(fs, root, *source, options) : lake::find_tables(fs, root, options);
    for (const Failure& failure : lake.unlisted) {
        Console::notice(join_path(root, failure.path) + " was not searched: " + failure.error);
        console.exit_status = 1;
    }
    return narrowed(std::move(lake));
}

}  // namespace dredge::cli
