#pragma once

#include <dredge/iceberg/compact/plan.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/rewrite/json.hpp>
#include <dredge/table/commit_options.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Merges the small files of main's head, applies its deletes, and changes no row. It deletes nothing that was
// committed; an expiry does that. These need the component `iceberg_rewrite`.
namespace dredge::iceberg {

/// Plans, writes and commits, and goes on until a new plan would be empty. The commit of the groups also drops the
/// delete files that no longer apply, merges small position deletes, and from format version 3 makes vectors of them.
///
/// Appends and equality deletes never conflict with it. A group is dropped if an input has gone or has other position
/// deletes, or after a rollback. One with an input that cannot be read is held, and the others commit. It throws only
/// if it has committed no group: `unsupported` or `refused` for a table that it must leave alone, `conflict`, and
/// `unknown_outcome`, after which the new files stay for a search for orphans to judge.
///
/// Without a word on the writers, a path table on a store that has blind ones gets one commit a run.
CompactionReport compact(const TableHandle& table, const CompactOptions& options = {}, const CommitOptions& commit = {},
                         const rewrite::RunOptions& run = {}, const ReadOptions& read = {});

/// The three steps of one round of `compact`.
[[nodiscard]] CompactionPlan plan_compaction(const TableHandle& table, const CompactOptions& options = {},
                                             const ReadOptions& read = {});

[[nodiscard]] rewrite::GroupResult write_group(const AnyFs& fs, const CompactionPlan& plan, std::size_t group,
                                               const rewrite::WriteOptions& options = {});

/// Results that are live in the table are passed over, so after `unknown_outcome` it can be called again. The outputs
/// of a conflict may be discarded only if this was their first commit. Groups that have no result here keep their
/// deletes, so that they can be committed later.
CompactionLanding commit_compaction(const TableHandle& table, const AnyClock& clock, const CompactionPlan& plan,
                                    std::span<const rewrite::GroupResult> results, const ReadOptions& read = {},
                                    const std::stop_token& stop = {});

/// The plan's groups, with estimates. So are the rows that equality deletes remove.
[[nodiscard]] CompactionReport preview(const CompactionPlan& plan);

/// As JSON with a format version. Parsing throws `corrupt`, or `unsupported` for a newer version.
[[nodiscard]] std::string format_compaction_plan(const CompactionPlan& plan);
[[nodiscard]] CompactionPlan parse_compaction_plan(std::string_view text, std::string_view path = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/compact.hpp>
#endif
