// Compacts a Hudi table, and deletes the slices that this supersedes. Without a path, it makes a small one in memory.
#include <dredge/fs/memory.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/hudi/clean.hpp>
#include <dredge/hudi/compact.hpp>

#include "hudi/table_builder.hpp"

#include <iostream>

namespace {

using namespace dredge;

bool maintain(const FileSystem auto& fs, std::string_view path) {
    const SystemClock clock;
    const hudi::Writers writers{.are_stopped = true};
    const hudi::CompactionReport compacted = hudi::compact(fs, clock, path, {.writers = writers});
    const Receipt cleaned = hudi::clean(fs, clock, path, {.keep_versions = 1, .writers = writers});
    std::cout << "merged " << compacted.files_in << " files, and freed " << cleaned.bytes() << " bytes\n";
    return compacted.ok() && cleaned.ok();
}

}  // namespace

int main(int argc, char** argv) {
    if (argc > 1) {
        return maintain(PosixFs{}, argv[1]) ? 0 : 1;
    }
    const MemoryFs fs;
    test::HudiBuilder table(AnyFs(fs), "trips", 9, "hoodie.table.timeline.timezone=UTC\n");
    table.base(1, {{"a", 10, "first"}}).commit(1);
    table.log(2, test::avro_block(2, {{"a", 11, "second"}})).commit(2);
    return maintain(fs, "trips") ? 0 : 1;
}
