// Usage: driver_update_laws TABLE [CATALOG_URL CREDENTIAL]
// Adds a snapshot and a tag to the table, and prints each law that its catalog breaks in doing so.

#include <dredge/fs/posix.hpp>
#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/rest_catalog.hpp>
#include <dredge/testing/iceberg_catalog.hpp>

#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) {
    using namespace dredge;
    const std::vector<std::string> words(argv, argv + argc);
    const iceberg::AnyCatalog catalog =
        words.size() > 2 ? iceberg::AnyCatalog(iceberg::RestCatalog({.url = words.at(2), .credential = words.at(3)}))
                         : iceberg::AnyCatalog(iceberg::PathCatalog(PosixFs{}));
    for (const std::string& law : testing::check_update_laws(catalog, words.at(1))) {
        std::cout << law << '\n';
    }
}
