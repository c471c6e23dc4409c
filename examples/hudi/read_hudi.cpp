// Prints the size of each batch of a Hudi table. Without a path, it reads a table that has no rows yet.
#include <dredge/fs/memory.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/hudi.hpp>

#include <iostream>

namespace {

void show(const dredge::FileSystem auto& fs, std::string_view path) {
    const dredge::hudi::Table table = dredge::hudi::open_table(fs, path);
    const dredge::BatchStream rows = dredge::hudi::read(fs, table);
    std::cout << rows.schema()->ToString() << '\n';
    while (const std::shared_ptr<arrow::RecordBatch> batch = rows.next()) {
        std::cout << batch->num_rows() << " rows\n";
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc > 1) {
        show(dredge::PosixFs{}, argv[1]);
        return 0;
    }
    const dredge::MemoryFs fs;
    dredge::write_file(fs, "trips/.hoodie/hoodie.properties", R"(
        hoodie.table.version=8
        hoodie.table.type=MERGE_ON_READ
        hoodie.table.create.schema={"type": "record", "name": "trip", "fields": [{"name": "fare", "type": "double"}]})");
    show(fs, "trips");
}
