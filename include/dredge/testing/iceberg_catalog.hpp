#pragma once

#include <dredge/iceberg/path_catalog.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::testing {

enum class CommitFault {
    none,
    conflict,        ///< Rejected, as with a 409.
    conflict_after,  ///< It lands, and a proxy's second try is rejected.
    lost_request,    ///< It never arrives, and the caller cannot know.
    lost_reply,      ///< It lands, and the caller cannot know, as with a 503 or a dropped connection.
    accepted_and_ignored,
};

/// Calls `land()` if the commit is to land, and throws what its caller is to see.
template <class Land>
void commit_with_fault(CommitFault fault, std::string_view name, Land land) {
    if (fault == CommitFault::none || fault == CommitFault::conflict_after || fault == CommitFault::lost_reply) {
        land();
    }
    if (fault == CommitFault::conflict || fault == CommitFault::conflict_after) {
        throw Error(ErrorKind::conflict, name, "injected conflict");
    }
    if (fault == CommitFault::lost_request || fault == CommitFault::lost_reply) {
        throw Error(ErrorKind::unknown_outcome, name, "injected loss");
    }
}

/// A `Catalog` whose commits fail where a rule says. It keeps its tables as path tables on `Fs`.
template <FileSystem Fs>
class MockCatalog {
public:
    /// Gets the number of the commit, from 0. It may also act as a racing writer.
    using Rule = std::function<CommitFault(int)>;

    static constexpr bool writes_metadata = true;

    explicit MockCatalog(Fs fs, Rule rule = {}) : fs_(std::move(fs)), rule_(std::move(rule)) {}

    [[nodiscard]] iceberg::Table load(std::string_view name) const { return iceberg::open_table(fs_, name); }

    void commit(std::string_view name, const iceberg::Table& base, const iceberg::Expiry& expiry) const {
        send(name, base, iceberg::to_commit(expiry, base.metadata()));
    }

    [[nodiscard]] CommitResult update(std::string_view name, const iceberg::Table& base,
                                      const iceberg::Commit& commit) const {
        return outcome_of([&] { send(name, base, commit); });
    }

    /// How many commits were tried, through any copy.
    [[nodiscard]] int commits() const { return *commits_; }

private:
    void send(std::string_view name, const iceberg::Table& base, const iceberg::Commit& commit) const {
        const int number = (*commits_)++;
        commit_with_fault(rule_ ? rule_(number) : CommitFault::none, name,
                          [&] { iceberg::commit_to_path_table(fs_, base, commit); });
    }

    AnyFs fs_;
    Rule rule_;
    std::shared_ptr<int> commits_ = std::make_shared<int>(0);
};

/// Checks a model of `iceberg::Catalog`, and changes the table `name` in doing so. That table needs a
/// tag called "first" on its first snapshot, no ref on its second, and at least one more.
template <iceberg::Catalog C>
[[nodiscard]] Violations check_catalog_laws(const C& catalog, const std::string& name) {
    LawChecker laws;
    const iceberg::Table base = catalog.load(name);
    const iceberg::Metadata& before = base.metadata();
    const std::int64_t first = before.refs.at("first").snapshot_id;
    const std::int64_t second = before.snapshots.at(1).id;
    const auto current = [&] { return C(catalog).load(name); };

    laws.check("a loaded table is no guess", [&] { return !base.is_guess(); });
    laws.check("a missing table is not_found", [&] {
        return LawChecker::throws(ErrorKind::not_found, [&] { return catalog.load(name + "_absent"); });
    });
    laws.check("a commit removes its snapshots and refs, for every copy", [&] {
        catalog.commit(name, base, {{first}, {"first"}, before.last_updated});
        return current().metadata().snapshot(first) == nullptr && !current().metadata().refs.contains("first");
    });
    laws.check("a commit keeps everything else", [&] {
        const iceberg::Metadata after = current().metadata();
        return after.uuid == before.uuid && after.properties == before.properties &&
               after.current_snapshot_id == before.current_snapshot_id &&
               after.snapshots.size() + 1 == before.snapshots.size() && after.refs.size() + 1 == before.refs.size();
    });
    laws.check("a commit makes a new metadata file", [&] { return current().metadata_file() != base.metadata_file(); });
    laws.check("a commit on a base whose refs have changed is a conflict, and changes nothing", [&] {
        const auto stale = [&] { catalog.commit(name, base, {{second}, {}, before.last_updated}); };
        return LawChecker::throws(ErrorKind::conflict, stale) && current().metadata().snapshot(second) != nullptr;
    });
    return std::move(laws).violations();
}

/// Checks a model's `update`, and changes the table `name` in doing so. That table needs a current snapshot.
template <iceberg::Catalog C>
[[nodiscard]] Violations check_update_laws(const C& catalog, const std::string& name) {
    LawChecker laws;
    const iceberg::Table base = catalog.load(name);
    const iceberg::Metadata& before = base.metadata();
    const std::int64_t head = before.current_snapshot_id.value();
    const auto tag = [&](std::int64_t required_head) {
        return iceberg::Commit{{iceberg::RequireRef{"main", required_head}},
                               {iceberg::SetRef{"law", {.snapshot_id = head, .is_branch = false}}},
                               before.last_updated};
    };
    // The new snapshot has the same files, so that the table still reads.
    iceberg::AddSnapshot next{*before.snapshot(head), before.next_row_id};
    next.snapshot.id = std::ranges::max(before.snapshots, {}, &iceberg::Snapshot::id).id + 1;
    next.snapshot.parent_id = head;
    next.snapshot.sequence_number = before.last_sequence_number + 1;
    next.snapshot.timestamp = before.last_updated;
    const iceberg::Commit append{iceberg::unchanged_since(before),
                                 {next, iceberg::SetRef{"main", {.snapshot_id = next.snapshot.id}}},
                                 before.last_updated};
    const auto outcome = [&](const iceberg::Table& on, const iceberg::Commit& commit) {
        return catalog.update(name, on, commit).outcome;
    };

    laws.check("an unmet requirement is a conflict, and changes nothing", [&] {
        return outcome(base, tag(next.snapshot.id)) == CommitOutcome::conflict &&
               catalog.load(name).metadata_file() == base.metadata_file();
    });
    laws.check("a snapshot and its branch land together", [&] {
        return outcome(base, append) == CommitOutcome::landed &&
               catalog.load(name).metadata().current_snapshot_id == next.snapshot.id;
    });
    laws.check("a new head takes its sequence number and ends the history, and all else is kept", [&] {
        const iceberg::Metadata after = catalog.load(name).metadata();
        return (before.format_version == 1 || after.last_sequence_number == next.snapshot.sequence_number) &&
               !after.history.empty() && after.history.back().snapshot_id == next.snapshot.id &&
               after.snapshots.size() == before.snapshots.size() + 1 && after.refs.size() == before.refs.size() &&
               after.uuid == before.uuid && after.properties == before.properties;
    });
    laws.check("a requirement is judged against the table, not against the base", [&] {
        return outcome(base, tag(head)) == CommitOutcome::conflict &&
               !catalog.load(name).metadata().refs.contains("law");
    });
    laws.check("a tag is set, and main stays", [&] {
        const bool has_landed = outcome(catalog.load(name), tag(next.snapshot.id)) == CommitOutcome::landed;
        const iceberg::Metadata after = catalog.load(name).metadata();
        return has_landed && iceberg::has_landed(tag(head), after) && after.current_snapshot_id == next.snapshot.id;
    });
    return std::move(laws).violations();
}

}  // namespace dredge::testing
