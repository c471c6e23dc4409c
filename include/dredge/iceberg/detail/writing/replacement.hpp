#pragma once

#include <dredge/iceberg/detail/writing/list_writer.hpp>
#include <dredge/iceberg/detail/writing/new_files.hpp>
#include <dredge/iceberg/detail/writing/summary.hpp>
#include <dredge/iceberg/table_handle.hpp>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// A snapshot with the rows of the head of main, in other files.
struct Replacement {
    std::vector<Manifest> manifests{};
    Changes changes{};
    /// The recorded paths of the `NewFiles` that it needs, other than manifests.
    std::set<std::string> other_files{};
};

/// Whether main is at the snapshot, or can be followed back to it.
inline bool descends_from(const Metadata& metadata, std::int64_t ancestor) {
    std::unordered_map<std::int64_t, std::optional<std::int64_t>> parents;
    for (const Snapshot& snapshot : metadata.snapshots) {
        parents.emplace(snapshot.id, snapshot.parent_id);
    }
    std::optional<std::int64_t> id = metadata.current_snapshot_id;
    while (id && *id != ancestor) {
        const auto step = parents.extract(*id);
        id = step.empty() ? std::nullopt : step.mapped();
    }
    return id.has_value();
}

/// One `replace` as a `Transaction`. It is built anew on each head.
class ReplaceTransaction {
public:
    using State = TableHandle;
    /// Gives nothing if there is nothing to commit. What it wrote in an earlier try is still there.
    using Build = std::function<std::optional<Replacement>(const TableHandle&, NewFiles&)>;

    ReplaceTransaction(TableHandle table, AnyClock clock, Build build)
        : table_(std::move(table)),
          clock_(std::move(clock)),
          build_(std::move(build)),
          files_(table_.fs(), table_.state()) {}

    /// Returns the new snapshot, if there is one. It throws as `commit_with_retries` does.
    std::optional<std::int64_t> run(const std::stop_token& stop) {
        require_certain(table_.state());
        try {
            commit_with_retries(*this, load(), {.table = table_.state().root(), .clock = clock_, .stop = stop});
        } catch (const Error& error) {
            is_in_doubt_ = is_in_doubt_ || is_unanswered_ || error.kind() == ErrorKind::unknown_outcome;
            discard_all_but({});
            throw;
        }
        discard_all_but(needed_);
        return commit_ ? std::optional(files_.snapshot_id()) : std::nullopt;
    }

    /// A try that was not seen to land may have, so nothing that it named may be removed.
    [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }

    [[nodiscard]] State load() const {
        State now = table_.newest();
        require_certain(now.state());
        if (now.state().metadata().uuid != table_.state().metadata().uuid ||
            now.state().root() != table_.state().root()) {
            throw Error(ErrorKind::conflict, table_.state().root(), "the table was replaced or moved during the run");
        }
        return now;
    }

    /// A try costs little beside the work that it commits, so appends get many chances to leave a gap.
    [[nodiscard]] static RetryRules retry_rules(const State& base) {
        return retry_rules_of(base.state(),
                              {.retries = 100, .backoff = {.first = Duration{20}, .longest = Duration{500}}});
    }

    bool prepare(const State& base, std::int64_t /*attempt*/) {
        // A try that was turned down can still land, if a proxy sent it twice.
        is_in_doubt_ = is_in_doubt_ || base.state().metadata().snapshot(files_.snapshot_id()) != nullptr;
        commit_.reset();
        needed_.clear();
        std::optional<Replacement> replacement = build_(base, files_);
        if (replacement) {
            needed_ = std::move(replacement->other_files);
            commit_ = commit_of(base, *replacement);
        }
        return commit_.has_value();
    }

    [[nodiscard]] CommitResult send(const State& base) {
        CommitResult result = base.catalog().update(base.name(), base.state(), commit_.value());
        is_unanswered_ = true;
        return result;
    }

    /// A commit can land, be answered with a conflict, and expire before the reload. Only a history without it rules
    /// that out.
    [[nodiscard]] bool has_landed(const State& base, const State& now) {
        const Metadata& metadata = now.state().metadata();
        const std::int64_t id = files_.snapshot_id();
        const bool is_shown = std::ranges::any_of(metadata.snapshots, [&](const Snapshot& snapshot) {
            return snapshot.id == id || snapshot.parent_id == id;
        });
        const Snapshot* landed = metadata.snapshot(id);
        const bool is_this_try = landed != nullptr && needed_.contains(landed->manifest_list);
        const bool is_ruled_out = !is_shown && descends_from(metadata, *base.state().metadata().current_snapshot_id);
        is_in_doubt_ = is_in_doubt_ || !(is_this_try || is_ruled_out);
        is_unanswered_ = false;
        return is_shown;
    }

private:
    void discard_all_but(const std::set<std::string>& needed) {
        if (!is_in_doubt_) {
            files_.discard_all_but(needed);
        }
    }

    Commit commit_of(const State& base, Replacement& replacement) {
        const Metadata& metadata = base.state().metadata();
        const Snapshot& parent = *metadata.snapshot(metadata.current_snapshot_id.value());
        ManifestSource source(base.fs(), base.state(), false);
        for (Manifest& manifest : replacement.manifests) {
            source.complete(manifest, parent);
            needed_.insert(manifest.path);
        }
        // Java rejects a history that steps back in time, as it would if this machine's clock were behind.
        const Time now = std::max({clock_.now(), metadata.last_updated, parent.timestamp});
        const NewPlace list = files_.new_list_place();
        AddSnapshot added{
            {.id = files_.snapshot_id(),
             .parent_id = parent.id,
             .sequence_number = metadata.format_version == 1 ? 0 : wrapping_add(metadata.last_sequence_number, 1),
             .timestamp = now,
             .schema_id = metadata.current_schema_id,
             .manifest_list = list.recorded,
             .summary = replacement.changes.summary_after(parent, replacement.manifests)}};
        if (metadata.format_version >= 3) {
            added.first_row_id = metadata.next_row_id.value_or(0);
        }
        files_.write(list, encode_list(replacement.manifests, metadata, added));
        needed_.insert(list.recorded);

        Ref main = metadata.refs.at("main");
        main.snapshot_id = added.snapshot.id;
        Commit commit{{RequireRef{"main", parent.id}}, {std::move(added), SetRef{"main", main}}, now};
        if (!metadata.uuid.empty()) {
            commit.requirements.emplace_back(RequireUuid{metadata.uuid});
        }
        return commit;
    }

    TableHandle table_;
    AnyClock clock_;
    Build build_;
    NewFiles files_;
    std::optional<Commit> commit_;
    std::set<std::string> needed_;
    bool is_unanswered_ = false;
    bool is_in_doubt_ = false;
};

}  // namespace dredge::iceberg::detail
