// Usage: driver_cleanup_logs NOW_MS RETENTION_MS TABLE...
// Runs cleanup_expired_logs on each table, and prints how many files it deleted.

#include <dredge/delta/log_cleanup.hpp>
#include <dredge/fs/posix.hpp>

#include <iostream>

int main(int argc, char** argv) {
    const std::vector<std::string> words(argv, argv + argc);
    const dredge::ManualClock clock(dredge::Time{dredge::Duration{std::stoll(words.at(1))}});
    const dredge::Duration retention{std::stoll(words.at(2))};
    for (const std::string& table : std::span(words).subspan(3)) {
        std::cout << dredge::delta::cleanup_expired_logs(dredge::PosixFs{}, clock, table, retention) << '\n';
    }
}
