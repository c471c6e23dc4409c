#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/fs/any.hpp>

#include <string>
#include <string_view>

// Moving files to the trash. Unlike the rest of `lake`, this reads no table, and needs only nlohmann_json.
namespace dredge::lake {

/// A name for one run of the cleaners, such as "20250331T180000Z-3f9a1c".
[[nodiscard]] std::string new_run_id(Time now);

/// Writes a journal of `plan` into its table's trash, and returns a file system on which deleting
/// moves files there. Run the job on that, with `plan` as the approved one.
[[nodiscard]] AnyFs open_trash(const AnyFs& fs, const Plan& plan, std::string_view run, Time now);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/open_trash.hpp>
#endif
