#pragma once

#include <dredge/codec/detail/json_document.hpp>
#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/hash.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/core/version.hpp>
#include <dredge/delta/checkpoint.hpp>
#include <dredge/delta/detail/commit/actions_json.hpp>
#include <dredge/delta/detail/commit/writers.hpp>
#include <dredge/delta/detail/feature_table.hpp>
#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/table/commit.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

inline const char* const row_tracking_domain = "delta.rowTracking";
inline const char* const clustering_domain = "delta.clustering";

inline std::string commit_path(const std::string& table, std::int64_t version) {
    return join_path(table, in_log(commit_name(version)));
}

/// Tells a commit from that of another table which later takes this one's place. Empty if it is gone.
inline std::string stamp_of(const AnyFs& fs, const std::string& table, std::int64_t version) {
    try {
        return std::to_string(hash_bytes(fs.read(commit_path(table, version), {.length = 4096})));
    } catch (const Error& error) {
        return error.kind() == ErrorKind::not_found ? "" : throw;
    }
}

/// The state of a table on which a change was planned.
struct CommitBase {
    std::string table{};
    std::int64_t version = 0;
    std::string stamp{};
    TableActions actions{};
};

/// A commit, but for what depends on its version and its time.
struct Draft {
    JsonValue info = JsonValue::object();
    std::vector<JsonValue> table_actions{};
    std::vector<JsonValue> removes{};
    std::vector<JsonValue> adds{};
};

/// Commits to one table, any number of times, reading every commit that others make meanwhile. It is a `Transaction`.
class Committer {
public:
    using State = std::int64_t;
    /// Told of each commit after the base, Dredge's own too. It must not throw.
    using Observe = std::function<void(std::int64_t, const ActionBatch&)>;
    /// Called before each try. Nothing if there is nothing left to commit.
    using Compose = std::function<std::optional<Draft>()>;

    Committer(AnyFs fs, AnyClock clock, CommitBase base, CommitOptions options, Observe observe)
        : fs_(std::move(fs)),
          clock_(std::move(clock)),
          tip_(std::move(base)),
          options_(std::move(options)),
          observe_(std::move(observe)) {}

    /// Returns the new version. Any error but `unknown_outcome` means that nothing was committed, nor will be.
    std::optional<std::int64_t> commit(Compose compose) {
        compose_ = std::move(compose);
        transaction_id_ = random_uuid();
        landed_.reset();
        std::optional<Error> error;
        contain(error, tip_.table, [&] {
            with_log_json(tip_.table,
                          [&] { return commit_with_retries(*this, load(), {tip_.table, clock_, options_.stop}); });
        });
        if (!error || landed_) {
            return landed_;
        }
        // A request that was lost can still take its version for as long as that is free.
        const bool is_open = sent_version_ > tip_.version;
        if (is_open == (error->kind() == ErrorKind::unknown_outcome)) {
            throw Error(*error);
        }
        if (is_open) {
            throw Error(ErrorKind::unknown_outcome, error->path(), error->message());
        }
        throw Error(
            ErrorKind::conflict, tip_.table,
            "the commit failed, and another writer has taken its version; nothing was changed, so run it again");
    }

    /// Writes one if the table's interval asks for it. Returns notices.
    [[nodiscard]] std::vector<std::string> checkpoint_after(std::int64_t version, std::size_t threads) const {
        std::optional<Error> error;
        contain(error, tip_.table, [&] {
            const std::int64_t interval = properties().count("delta.checkpointInterval").value_or(10);
            if (interval > 0 && version % interval == 0 && !is_stopped()) {
                write_checkpoint(Table(fs_, tip_.table, {threads}), clock_.now());
            }
        });
        return error
                   ? std::vector{"The commit landed, but its checkpoint was not written: " + std::string(error->what())}
                   : std::vector<std::string>{};
    }

