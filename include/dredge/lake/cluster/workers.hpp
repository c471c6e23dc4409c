#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

/// Other machines, such as Spark's executors. They write the groups of a Delta or Iceberg compaction, and run those
/// of a sweep's jobs that only delete. The session that has them makes every plan and every commit, and looks at what
/// all the lake's tables need before and after.
///
/// A task may be retried, duplicated or killed at any point. Each try writes files under new names, of which only the
/// reply's are committed, and deletes only what the session has approved, while the session waits for it.
struct Workers {
    /// How many tasks they can run at once.
    std::size_t slots = 1;
    /// Gives each task to `Worker::run` somewhere, and returns one reply for each, in order. It is called on other
    /// threads than the session's, several at once. If it throws, those tasks have failed.
    std::function<std::vector<std::string>(std::span<const std::string> tasks)> run{};
};

}  // namespace dredge::lake
