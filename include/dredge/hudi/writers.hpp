#pragma once

#include <optional>
#include <string>

namespace dredge::hudi {

/// What the operator knows of a table's writers, and the table does not record.
///
/// A clean or a compaction joins Hudi's storage lock if the table has one and the store can replace a file on a
/// condition. Otherwise it is refused without `are_stopped`.
struct Writers {
    bool are_stopped = false;
    /// They may schedule compactions, but never run one. A compaction beside live writers needs this.
    bool only_schedule = false;
    /// That of their clock: "UTC", "+05:30" or "Europe/Berlin". The default is the table's if it says UTC, and else the
    /// one that its newest instants and their files' times show. If they show none, the job is refused.
    std::optional<std::string> time_zone{};
    /// The table's location as they spell it, which a clean's plan must use. The default is that of an earlier plan.
    std::optional<std::string> table_url{};
};

}  // namespace dredge::hudi
