// Cleans a Delta log as the command does: by the table's own retention, and only if the table allows it.
//   ./example_cleanup_by_properties lake/orders
// With no table named, it makes one up in memory and cleans that.

#include <dredge/delta.hpp>
#include <dredge/fs.hpp>

#include <iostream>

namespace {

dredge::Receipt clean_log(const dredge::FileSystem auto& fs, const dredge::Clock auto& clock, const char* table) {
    const dredge::Plan plan = dredge::delta::plan_cleanup(fs, clock, table);  // Obeys delta.logRetentionDuration.
    return dredge::apply(fs, plan);
}

bool clean_by_properties() {
    const dredge::ManualClock clock;
    const dredge::MemoryFs fs(clock);
    const std::string log = "orders/_delta_log/0000000000000000000";
    dredge::write_file(fs, log + "0.json",
                       R"({"protocol":{"minReaderVersion":1,"minWriterVersion":2}})"
                       "\n"
                       R"({"metaData":{"id":"orders","format":{"provider":"parquet"},"partitionColumns":[],)"
                       R"("schemaString":"{\"type\":\"struct\",\"fields\":[]}",)"
                       R"("configuration":{"delta.logRetentionDuration":"interval 60 days"}}})");
    dredge::write_file(fs, log + "1.json", R"({"commitInfo":{}})");
    dredge::delta::write_checkpoint(fs, clock, "orders");

    clock.advance(std::chrono::days{45});
    const std::size_t early = clean_log(fs, clock, "orders").removed.size();
    clock.advance(std::chrono::days{45});
    const std::size_t late = clean_log(fs, clock, "orders").removed.size();
    std::cout << "Deleted " << early << " log files after 45 days, and " << late << " after 90\n";
    return early == 0 && late == 1;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        return clean_by_properties() ? 0 : 1;
    }
    try {
        const dredge::Receipt receipt = clean_log(dredge::PosixFs{}, dredge::SystemClock{}, argv[1]);
        std::cout << "Deleted " << receipt.removed.size() << " log files\n";
        return receipt.ok() ? 0 : 1;
    } catch (const dredge::Error& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
