#include <dredge/lake/neighbourhood.hpp>

#include "cleaner.hpp"
#include "lake/scope.hpp"
#include "storage.hpp"

#include <memory>

namespace dredge::cli {
namespace {

LakeAround read_neighbourhood(Console& console, const std::string& root, const Cleaner& cleaner) {
    Scope scope;
    scope.roots = {root};
    scope.catalog = cleaner.catalog != nullptr ? *cleaner.catalog : CatalogFlags{};
    const bool in_catalog = !cleaner.catalog_name.empty();
    // The search resolves links, and a table's own metadata may not.
    const lake::Table table{.path = in_catalog ? cleaner.path : open(cleaner.path).path,
                            .format = lake::format_of(cleaner.job),
                            .name = cleaner.catalog_name,
                            .in_catalog = in_catalog};
    const auto neighbourhood =
        std::make_shared<lake::Neighbourhood>(SystemClock{}, scope.find(console), table, console.threads);
    return {
        .surroundings = neighbourhood->surroundings(cleaner.job),
        .look_again = [neighbourhood](const AnyFs& fs, Receipt& receipt) { neighbourhood->look_again(fs, receipt); }};
}

// It adds no command of its own, only the meaning of --lake.
const CommandSet lake_flag_support{"lake", [](Command& /*root*/) { read_lake_around = read_neighbourhood; }};

}  // namespace
}  // namespace dredge::cli
