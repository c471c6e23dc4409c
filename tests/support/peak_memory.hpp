#pragma once

#include <fstream>
#include <string>

namespace dredge::test {

/// Unlike getrusage, this does not carry over the peak of the process that started this one.
inline double peak_resident_mib() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes / 1024;
}

}  // namespace dredge::test
