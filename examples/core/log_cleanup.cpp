// Cleans a Delta log with no library but the standard one:
//   g++ -std=c++20 -I include examples/core/log_cleanup.cpp -o log_cleanup
//   ./log_cleanup lake/orders
// With no table named, it makes up a log in memory and cleans that.

#include <dredge/delta/log_cleanup.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/fs/posix.hpp>

#include <iostream>

namespace {

std::size_t clean_on_disk(const char* table) {
    dredge::PosixFs fs;
    return dredge::delta::cleanup_expired_logs(fs, dredge::SystemClock{}, table, std::chrono::days{30});
}

/// The same call, with a mock for each policy.
bool clean_in_memory() {
    const dredge::ManualClock clock;
    const dredge::MemoryFs fs(clock);
    const std::string log = "orders/_delta_log/0000000000000000000";
    for (const char* name : {"0.json", "1.json", "2.json", "3.json"}) {
        dredge::write_file(fs, log + name, R"({"commitInfo":{}})");
    }
    dredge::write_file(fs, log + "2.checkpoint.a1.json",
                       R"({"checkpointMetadata":{}} {"protocol":{}} {"metaData":{}})");

    clock.advance(std::chrono::days{31});
    const std::size_t deleted = dredge::delta::cleanup_expired_logs(fs, clock, "orders", std::chrono::days{30});

    std::cout << "Deleted " << deleted << " of 5 log files. These are left:\n";
    for (const std::string& path : fs.paths()) {
        std::cout << "  " << path << '\n';
    }
    return deleted == 2;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        return clean_in_memory() ? 0 : 1;
    }
    try {
        const std::size_t deleted = clean_on_disk(argv[1]);
        std::cout << "Deleted " << deleted << " log files\n";
    } catch (const dredge::Error& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
