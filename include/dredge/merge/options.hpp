#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge {

/// A row is a delete if `column` holds `value`: text, an integer in decimal, "true" or "false".
struct DeletedWhen {
    std::string column;
    std::string value;
};

/// A name may reach into a struct column, as "source.ts" does.
struct MergeOptions {
    std::vector<std::string> key{};
    /// The ordering columns of `EventTime<>`.
    std::vector<std::string> order_by{};
    /// A column that a change lacks keeps its stored value, instead of becoming null.
    bool partial = false;
    /// A boolean column that marks deletes, beside the markers that the policy knows.
    std::optional<std::string> deleted_column{};

    /// Changes and their index are held in memory up to about this size, and spill to disk past it.
    std::uint64_t memory_budget_bytes = std::uint64_t{2} << 30U;
    /// A local folder. Empty means the system's temporary folder.
    std::string spill_folder{};
    std::size_t threads = 0;

    /// Asks `should_flush` about the base rows that no change meets too, as a time to live needs.
    bool filter_base = false;
    /// The markers of change-capture files. A column among them that the base lacks is left out of the output.
    std::vector<DeletedWhen> deleted_when{};
};

}  // namespace dredge
