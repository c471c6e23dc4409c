#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/core/roots.hpp>

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

namespace dredge::iceberg {

/// A Delta or Hudi table. Its catalog only says where it is.
struct OtherTable {
    std::string name{};
    RootKind format = RootKind::delta;
    std::string location{};
};

/// What a catalog has. Views, and tables of other kinds than these, are left out.
struct CatalogListing {
    std::vector<std::string> tables{};  ///< Iceberg's, by their names.
    std::vector<OtherTable> others{};
    /// The namespaces that the user may not list, each with the catalog's answer.
    std::vector<Failure> forbidden{};

    void add(CatalogListing more) {
        std::ranges::move(more.tables, std::back_inserter(tables));
        std::ranges::move(more.others, std::back_inserter(others));
        std::ranges::move(more.forbidden, std::back_inserter(forbidden));
    }

    /// Puts each list in order of name.
    void sort() {
        std::ranges::sort(tables);
        tables.erase(std::ranges::unique(tables).begin(), tables.end());
        std::ranges::sort(others, {}, &OtherTable::name);
        std::ranges::sort(forbidden, {}, &Failure::path);
        forbidden.erase(std::ranges::unique(forbidden, {}, &Failure::path).begin(), forbidden.end());
    }

    /// Throws if the tables of this namespace, or with an empty one any at all, may be missing.
    void require_whole(const std::string& in_namespace = {}) const {
        for (const Failure& each : forbidden) {
            if (in_namespace.empty() || (in_namespace + ".").starts_with(each.path + ".")) {
                throw Error::denied(each.path, "this namespace cannot be listed: " + each.error);
            }
        }
    }
};

}  // namespace dredge::iceberg
