#pragma once

#include <dredge/core/error.hpp>

#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::testing {

/// What a law suite returns: one line for each law that the policy broke. It is empty for a sound
/// policy, and fits any test framework.
using Violations = std::vector<std::string>;

/// Collects the violations of one suite. Use it to add laws of your own.
class LawChecker {
public:
    /// Records `law` as broken if `holds()` returns false or throws.
    template <class Check>
    void check(std::string_view law, Check holds) {
        try {
            if (!holds()) {
                violations_.emplace_back(law);
            }
        } catch (const std::exception& error) {
            violations_.push_back(std::string(law) + " (threw: " + error.what() + ")");
        }
    }

    template <class Action>
    [[nodiscard]] static bool throws(ErrorKind kind, Action action) {
        try {
            action();
        } catch (const Error& error) {
            return error.kind() == kind;
        }
        return false;
    }

    [[nodiscard]] Violations violations() && { return std::move(violations_); }

private:
    Violations violations_;
};

}  // namespace dredge::testing
