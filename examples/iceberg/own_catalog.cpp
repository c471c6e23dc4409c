// A catalog of one's own, and the check of its laws.

#include <dredge/fs/memory.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/testing/iceberg_catalog.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include <iostream>
#include <string>
#include <string_view>

namespace {

using namespace dredge;

/// Finds "name" in the folder "<warehouse>/name".
struct WarehouseCatalog {
    iceberg::PathCatalog<AnyFs> paths;
    std::string warehouse;

    [[nodiscard]] iceberg::Table load(std::string_view name) const { return paths.load(join_path(warehouse, name)); }

    void commit(std::string_view name, const iceberg::Table& base, const iceberg::Expiry& expiry) const {
        paths.commit(name, base, expiry);
    }
};

}  // namespace

int main() {
    const AnyFs fs{MemoryFs{}};
    const testing::IcebergTableWriter writer(fs, SystemClock{}, "/warehouse/orders");
    writer.set_ref("first", "tag", writer.append({"data/a.parquet"}));
    writer.append({"data/b.parquet"});
    writer.append({"data/c.parquet"});

    const WarehouseCatalog catalog{iceberg::PathCatalog(fs), "/warehouse"};
    const testing::Violations broken = testing::check_catalog_laws(catalog, "orders");
    for (const std::string& law : broken) {
        std::cout << "broken: " << law << '\n';
    }
    return broken.empty() ? 0 : 1;
}
