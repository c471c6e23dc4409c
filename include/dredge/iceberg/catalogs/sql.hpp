#pragma once

#include <dredge/iceberg/catalogs/pointer.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg {

struct SqlOptions {
    /// The longest wait for a reply or a lock.
    Duration timeout = std::chrono::seconds{60};
    AnyClock clock{};  ///< Sleeps between the tries of a query.
};

struct SqlStatement {
    std::string text{};  ///< Its parameters are $1, $2 and so on, in that order.
    std::vector<std::string> values{};
    bool is_update = false;  ///< It must then be sent at most once.
};

struct SqlResult {
    std::vector<std::string> columns{};
    std::vector<std::vector<std::string>> rows{};  ///< A null is empty.
    std::int64_t changed = 0;
};

/// A database. `sqlite_database` and `postgres_database` give one.
struct SqlDatabase {
    std::string name{};  ///< For messages.
    /// Runs one statement in a transaction of its own, on any thread. It throws `not_found` for a missing table. An
    /// update throws as `MetadataPointer::compare_and_swap` does.
    std::function<SqlResult(const SqlStatement&)> run{};
};

/// The `MetadataPointer` of Iceberg's JDBC catalog and PyIceberg's SQL catalog, in both of their layouts. It never
/// creates or migrates a table of the database.
class SqlPointer {
public:
    /// `catalog_name` is what its writers called it, and may be left out if the database has only one.
    /// Throws `not_found` if the database has no such catalog, and `invalid_argument` if it needs a name.
    explicit SqlPointer(SqlDatabase database, const std::string& catalog_name = {}) : database_(std::move(database)) {
        const std::vector<std::string> columns = columns_of_catalog();
        if (std::ranges::count(columns, "iceberg_type", detail::lower_case) != 0) {
            only_tables_ = " AND (iceberg_type = 'TABLE' OR iceberg_type IS NULL)";
        }
        catalog_name_ = choose_catalog(catalog_name);
    }

    [[nodiscard]] std::string get(const Identifier& name) const {
        const SqlResult found =
            database_.run({"SELECT metadata_location FROM iceberg_tables"
                           " WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3" +
                               only_tables_,
                           {catalog_name_, detail::joined(name.levels, "."), name.table}});
        if (found.rows.size() != 1 || found.rows[0][0].empty()) {
            throw Error(ErrorKind::not_found, database_.name,
                        "the catalog has no table " + detail::in_quotes(name.text()));
        }
        return found.rows[0][0];
    }

    void compare_and_swap(const Identifier& name, const PointerSwap& swap) const {
        const SqlResult done = database_.run(
            {"UPDATE iceberg_tables SET metadata_location = $1, previous_metadata_location = $2"
             " WHERE catalog_name = $3 AND table_namespace = $4 AND table_name = $5 AND metadata_location = $6" +
                 only_tables_,
             {swap.next, swap.expected, catalog_name_, detail::joined(name.levels, "."), name.table, swap.expected},
             true});
        if (done.changed == 0) {
            throw Error(ErrorKind::conflict, name.text(), "another writer has committed");
        }
    }

    [[nodiscard]] CatalogListing list(std::size_t /*threads*/ = 0) const {
        const SqlResult found =
            database_.run({"SELECT table_namespace, table_name FROM iceberg_tables"
                           " WHERE catalog_name = $1 AND metadata_location <> ''" +
                               only_tables_,
                           {catalog_name_}});
        CatalogListing listing;
        for (const std::vector<std::string>& row : found.rows) {
            listing.tables.push_back(Identifier{levels_of(row[0]), row[1]}.text());
        }
        return listing;
    }

private:
    /// The database cannot tell a dot in a level from one between levels, so either reading finds the table.
    static std::vector<std::string> levels_of(const std::string& space) {
        const std::vector<std::string_view> parts = detail::split(space, '.');
        return std::ranges::count(parts, "") == 0 ? std::vector<std::string>(parts.begin(), parts.end())
                                                  : std::vector{space};
    }

    [[nodiscard]] std::vector<std::string> columns_of_catalog() const {
        try {
            return database_.run({"SELECT * FROM iceberg_tables WHERE 1 = 0"}).columns;
        } catch (const Error& error) {
            throw error.kind() != ErrorKind::not_found
                ? error
                : Error(ErrorKind::not_found, database_.name,
                        "this is no Iceberg catalog: it has no table iceberg_tables, and Dredge never creates one");
        }
    }

    /// A name that is not there would otherwise pass for an empty catalog.
    [[nodiscard]] std::string choose_catalog(const std::string& wanted) const {
        const SqlResult found = database_.run({"SELECT DISTINCT catalog_name FROM iceberg_tables ORDER BY 1"});
        std::vector<std::string> quoted;
        for (const std::vector<std::string>& row : found.rows) {
            if (row[0] == wanted || (wanted.empty() && found.rows.size() == 1)) {
                return row[0];
            }
            quoted.push_back(detail::in_quotes(row[0]));
        }
        if (quoted.empty()) {
            return wanted;
        }
        throw Error(wanted.empty() ? ErrorKind::invalid_argument : ErrorKind::not_found, database_.name,
                    "the catalogs that have tables here are " + detail::joined(quoted, ", ") +
                        "; name one with option `catalog_name`");
    }

    SqlDatabase database_;
    std::string only_tables_;
    std::string catalog_name_;
};

}  // namespace dredge::iceberg
