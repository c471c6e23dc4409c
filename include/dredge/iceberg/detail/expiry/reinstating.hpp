#pragma once

#include <dredge/iceberg/detail/metadata/metadata_json.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>
#include <dredge/iceberg/detail/reach/snapshot_walk.hpp>
#include <dredge/iceberg/detail/writing/schemas.hpp>
#include <dredge/iceberg/expire/reinstatement.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/table/commit.hpp>

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Putting snapshots back, as a `Transaction`.
class ReinstateTransaction {
public:
    using State = TableHandle;

    ReinstateTransaction(TableHandle table, AnyClock clock, const Reinstate& wanted, std::size_t threads)
        : table_(std::move(table)),
          clock_(std::move(clock)),
          wanted_(&wanted),
          threads_(threads),
          earlier_(iceberg::parse_metadata(wanted.earlier_metadata, table_.state().root()), table_.state().root(),
                   table_.state().metadata_file()) {}

    [[nodiscard]] State load() const { return table_.newest(); }

    [[nodiscard]] static RetryRules retry_rules(const State& base) { return retry_rules_of(base.state(), {}); }

    bool prepare(const State& base, std::int64_t /*attempt*/) {
        const Metadata& now = base.state().metadata();
        require_certain(base.state());
        if (now.uuid != earlier_.metadata().uuid) {
            throw Error(ErrorKind::refused, base.state().root(), "the snapshots are of an earlier table at this path");
        }
        result_ = {};
        update_ = {.earlier_metadata = wanted_->earlier_metadata};
        choose_snapshots(now);
        choose_refs(now);
        find_lost_statistics(now);
        return !update_.snapshot_ids.empty() || !update_.refs.empty();
    }

    [[nodiscard]] CommitResult send(const State& base) const {
        return base.catalog().update(base.name(), base.state(), commit_on(base));
    }

    [[nodiscard]] bool has_landed(const State& base, const State& now) const {
        return iceberg::has_landed(commit_on(base), now.state().metadata());
    }

    /// Until the commit, a cleaner takes the files for waste.
    Reinstatement finish() && {
        if (const std::string cause = first_fault(snapshots_with(update_.snapshot_ids)); !cause.empty()) {
            result_.failures.push_back("a snapshot is back, but a cleaner ran meanwhile: " + cause);
        }
        return std::move(result_);
    }

private:
    [[nodiscard]] Commit commit_on(const State& base) const {
        Commit commit{unchanged_since(base.state().metadata()), {update_}, clock_.now()};
        commit.updates.insert(commit.updates.end(), lost_statistics_.begin(), lost_statistics_.end());
        return commit;
    }

    [[nodiscard]] std::vector<const Snapshot*> snapshots_with(std::span<const std::int64_t> ids) const {
        std::vector<const Snapshot*> snapshots;
        std::ranges::transform(ids, std::back_inserter(snapshots),
                               [&](std::int64_t id) { return earlier_.metadata().snapshot(id); });
        return snapshots;
    }

    void choose_snapshots(const Metadata& now) {
        std::vector<std::int64_t> absent;
        for (const std::int64_t id : wanted_->snapshot_ids) {
            if (now.snapshot(id) != nullptr) {
                result_.snapshot_ids.push_back(id);
            } else if (earlier_.metadata().snapshot(id) != nullptr) {
                absent.push_back(id);
            }
        }
        const std::vector<const Snapshot*> snapshots = snapshots_with(absent);
        // One walk cannot tell which snapshots share a missing file, so then each is walked alone.
        const bool are_all_whole = first_fault(snapshots).empty();
        for (const Snapshot* const& snapshot : snapshots) {
            std::string cause = are_all_whole ? "" : first_fault({&snapshot, 1});
            cause = cause.empty() ? clash_of_specs(*snapshot, now) : cause;
            if (cause.empty()) {
                update_.snapshot_ids.push_back(snapshot->id);
                result_.snapshot_ids.push_back(snapshot->id);
            } else {
                result_.failures.push_back("snapshot " + std::to_string(snapshot->id) +
                                           " cannot be put back: " + cause);
            }
        }
    }

