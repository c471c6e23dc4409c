#pragma once

#include <dredge/lake.hpp>

#include "core_models.hpp"

namespace pin {

PIN_FIELDS(lake::TrashedRun, FIELD(path, std::string), FIELD(run, std::string), FIELD(time, std::optional<Time>),
           FIELD(files, std::uint64_t), FIELD(bytes, std::uint64_t));
PIN_FIELDS(lake::EmptyTrashOptions, FIELD(older_than, Duration), FIELD(threads, std::size_t));
PIN_FIELDS(lake::UndoOptions, FIELD(reset_commit_times, bool), FIELD(threads, std::size_t),
           FIELD(stop, std::stop_token));
PIN_FIELDS(lake::UndoReceipt, FIELD(path, std::string), FIELD(restored, std::vector<PlannedFile>),
           FIELD(held, std::vector<Held>), FIELD(failed, std::vector<Failure>), FIELD(metadata_file, std::string));

inline void lake_trash(const AnyFs& any, std::span<const std::string> tables, const lake::EmptyTrashOptions& options) {
    returns<std::string>(lake::new_run_id(given<Time>()));
    returns<AnyFs>(lake::open_trash(any, given<Plan>(), text, given<Time>()));
    returns<std::vector<lake::TrashedRun>>(lake::list_trash(any, tables));
    returns<std::vector<lake::TrashedRun>>(lake::list_trash(any, tables, count));

    returns<Plan>(lake::plan_empty_trash(any, clock, text, tables));
    returns<Plan>(lake::plan_empty_trash(any, clock, text, tables, options));
    returns<Receipt>(lake::empty_trash(any, clock, text, tables));
    returns<Receipt>(lake::empty_trash(any, clock, text, tables, options));
    returns<Receipt>(lake::empty_trash(any, clock, text, tables, options, given<ApplyOptions>()));

    returns<std::vector<lake::UndoReceipt>>(lake::undo(any, tables, text));
    returns<std::vector<lake::UndoReceipt>>(lake::undo(any, tables, text, given<lake::UndoOptions>()));
}

}  // namespace pin
