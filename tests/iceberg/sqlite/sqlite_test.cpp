#include <dredge/fs/posix.hpp>
#include <dredge/iceberg/catalogs/sqlite.hpp>
#include <dredge/testing/iceberg_pointer.hpp>

#include "iceberg/fixture.hpp"
#include "support/scratch.hpp"

#include <sqlite3.h>

namespace iceberg_tests {
namespace {

struct SqliteCatalog {
    test::ScratchFolder folder;
    std::string file = join_path(folder.path(), "catalog.db");

    explicit SqliteCatalog(bool has_types) {
        write_file(PosixFs{}, file, "");
        run("CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location, "
            "previous_metadata_location, owner DEFAULT 'kept'" +
            std::string(has_types ? ", iceberg_type)" : ")"));
    }

    SqlResult run(const std::string& text, Names values = {}) const {  // NOLINT(modernize-use-nodiscard)
        return sqlite_database(file).run({text, std::move(values)});
    }

    void add(const std::string& catalog, const std::string& space, const std::string& table) const {
        run("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)"
            " VALUES ($1, $2, $3, 'first')",
            {catalog, space, table});
    }

    [[nodiscard]] SqlPointer pointer(const std::string& name = {}) const {
        return SqlPointer(sqlite_database(file, {.timeout = 500ms}), name);
    }
};

}  // namespace

TEST_CASE("both layouts of a SQL catalog obey the pointer laws, and stay as they are") {
    for (const bool has_types : {false, true}) {
        const SqliteCatalog catalog(has_types);
        catalog.add("it's", "a.b", "t'; DROP TABLE iceberg_tables; --.%");
        catalog.add("it's", "odd..one", "t");
        const SqlResult schema = catalog.run("SELECT sql FROM sqlite_master");
        const Names tables = catalog.pointer().list().tables;
        REQUIRE(sorted(tables) == Names{"`odd..one`.t", "a.b.`t'; DROP TABLE iceberg_tables; --.%`"});
        for (const std::string& table : tables) {
            CHECK(testing::check_pointer_laws(catalog.pointer(), table) == testing::Violations{});
        }
        CHECK(catalog.run("SELECT sql FROM sqlite_master").rows == schema.rows);
        CHECK(catalog.run("SELECT 1 FROM iceberg_tables WHERE owner = 'kept' AND previous_metadata_location <> ''")
                  .rows.size() == 2);
    }
}

TEST_CASE("a view in a SQL catalog is neither listed, loaded nor swapped") {
    const SqliteCatalog catalog(true);
    catalog.add("main", "db", "view");
    catalog.run("UPDATE iceberg_tables SET iceberg_type = 'VIEW'");
    const SqlPointer pointer = catalog.pointer();
    const auto view = Identifier::parse("db.view");
    CHECK(pointer.list().tables.empty());
    CHECK(error_of([&] { return pointer.get(view); }).kind() == ErrorKind::not_found);
    CHECK(error_of([&] { pointer.compare_and_swap(view, {"first", "next", {}}); }).kind() == ErrorKind::conflict);
}

TEST_CASE("one of a database's several catalogs must be named") {
    const SqliteCatalog catalog(true);
    catalog.add("dev", "db", "a");
    catalog.add("prod", "db", "b");
    CHECK(mentions(error_of([&] { return catalog.pointer(); }), "'dev', 'prod'"));
    CHECK(error_of([&] { return catalog.pointer("Prod"); }).kind() == ErrorKind::not_found);
    CHECK(catalog.pointer("prod").list().tables == Names{"db.b"});
}

TEST_CASE("a file that is missing, no catalog or locked gives a clear error, and is left as it is") {
    const SqliteCatalog catalog(false);
    const std::string missing = catalog.file + "2";
    CHECK(error_of([&] { return sqlite_database(missing); }).kind() == ErrorKind::not_found);
    CHECK(!PosixFs{}.stat(missing));
    for (const auto& [content, cause] : {std::pair{"", "no table iceberg_tables"}, {"some,text\n", "not a database"}}) {
        write_file(PosixFs{}, missing, content);
        CHECK(mentions(error_of([&] { return SqlPointer(sqlite_database(missing)); }), cause));
        CHECK(read_file(PosixFs{}, missing) == content);
    }

    catalog.add("main", "db", "t");
    const SqlPointer pointer = catalog.pointer();
    sqlite3* other = nullptr;
    ::sqlite3_open(catalog.file.c_str(), &other);
    REQUIRE(::sqlite3_exec(other, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) == SQLITE_OK);
    const Error error = error_of([&] { pointer.compare_and_swap(Identifier::parse("db.t"), {"first", "next", {}}); });
    ::sqlite3_close(other);
    CHECK((error.kind() == ErrorKind::refused && mentions(error, "locked")));
}

}  // namespace iceberg_tests
