// Runs the pointer laws on a real catalog, and prints those that it breaks.
// usage: driver_pointer_laws URL NAMESPACE.TABLE
#include <dredge/iceberg/catalogs/connect.hpp>
#include <dredge/testing/iceberg_pointer.hpp>

#include <iostream>
#include <span>
#include <string>

namespace {

dredge::testing::Violations violations_at(const std::string& url, const std::string& table) {
    using namespace dredge::iceberg;
    using dredge::testing::check_pointer_laws;
    using Kind = detail::CatalogAddress::Kind;
    const auto [kind, target] = detail::CatalogAddress::parse(url);
    switch (kind) {
        case Kind::glue: return check_pointer_laws(GluePointer(target), table);
        case Kind::hive: return check_pointer_laws(HivePointer(target), table);
        case Kind::postgres: return check_pointer_laws(SqlPointer(postgres_database(target)), table);
        default: return check_pointer_laws(SqlPointer(sqlite_database(target)), table);
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::span arguments(argv, static_cast<std::size_t>(argc));
    if (arguments.size() != 3) {
        return 2;
    }
    const dredge::testing::Violations violations = violations_at(arguments[1], arguments[2]);
    for (const std::string& law : violations) {
        std::cout << law << '\n';
    }
    return violations.empty() ? 0 : 1;
}