    State load() {
        const std::string folder = join_path(tip_.table, delta_mark);
        bool has_tip = false;
        std::vector<std::pair<std::int64_t, FileInfo>> commits;
        for (FileInfo& file : list_folder(fs_, folder, version_prefix(tip_.version))) {
            const LogName name = parse_log_name(file.name);
            const bool is_state = name.kind == LogKind::commit || name.kind == LogKind::checkpoint;
            has_tip = has_tip || (is_state && name.version == tip_.version);
            if (is_state && name.version > tip_.version + std::ssize(commits) + 1) {
                stop("the commits made since the plan are no longer all in the log");
            }
            if (name.kind == LogKind::commit && name.version > tip_.version) {
                commits.emplace_back(name.version, std::move(file));
            }
        }
        if (!has_tip || stamp_of(fs_, tip_.table, tip_.version) != tip_.stamp) {
            stop("the table has been dropped or replaced since the plan, or its log cleaned up");
        }
        follow(commits);
        return tip_.version;
    }

    static RetryRules retry_rules(State /*base*/) {
        return {.retries = 100, .backoff = {.first = Duration{10}, .longest = std::chrono::seconds{2}}};
    }

    bool prepare(State base, std::int64_t /*attempt*/) {
        if (landed_) {
            return false;
        }
        if (obstacle_) {
            throw Error(*obstacle_);
        }
        std::optional<Draft> draft = compose_();
        if (draft) {
            require_nothing_pending(fs_, tip_.table, base);
            content_ = content_of(std::move(*draft), base + 1);
        }
        return draft.has_value();
    }

    CommitResult send(State base) {
        const std::int64_t earlier = std::exchange(sent_version_, base + 1);
        try {
            write_file(fs_, commit_path(tip_.table, base + 1), content_, WriteMode::if_absent);
            return {};
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::refused || error.kind() == ErrorKind::unsupported) {
                sent_version_ = earlier;
                throw;
            }
            return {error.kind() == ErrorKind::already_exists ? CommitOutcome::conflict : CommitOutcome::unknown,
                    error.what()};
        }
    }

    /// Whatever the reply said: a client's retry can collide with its own first try.
    [[nodiscard]] bool has_landed(State /*base*/, State /*now*/) const { return landed_.has_value(); }

