#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/hudi/read_options.hpp>
#include <dredge/hudi/table.hpp>
#include <dredge/merge.hpp>
#include <dredge/merge/detail/rule.hpp>

#include <memory>
#include <utility>

namespace dredge::hudi {

/// The rows of `table`, merged by its own strategy. File groups are read in parallel as batches are
/// asked for, and only the logs of those in flight are in memory.
///
/// A custom strategy or another feature that is not supported is refused now, as `unsupported`. Damage
/// to bytes that a commit recorded is thrown by the stream, as `corrupt`.
template <ReadableFileSystem Fs>
[[nodiscard]] BatchStream read(const Fs& fs, const Table& table, const ReadOptions& options = {});

/// The same with `Policy`, whatever the table's own strategy is. `Config::custom_strategy` names that.
template <ReadableFileSystem Fs, class Policy, class Settings = NoSettings>
[[nodiscard]] BatchStream read(const Fs& fs, const Table& table, Merger<Policy> merger, const ReadOptions& options = {},
                               Settings settings = {});

namespace detail {

/// A null `rule` stands for the table's own.
BatchStream read_table(const AnyFs& fs, const Table& table, std::shared_ptr<const dredge::detail::columnar::Rule> rule,
                       const ReadOptions& options);

}  // namespace detail

template <ReadableFileSystem Fs>
BatchStream read(const Fs& fs, const Table& table, const ReadOptions& options) {
    return detail::read_table(AnyFs(fs), table, nullptr, options);
}

template <ReadableFileSystem Fs, class Policy, class Settings>
BatchStream read(const Fs& fs, const Table& table, Merger<Policy> /*merger*/, const ReadOptions& options,
                 Settings settings) {
    return detail::read_table(AnyFs(fs), table, dredge::detail::columnar::rule_of<Policy>(std::move(settings)),
                              options);
}

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/read.hpp>
#endif
