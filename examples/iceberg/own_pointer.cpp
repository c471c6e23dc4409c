// A catalog that only keeps a pointer for each table, and the check of its laws.

#include <dredge/fs/memory.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/testing/iceberg_pointer.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include <iostream>
#include <string>

namespace {

using namespace dredge;

/// Keeps each table's pointer in a small file, on a store that can replace one on a condition.
struct FilePointer {
    AnyFs fs;

    [[nodiscard]] std::string get(const iceberg::Identifier& name) const { return read_file(fs, path_of(name)); }

    void compare_and_swap(const iceberg::Identifier& name, const iceberg::PointerSwap& swap) const {
        const TaggedFile now = fs.read_tagged(path_of(name));
        if (now.content != swap.expected) {
            throw Error(ErrorKind::conflict, name.text(), "another writer has committed");
        }
        static_cast<void>(fs.replace_if(path_of(name), swap.next, now.tag));
    }

    [[nodiscard]] iceberg::CatalogListing list(std::size_t /*threads*/) const {
        iceberg::CatalogListing listing;
        for (const FileInfo& file : list_folder(fs, "/pointers")) {
            listing.tables.push_back(file.name);
        }
        return listing;
    }

    static std::string path_of(const iceberg::Identifier& name) { return "/pointers/" + name.text(); }
};

}  // namespace

int main() {
    const AnyFs fs{MemoryFs{}};
    const testing::IcebergTableWriter writer(fs, SystemClock{}, "/warehouse/orders");
    writer.append({"data/a.parquet"});
    writer.append({"data/b.parquet"});
    write_file(fs, "/pointers/sales.orders", writer.table().metadata_file());

    const testing::Violations broken = testing::check_pointer_laws(FilePointer{fs}, "sales.orders");
    for (const std::string& law : broken) {
        std::cout << "broken: " << law << '\n';
    }
    const iceberg::PointerCatalog catalog(FilePointer{fs}, fs);
    const Receipt receipt =
        iceberg::expire_snapshots(fs, SystemClock{}, catalog, "sales.orders", {.snapshot_ids = {1}});
    std::cout << "now at " << catalog.load("sales.orders").metadata_file() << '\n';
    return broken.empty() && receipt.versions_lost.size() == 1 ? 0 : 1;
}
