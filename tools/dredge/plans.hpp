#pragma once

#include <dredge/core/plan.hpp>

#include "console.hpp"

#include <functional>
#include <string>

namespace dredge::cli {

/// Makes the document of a --json run. It is called only then, because a plan can have millions of files.
using MakeJson = std::function<Json()>;

void show(const Console& console, const Plan& plan, const MakeJson& json);

/// A failed or stopped run sets the exit status to 1. With a `trash_run`, the files were moved, and nothing was freed.
void show(Console& console, const Receipt& receipt, const MakeJson& json, const std::string& trash_run = {});

/// What the format calls a state that time travel reaches.
[[nodiscard]] const char* version_noun(RootKind format);

void show_held(const Findings& findings);
/// What failed, and whether the run was stopped.
void show_ending(const Console& console, const Receipt& receipt);
void show_trash_advice(const std::string& run);

}  // namespace dredge::cli
