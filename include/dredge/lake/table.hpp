#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/core/spelling.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/path_catalog.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::detail {
class AsFound;
class FirstLook;
}  // namespace dredge::detail

// The tables of a lake. Their formats and stores are known only at run time, so this part of Dredge
// works on AnyFs and AnyCatalog.
namespace dredge::lake {

/// The means to read and change one table.
struct Access {
    AnyFs fs;
    iceberg::AnyCatalog catalog;  ///< Used for Iceberg tables only.
    std::string name;             ///< What `catalog` calls the table.
    /// What `catalog` gave as this was made, if it was asked.
    std::shared_ptr<const iceberg::Table> state{};
};

[[nodiscard]] inline Access folder_access(const AnyFs& fs, std::string_view path) {
    return {fs, iceberg::AnyCatalog(iceberg::PathCatalog(fs)), std::string(path)};
}

struct Sight;

struct Table {
    std::string path{};
    RootKind format = RootKind::delta;
    /// Its name in its catalog, or else its path below the root ("." for the root itself).
    std::string name{};
    bool in_catalog = false;
    /// Called anew for each step, because the credentials that a catalog vends expire.
    std::function<Access()> open{};

    std::string nested_in{};                 ///< The path of the table whose folder holds this one.
    std::vector<std::string> shared_with{};  ///< What else claims the same folder.
    std::vector<std::string> writes_to{};    ///< Folders outside its own that its properties name.
    std::optional<Error> error{};            ///< Why it could not be loaded when it was found.
    /// All that was found with it. Without one, a sweep sees only the tables that it is given.
    std::shared_ptr<const Sight> sight{};
    /// On an object store, the search's listing, from which the first sweep makes its plans.
    std::shared_ptr<dredge::detail::FirstLook> first_look{};
    /// The catalog's answer to the search, for the same.
    std::shared_ptr<dredge::detail::AsFound> as_found{};
    /// What a catalog calls this Delta or Hudi table.
    std::vector<std::string> listed_as{};
};

/// All that one search of a lake saw. A sweep keeps whatever any of these tables needs.
struct Sight {
    std::string root{};                 ///< Empty for a catalog alone.
    std::vector<Table> tables{};        ///< Those that a pattern left out are here too.
    std::vector<std::string> places{};  ///< The root and the data locations: where files may be deleted.
    std::vector<Failure> unlisted{};    ///< Folders and namespaces that may hide more tables.
    std::vector<std::string> data_locations{};
    bool has_catalog = false;   ///< All the tables of a catalog are here.
    std::optional<AnyFs> fs{};  ///< That of the root.
};

struct Lake {
    std::vector<Table> tables{};                 ///< By path.
    std::vector<Failure> unlisted{};             ///< Folders that could not be searched.
    std::vector<std::string> unused_excludes{};  ///< Patterns that match no table, and may be mistakes.
    std::shared_ptr<const Sight> sight{};
    std::vector<Failure> forbidden{};  ///< The catalog's namespaces that could not be listed.
    /// Delta and Hudi tables that the catalog lists outside the root and the data locations.
    std::vector<std::string> out_of_reach{};
    std::vector<std::string> unused_includes{};
};

inline void respell(Lake& lake, const Spelling& spelling) {
    for (Table& table : lake.tables) {
        spelling.apply_to(table.error);
    }
}

}  // namespace dredge::lake
