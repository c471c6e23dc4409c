#pragma once

#include <dredge/delta/detail/log/log.hpp>
#include <dredge/delta/detail/log/pending_commits.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/table/commit_options.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

// Whether another writer could overwrite a commit of ours, or we one of theirs.
namespace dredge::delta::detail {

inline constexpr std::string_view own_engine = "Dredge/";

/// Before these releases, delta-rs could be set to lock in DynamoDB instead.
inline bool is_conditional_writer(std::string_view engine) {
    if (engine.starts_with(own_engine)) {
        return true;
    }
    if (!take_prefix(engine, "delta-rs:") && !take_prefix(engine, "delta-rs.")) {
        return false;
    }
    const bool is_python = take_prefix(engine, "py-");
    const std::vector<std::string_view> numbers = split(engine, '.');
    const auto number = [&](std::size_t i) {
        return i < numbers.size() ? parse_integer<int>(numbers[i]).value_or(0) : 0;
    };
    return std::pair(number(0), number(1)) >= (is_python ? std::pair(1, 7) : std::pair(1, 0));
}

inline Error blind_writer_refusal(std::string_view table, const std::string& evidence) {
    return {ErrorKind::refused, table,
            evidence +
                ", and on this store Spark's default writer can overwrite another's commit; add option "
                "`conditional_writers` if every writer creates commits only if they are absent, or option "
                "`no_writers` if none is running"};
}

inline std::string writer_named(const std::string& engine) {
    return engine.empty() ? "a writer that gives no name" : in_quotes(engine);
}

/// Of the last commits that are not Dredge's own.
inline void require_conditional_history(const Log& log) {
    constexpr std::size_t commits_at_once = 20;
    std::span<const LogFile* const> rest = log.commits();
    for (std::size_t seen = 0; seen == 0;) {
        if (rest.empty()) {
            throw blind_writer_refusal(log.table(), "the log does not show who writes to the table");
        }
        const auto recent = rest.last(std::min(rest.size(), commits_at_once));
        rest = rest.first(rest.size() - recent.size());
        std::vector<std::string> engines(recent.size());
        log.pace_for(recent).for_each(
            recent.size(), [&](std::size_t i) { engines[i] = log.read_json(*recent[i], Reading::details).engine; });
        for (const std::string& engine : engines | std::views::reverse) {
            if (!is_conditional_writer(engine)) {
                throw blind_writer_refusal(log.table(), "a recent commit is by " + writer_named(engine));
            }
            seen += engine.starts_with(own_engine) ? 0 : 1;
        }
    }
}

/// Its writer may have been told that it has the next version.
inline void require_nothing_pending(const AnyFs& fs, const std::string& table, std::int64_t version) {
    if (!read_pending_commits(fs, table, version).empty()) {
        throw Error(
            ErrorKind::refused, join_path(table, in_log(pending_folder)),
            "a commit waits here to be put in the log; let its writer finish it, or remove it if it is abandoned");
    }
}

/// Throws `refused` unless a commit that is created only if absent is safe beside the table's other writers.
inline void require_safe_writers(const Log& log, const CommitOptions& options) {
    if (log.has_entry(pending_folder)) {
        require_nothing_pending(log.fs(), log.table(), log.latest_version());
    }
    if (options.no_writers || !has_blind_writers(log.table())) {
        return;
    }
    if (log.has_entry(pending_folder)) {
        const std::vector<FileInfo> staged = list_folder(log.fs(), log.path_of(pending_folder));
        if (std::ranges::any_of(staged, is_pending_commit_name, &FileInfo::name)) {
            throw Error(ErrorKind::refused, log.path_of(pending_folder),
                        "a writer stages its commits here and claims their numbers where Dredge cannot see, so one of "
                        "two commits could be lost; stop the writers, and add option `no_writers`");
        }
    }
    if (!options.conditional_writers) {
        require_conditional_history(log);
    }
}

/// For a preview. Empty if there is none.
inline std::string doubt_about_writers(const Log& log, const CommitOptions& options) {
    try {
        require_safe_writers(log, options);
        return "";
    } catch (const Error& error) {
        return error.kind() == ErrorKind::refused ? "Applying this would be refused: " + error.message() + "." : throw;
    }
}

}  // namespace dredge::delta::detail
