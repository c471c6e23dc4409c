#pragma once

#include <dredge/core/error.hpp>

#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::fuzz {

/// One parser. `run` may throw `dredge::Error`; any other way of failing is a finding.
struct Target {
    void (*run)(std::string_view input);
    std::vector<std::string> (*seeds)();
};

inline std::map<std::string, Target>& targets() {
    static std::map<std::string, Target> all;
    return all;
}

struct Registration {
    Registration(const char* name, Target target) noexcept { targets().emplace(name, target); }
};

inline void require(bool holds, std::string_view law) {
    if (!holds) {
        std::cerr << "broken: " << law << '\n';
        std::abort();
    }
}

/// Runs one of several parsers of the same input, so that its refusal does not hide the others.
template <class Parse>
bool is_accepted(Parse parse) {
    try {
        parse();
        return true;
    } catch (const Error& error) {
        require(!error.message().empty(), "an error gives its cause");
        return false;
    }
}

}  // namespace dredge::fuzz
