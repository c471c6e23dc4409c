#pragma once

#include <dredge/delta/compaction_plan.hpp>
#include <dredge/delta/table.hpp>
#include <dredge/rewrite/json.hpp>
#include <dredge/rewrite/run.hpp>
#include <dredge/table/commit_options.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Merges a table's small files, and changes no row. It deletes nothing that was committed; a vacuum does that after
// the retention. These need the component `delta_rewrite`.
namespace dredge::delta {

/// Plans, writes and commits, and goes on until a new plan would be empty. Files that others add meanwhile are left.
///
/// Appends never conflict with it. A group whose input another writer has changed is dropped, one with an input that
/// cannot be read is held, and the others commit. It throws only if it has committed nothing: `unsupported` or
/// `refused` for a table that it must leave alone, `conflict` if the schema or the protocol changes, and
/// `unknown_outcome`, after which the new files stay for a vacuum to judge.
rewrite::Report compact(const Table& table, const CompactOptions& options = {}, const CommitOptions& commit = {},
                        const rewrite::RunOptions& run = {});

/// The three steps of one round of `compact`.
[[nodiscard]] CompactionPlan plan_compaction(const Table& table, const CompactOptions& options = {});
[[nodiscard]] rewrite::GroupResult write_group(const AnyFs& fs, const CompactionPlan& plan, std::size_t group,
                                               const rewrite::WriteOptions& options = {});
/// Results that are in the table already are passed over, so after `unknown_outcome` it can be called again.
/// Only the outputs of the groups that it names as conflicts may be discarded.
rewrite::Landing commit_compaction(const AnyFs& fs, const AnyClock& clock, const CompactionPlan& plan,
                                   std::span<const rewrite::GroupResult> results, const CommitOptions& options = {});

/// The plan's groups, with estimates. A doubt about other writers is a notice.
[[nodiscard]] rewrite::Report preview(const Table& table, const CompactionPlan& plan,
                                      const CommitOptions& options = {});

/// As JSON with a format version. Parsing throws `corrupt`, or `unsupported` for a newer version.
[[nodiscard]] std::string format_compaction_plan(const CompactionPlan& plan);
[[nodiscard]] CompactionPlan parse_compaction_plan(std::string_view text, std::string_view path = {});
using rewrite::format_group_result;
using rewrite::parse_group_result;

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/compact.hpp>
#endif