private:
    [[noreturn]] void stop(const std::string& cause) const {
        throw Error(ErrorKind::conflict, tip_.table, cause + "; run again");
    }

    [[nodiscard]] Properties properties() const { return {tip_.table, tip_.actions.metadata->value}; }

    void follow(const std::vector<std::pair<std::int64_t, FileInfo>>& commits) {
        for (const auto& [version, file] : commits) {
            const ActionBatch commit = read_json_actions(fs_, commit_path(tip_.table, version), file.bytes, true);
            std::string stamp = stamp_of(fs_, tip_.table, version);
            if (commit.transaction_id == transaction_id_) {
                landed_ = version;
            } else if (!obstacle_) {
                obstacle_ = obstacle_in(commit, version);
            }
            observe_(version, commit);
            tip_.actions.apply(commit.table);
            tip_.version = version;
            tip_.stamp = std::move(stamp);
            last_stamped_time_ = commit.in_commit_timestamp;
        }
    }

    [[nodiscard]] std::optional<Error> obstacle_in(const ActionBatch& commit, std::int64_t version) const {
        const std::string name = "version " + std::to_string(version);
        const auto clustering = commit.table.domains.contains(clustering_domain);
        if (commit.table.protocol || commit.table.metadata || clustering) {
            return Error(ErrorKind::conflict, tip_.table,
                         name + " has changed the table's protocol, schema or properties since the plan; run again");
        }
        if (has_blind_writers(tip_.table) && !options_.conditional_writers && !is_conditional_writer(commit.engine)) {
            return blind_writer_refusal(tip_.table,
                                        name + " has just been committed by " + writer_named(commit.engine));
        }
        return std::nullopt;
    }

    std::string content_of(Draft draft, std::int64_t version) {
        const std::int64_t now = clock_.now().time_since_epoch().count();
        JsonValue info = JsonValue::object();
        if (properties().first_stamped_version()) {
            info["inCommitTimestamp"] = std::max(now, previous_stamped_time() + 1);
        }
        info["timestamp"] = info.value("inCommitTimestamp", now);
        info.update(draft.info);
        info.update({{"isBlindAppend", false},
                     {"engineInfo", std::string(own_engine) + std::string(library_version)},
                     {"txnId", transaction_id_}});
        assign_row_ids(draft, version);
        std::string content = JsonValue{{"commitInfo", std::move(info)}}.dump() + '\n';
        for (const JsonValue& action : draft.table_actions) {
            content += action.dump() + '\n';
        }
        // Were this machine's clock behind the store's, a vacuum would cut the retention short.
        std::int64_t removed = now;
        for (const JsonValue& add : draft.adds) {
            removed = add.value("dataChange", true) ? removed : std::max(removed, add.value("modificationTime", now));
        }
        for (JsonValue& remove : draft.removes) {
            remove["deletionTimestamp"] = removed;
            content += R"({"remove":)" + remove.dump() + "}\n";
        }
        for (const JsonValue& add : draft.adds) {
            content += R"({"add":)" + add.dump() + "}\n";
        }
        return content;
    }

    std::int64_t previous_stamped_time() {
        if (!last_stamped_time_) {
            last_stamped_time_ = read_json_actions(fs_, commit_path(tip_.table, tip_.version), 0).in_commit_timestamp;
        }
        if (!last_stamped_time_) {
            throw Error(ErrorKind::corrupt, commit_path(tip_.table, tip_.version),
                        "it lacks the in-commit timestamp that the table asks for");
        }
        return std::min<std::int64_t>(last_stamped_time_->time_since_epoch().count(), INT64_MAX - 1);
    }

    void assign_row_ids(Draft& draft, std::int64_t version) const {
        if (!has_feature(tip_.actions.protocol->value, "rowTracking") ||
            properties().flag("delta.rowTrackingSuspended").value_or(false)) {
            return;
        }
        const JsonValue domain = domain_of(tip_.actions, row_tracking_domain);
        const JsonValue stored_mark = domain.is_null() ? JsonValue(-1) : domain.at("rowIdHighWaterMark");
        require_whole_numbers(stored_mark, tip_.table);
        const auto old_mark = stored_mark.get<std::int64_t>();
        std::int64_t mark = old_mark;
        for (JsonValue& add : draft.adds) {
            if (!add.contains("baseRowId")) {
                const JsonValue rows = JsonValue::parse(add.value("stats", "{}")).value("numRecords", JsonValue());
                if (!rows.is_number_unsigned() ||
                    std::cmp_greater_equal(rows.get<std::uint64_t>(), INT64_MAX - std::max<std::int64_t>(mark, 0))) {
                    throw Error(
                        ErrorKind::refused, tip_.table,
                        in_quotes(add.value("path", "")) + " cannot be given row ids without a count of its rows");
                }
                add["baseRowId"] = mark + 1;
                mark += rows.get<std::int64_t>();
            }
            add.emplace("defaultRowCommitVersion", version);
        }
        if (mark != old_mark) {
            draft.table_actions.push_back(domain_action(row_tracking_domain, {{"rowIdHighWaterMark", mark}}));
        }
    }

    AnyFs fs_;
    AnyClock clock_;
    CommitBase tip_;  ///< It moves on with each commit that is read.
    CommitOptions options_;
    Observe observe_;
    std::optional<Time> last_stamped_time_;
    std::optional<Error> obstacle_;

    Compose compose_;
    std::string transaction_id_;
    std::string content_;
    std::int64_t sent_version_ = -1;
    std::optional<std::int64_t> landed_;
};

}  // namespace dredge::delta::detail
