#pragma once

#include <dredge/delta/actions.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/table/retention.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace dredge::delta {

namespace detail {
class TableState;
}

struct OpenOptions {
    /// For every job on the table, in place of those in the job's own options.
    std::size_t threads = 0;
};

/// A table as one listing of its log found it. Every Delta job takes one.
///
/// It reads the log's files when they are first needed, and keeps what it made of them, so jobs on one table
/// share the work. Copies share it too, from any thread. Later commits do not show, not even a new retention,
/// so open the table anew for each round of jobs.
class Table {
public:
    /// Lists the log. Throws `not_found` if it has no commits.
    Table(const AnyFs& fs, std::string_view path, const OpenOptions& options = {});

    [[nodiscard]] const std::string& path() const;
    [[nodiscard]] std::int64_t version() const;

    /// Of the latest version. They throw like `load_snapshot`.
    [[nodiscard]] const Protocol& protocol() const;
    [[nodiscard]] const Metadata& metadata() const;
    /// They throw `refused` for a property that cannot be read.
    [[nodiscard]] OwnRetention file_retention() const;
    [[nodiscard]] OwnRetention log_retention() const;

    /// Whether the latest version is read without replaying a commit, or is the first.
    [[nodiscard]] bool is_checkpointed() const;
    /// What shows that another system made this table as a view of its own files; empty if nothing does.
    [[nodiscard]] std::string derivation() const;

    /// Text that changes with each commit. It is empty if the listing cannot show that.
    [[nodiscard]] std::string fingerprint() const;

    [[nodiscard]] detail::TableState& state() const { return *state_; }

private:
    std::shared_ptr<detail::TableState> state_;
};

template <ReadableFileSystem Fs>
[[nodiscard]] Table open_table(const Fs& fs, std::string_view path, const OpenOptions& options = {}) {
    return {AnyFs(fs), path, options};
}

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/table.hpp>
#endif
