#pragma once

#include <dredge/core/plan.hpp>

#include "console.hpp"

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace dredge::cli {

/// Makes the document of a --json run. It is called only then, because a plan can have millions of files.
using MakeJson = std::function<Json()>;

void show(const Console& console, const Plan& plan, const MakeJson& json);

/// A failed or stopped run sets the exit status to 1. With an `undo_line`, the files were moved, and nothing was freed.
void show(Console& console, const Receipt& receipt, const MakeJson& json, const std::string& undo_line = {});

/// What the format calls a state that time travel reaches.
[[nodiscard]] const char* version_noun(RootKind format);

/// With --verbose, it names the files too.
void show_held(const Console& console, const Findings& findings);
/// What failed, and whether the run was stopped.
void show_ending(const Console& console, const Receipt& receipt);
void show_trash_advice(const std::vector<std::string>& undo_lines);

/// Under a line for each reason, and Hadoop's checksums last.
void list_files(std::span<const std::span<const PlannedFile>> lists, const std::string& indent);
void list_held(const Findings& findings, const std::string& indent);

}  // namespace dredge::cli
