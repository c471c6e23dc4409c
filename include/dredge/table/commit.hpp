#pragma once

#include <dredge/core/backoff.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

namespace dredge {

enum class CommitOutcome {
    landed,
    conflict,  ///< Another writer was there first, and nothing was changed.
    unknown,   ///< It may or may not have landed.
};

struct CommitResult {
    CommitOutcome outcome = CommitOutcome::landed;
    std::string cause{};  ///< Empty if it landed.
};

struct RetryRules {
    std::int64_t retries = 4;
    Backoff backoff{.first = Duration{100}, .longest = std::chrono::minutes{1}};
};

/// A change to one table, which can be made again on a newer state of it.
///
/// - `load()` gives the table's current state, with every commit that has returned.
/// - `retry_rules(base)` reads the table's settings.
/// - `prepare(base, attempt)` builds the change on that state, and says whether there is anything to commit.
/// - `send(base)` makes one try at it. It throws only if it has changed nothing.
/// - `has_landed(base, now)` says whether a later state shows the change. It throws if that is another table.
template <class T>
concept Transaction = requires(T& transaction, const typename T::State& state) {
    { transaction.load() } -> std::same_as<typename T::State>;
    { transaction.retry_rules(state) } -> std::same_as<RetryRules>;
    { transaction.prepare(state, std::int64_t{}) } -> std::same_as<bool>;
    { transaction.send(state) } -> std::same_as<CommitResult>;
    { transaction.has_landed(state, state) } -> std::same_as<bool>;
};

struct RetryOptions {
    std::string table{};  ///< For messages.
    AnyClock clock{};     ///< Sleeps between tries.
    std::stop_token stop{};
};

/// Commits on `base`, and after each conflict on the table as it then is. Returns the state on which the change landed,
/// or on which there was nothing to commit.
///
/// Throws `conflict` once the retries are used up, `cancelled` if it is stopped before a try, and `unknown_outcome`
/// if no reload shows the change and no reply rules it out. A change whose fate is unknown is never sent again.
template <Transaction T>
typename T::State commit_with_retries(T& transaction, typename T::State base, const RetryOptions& options);

/// The result of a `send` that reports by exceptions: `conflict`, or `unknown_outcome` and `io`. Others pass through.
template <class Send>
[[nodiscard]] CommitResult outcome_of(Send send) {
    try {
        send();
        return {};
    } catch (const Error& error) {
        switch (error.kind()) {
            case ErrorKind::conflict: return {CommitOutcome::conflict, error.what()};
            case ErrorKind::unknown_outcome:
            case ErrorKind::io: return {CommitOutcome::unknown, error.what()};
            default: throw;
        }
    }
}

namespace detail {

/// Whatever the reply says, only a reload proves that a commit landed.
template <Transaction T>
CommitResult send_and_reload(T& transaction, const typename T::State& base) {
    const StopScope finishing = StopScope::finishing();
    const CommitResult reply = transaction.send(base);
    std::optional<typename T::State> now;
    try {
        now.emplace(transaction.load());
    } catch (const Error& error) {
        return {CommitOutcome::unknown, reply.cause + (reply.cause.empty() ? "" : "; then ") + error.what()};
    }
    if (transaction.has_landed(base, *now)) {
        return {};
    }
    return reply.outcome == CommitOutcome::landed
               ? CommitResult{CommitOutcome::unknown, "it was accepted, but the table does not show it"}
               : reply;
}

}  // namespace detail

template <Transaction T>
typename T::State commit_with_retries(T& transaction, typename T::State base, const RetryOptions& options) {
    for (std::int64_t attempt = 0;; ++attempt) {
        const bool has_change = transaction.prepare(base, attempt);
        const RetryRules rules = transaction.retry_rules(base);
        if (options.stop.stop_requested()) {
            throw Error(ErrorKind::cancelled, options.table, "stopped before the commit; nothing was changed");
        }
        const CommitResult result = has_change ? detail::send_and_reload(transaction, base) : CommitResult{};
        if (result.outcome == CommitOutcome::landed) {
            return base;
        }
        if (result.outcome == CommitOutcome::unknown) {
            throw Error(
                ErrorKind::unknown_outcome, options.table,
                "nothing proves that the commit landed (" + result.cause + "); nothing was deleted, so run it again");
        }
        if (attempt >= rules.retries) {
            throw Error(ErrorKind::conflict, options.table,
                        "other writers committed first, " +
                            detail::counted(static_cast<std::uint64_t>(attempt + 1), "time") +
                            " in a row; nothing was changed, so run it again");
        }
        rules.backoff.wait(options.clock, attempt);
        base = transaction.load();
    }
}

}  // namespace dredge