    void choose_refs(const Metadata& now) {
        for (const std::string& name : wanted_->refs) {
            const auto ref = earlier_.metadata().refs.find(name);
            if (ref == earlier_.metadata().refs.end()) {
                continue;
            }
            const std::int64_t id = ref->second.snapshot_id;
            const auto taken = now.refs.find(name);
            if (taken != now.refs.end() && taken->second.snapshot_id != id) {
                result_.notices.push_back("The name " + in_quotes(name) + " is in use again. It was at snapshot " +
                                          std::to_string(id) + ".");
            } else if (now.snapshot(id) != nullptr || std::ranges::count(update_.snapshot_ids, id) != 0) {
                result_.refs.push_back(name);
                if (taken == now.refs.end()) {
                    update_.refs.push_back(name);
                }
            }
        }
    }

    /// A snapshot is whole without its statistics, but an engine fails on an entry whose file is gone.
    void find_lost_statistics(const Metadata& now) {
        lost_statistics_.clear();
        for (const auto list : {&Metadata::statistics, &Metadata::partition_statistics}) {
            for (const StatisticsFile& file : earlier_.metadata().*list) {
                const bool comes_back =
                    std::ranges::count(update_.snapshot_ids, file.snapshot_id) != 0 &&
                    std::ranges::count(now.*list, file.snapshot_id, &StatisticsFile::snapshot_id) == 0;
                if (comes_back && is_gone(file.path)) {
                    lost_statistics_.push_back({file.snapshot_id, list == &Metadata::partition_statistics});
                    result_.notices.push_back("Snapshot " + std::to_string(file.snapshot_id) +
                                              " is back without its statistics: " + file.path + " is gone.");
                }
            }
        }
    }

    [[nodiscard]] bool is_gone(std::string_view recorded) const {
        std::string scratch;
        const auto [path, place] = PathMap(earlier_.root(), earlier_.metadata()).locate(recorded, scratch);
        const std::string whole = join_path(place == Place::inside ? earlier_.root() : "", path);
        return is_in_own_store(whole) && !table_.fs().stat(whole);
    }

    [[nodiscard]] bool is_in_own_store(const std::string& path) const {
        return same_store(parse_uri(path), parse_uri(earlier_.root()));
    }

    /// Empty if the snapshots have every file, as far as those lie in the table's store.
    [[nodiscard]] std::string first_fault(std::span<const Snapshot* const> snapshots) const {
        const AnyFs& fs = table_.fs();
        std::set<std::string> distinct;
        try {
            SnapshotWalk({.threads = threads_, .check_totals = false})
                .run(fs, earlier_, snapshots, SnapshotWalk::Missing::is_an_error, [&](const Reference& file) {
                    std::string path = join_path(file.is_inside ? earlier_.root() : "", file.path);
                    // The walk has opened every list, but not the manifests that only record removals.
                    if (file.role != Role::manifest_list && is_in_own_store(path)) {
                        distinct.insert(std::move(path));
                    }
                });
            const std::vector<std::string> paths(distinct.begin(), distinct.end());
            parallel_requests(fs, earlier_.root(), paths.size(), threads_, [&](std::size_t i) {
                if (!fs.stat(paths[i])) {
                    throw Error(ErrorKind::not_found, paths[i], "");
                }
            });
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::corrupt) {
                throw;
            }
            return error.kind() == ErrorKind::not_found ? error.path() + " is gone" : error.what();
        }
        return {};
    }

    /// The id of a spec that was dropped can be given to another, and manifests have no other name for it.
    [[nodiscard]] std::string clash_of_specs(const Snapshot& snapshot, const Metadata& now) const {
        const auto identity_of = [](const PartitionSpec& spec) {
            Json fields = spec_fields_json(spec);
            std::ranges::for_each(fields, [](Json& field) { field.erase("name"); });
            return fields;
        };
        std::set<std::int32_t> taken;
        for (const PartitionSpec& spec : earlier_.metadata().specs) {
            if (const PartitionSpec* other = now.spec(spec.id);
                other != nullptr && identity_of(*other) != identity_of(spec)) {
                taken.insert(spec.id);
            }
        }
        std::string cause;
        if (!taken.empty()) {
            ManifestSource(table_.fs(), earlier_, false).read_list(snapshot, false, [&](const Manifest& manifest) {
                if (taken.contains(manifest.spec_id)) {
                    cause = "another partition spec now has the id " + std::to_string(manifest.spec_id);
                }
            });
        }
        return cause;
    }

    TableHandle table_;
    AnyClock clock_;
    const Reinstate* wanted_;
    std::size_t threads_;
    Table earlier_;
    Reinstate update_;
    std::vector<RemoveStatistics> lost_statistics_;
    Reinstatement result_;
};

}  // namespace dredge::iceberg::detail
