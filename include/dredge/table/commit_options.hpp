#pragma once

#include <stop_token>

namespace dredge {

/// On some stores, Spark's default writer looks for a commit and then writes its own regardless, so it can overwrite
/// Dredge's. Each format takes its own care there, which either of these words lifts.
struct CommitOptions {
    /// Every writer of this table creates a commit only if it is absent.
    bool conditional_writers = false;
    /// No writer runs meanwhile.
    bool no_writers = false;
    std::stop_token stop{};
};

}  // namespace dredge
