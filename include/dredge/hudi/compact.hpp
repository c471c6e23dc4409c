#pragma once

#include <dredge/hudi/compact_options.hpp>
#include <dredge/hudi/read.hpp>

#include <memory>
#include <string_view>
#include <utility>

// Merges the logs of a merge-on-read table into new base files. It needs the component `hudi_rewrite`.
namespace dredge::hudi {

/// Changes nothing. It reads the logs' headers and the bases' footers, and in version 6 the keys too.
[[nodiscard]] CompactionReport plan_compaction(const AnyFs& fs, std::string_view table, Time now,
                                               const CompactOptions& options = {});

/// Runs the compactions that are pending, oldest first, or else schedules one and runs that. It deletes no committed
/// data. A plan completes whole or stays pending, for Dredge or Hudi to finish.
///
/// Throws `refused`, or `unsupported` for a custom strategy or another such feature, before it has changed anything.
/// Later failures are in the report.
template <FileSystem Fs, Clock C>
[[nodiscard]] CompactionReport compact(const Fs& fs, const C& clock, std::string_view table,
                                       const CompactOptions& options = {});

/// The same with `Policy`, whatever the table's own strategy is. It must merge as the table's readers do.
template <FileSystem Fs, Clock C, class Policy, class Settings = NoSettings>
[[nodiscard]] CompactionReport compact(const Fs& fs, const C& clock, std::string_view table, Merger<Policy> merger,
                                       const CompactOptions& options = {}, Settings settings = {});

namespace detail {

/// A null `rule` stands for the table's own.
CompactionReport compact_table(const AnyFs& fs, const AnyClock& clock, std::string_view table,
                               std::shared_ptr<const dredge::detail::columnar::Rule> rule,
                               const CompactOptions& options);

}  // namespace detail

template <ReadableFileSystem Fs, Clock C>
[[nodiscard]] CompactionReport plan_compaction(const Fs& fs, const C& clock, std::string_view table,
                                               const CompactOptions& options = {}) {
    return plan_compaction(AnyFs(fs), table, clock.now(), options);
}

template <FileSystem Fs, Clock C>
CompactionReport compact(const Fs& fs, const C& clock, std::string_view table, const CompactOptions& options) {
    return detail::compact_table(AnyFs(fs), AnyClock(clock), table, nullptr, options);
}

template <FileSystem Fs, Clock C, class Policy, class Settings>
CompactionReport compact(const Fs& fs, const C& clock, std::string_view table, Merger<Policy> /*merger*/,
                         const CompactOptions& options, Settings settings) {
    return detail::compact_table(AnyFs(fs), AnyClock(clock), table,
                                 dredge::detail::columnar::rule_of<Policy>(std::move(settings)), options);
}

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/compact.hpp>
#endif
