#pragma once

#include <dredge/codec/row_set.hpp>
#include <dredge/core/detail/in_order.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>
#include <dredge/iceberg/detail/scan/pruner.hpp>
#include <dredge/iceberg/manifests.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

struct ListedFile {
    ContentFile file;
    /// The positions of the deletes that may apply to it. A stream of upserts gives thousands of files thousands each.
    RowSet deletes{};
    bool is_wanted = false;
    std::size_t manifest = 0;  ///< Its position in the list.
};

struct Selection {
    std::function<bool(const Manifest&, const PartitionSpec&)> keeps_manifest{};
    std::function<bool(const EntryReader&, const PartitionSpec&)> keeps_file{};
    WantedColumns columns{};
    /// Also lists every other file that has a delete, which shows the deletes that nothing needs.
    bool accounts_for_deletes = false;
};

/// `pruner` must outlive the result.
inline Selection selection_by(const Pruner& pruner, bool accounts_for_deletes) {
    return {[&pruner](const Manifest& manifest, const PartitionSpec& spec) {
                return pruner.keeps_manifest(manifest, spec);
            },
            [&pruner](const EntryReader& reader, const PartitionSpec& spec) {
                return pruner.keeps_partition(reader.partition(), spec) &&
                       (reader.entry().records == 0 || pruner.keeps_statistics(reader));
            },
            pruner.columns(), accounts_for_deletes};
}

/// Some data files of a snapshot, with all their deletes, whichever rows a filter asked for. Going on to a later
/// snapshot reads only its new manifests, unless it has new deletes.
class LiveListing {
public:
    LiveListing(Selection selection, const ReadOptions& options)
        : selection_(std::move(selection)), options_(options) {}

    void load(const AnyFs& fs, const Table& table, const Snapshot& snapshot) {
        manifests_ = read_manifests(fs, table, snapshot, options_);
        ManifestSource source(fs, table, options_.check_totals);
        const Pace pace = pace_of(fs.traits(), table.root(), options_.threads);
        index_deletes(source, table, pace);
        std::vector<std::size_t> needed;
        for (std::size_t i = 0; i < manifests_.size(); ++i) {
            if (const Manifest& manifest = manifests_[i];
                !manifest.holds_deletes && has_files(manifest) &&
                (accounts_for_deletes() || selection_.keeps_manifest(manifest, source.spec_of(manifest)))) {
                needed.push_back(i);
            }
        }
        std::vector<std::vector<ListedFile>> found(needed.size());
        pace.for_each(needed.size(), [&](std::size_t i) {
            require_not_stopped();
            if (!known_.contains(identity_of(manifests_[needed[i]]))) {
                found[i] = read_files(source, manifests_[needed[i]]);
            }
        });
        files_.clear();
        // A list has its newest manifests first.
        for (std::size_t i = needed.size(); i-- > 0;) {
            for (ListedFile& file :
                 known_.try_emplace(identity_of(manifests_[needed[i]]), std::move(found[i])).first->second) {
                file.manifest = needed[i];
                files_.push_back(&file);
            }
        }
        sort_by_arrival(table.metadata());
    }

    [[nodiscard]] const std::vector<Manifest>& manifests() const { return manifests_; }

    /// Oldest first.
    [[nodiscard]] const std::vector<const ListedFile*>& files() const { return files_; }

    [[nodiscard]] const std::vector<ContentFile>& deletes() const { return deletes_; }
    [[nodiscard]] std::size_t manifest_of_delete(std::size_t position) const {
        return delete_manifests_[delete_homes_[position]];
    }

private:
    /// Readers believe a list which says that a manifest has no live file. A rewrite must also see that it is right.
    [[nodiscard]] bool has_files(const Manifest& manifest) const {
        return selection_.accounts_for_deletes ? !holds_only_removals(manifest) : manifest.files.live() != 0;
    }

    [[nodiscard]] bool accounts_for_deletes() const { return selection_.accounts_for_deletes && !deletes_.empty(); }

    /// The index points into the metadata, and needs the spec of every file.
    [[nodiscard]] bool is_index_good_for(const std::vector<ManifestIdentity>& sources) const {
        return indexed_ && sources == index_sources_ && std::ranges::all_of(manifests_, [&](const Manifest& manifest) {
                   return indexed_->spec(manifest.spec_id) != nullptr;
               });
    }

    void index_deletes(ManifestSource& source, const Table& table, const Pace& pace) {
        const Metadata& metadata = table.metadata();
        std::vector<ManifestIdentity> sources;
        delete_manifests_.clear();
        for (std::size_t i = 0; i < manifests_.size(); ++i) {
            if (manifests_[i].holds_deletes && has_files(manifests_[i])) {
                delete_manifests_.push_back(i);
                sources.push_back(identity_of(manifests_[i]));
            }
        }
        if (is_index_good_for(sources)) {
            return;
        }
        indexed_ = Metadata{
            .schemas = metadata.schemas, .current_schema_id = metadata.current_schema_id, .specs = metadata.specs};
        index_.emplace(*indexed_);
        index_sources_ = std::move(sources);
        columns_ = selection_.columns;
        known_.clear();
        deletes_.clear();
        delete_homes_.clear();
        positions_.clear();
        const auto read = [&](std::size_t i) {
            std::vector<ContentFile> files;
            source.read_whole(manifests_[delete_manifests_[i]], {}, [&](const EntryReader& reader) {
                files.push_back(source.to_file(reader, true));
                files.back().path = readable_path(table, files.back().recorded_path);
            });
            return files;
        };
        parallel_in_order(delete_manifests_.size(), pace, read, [&](std::size_t i, std::vector<ContentFile> files) {
            for (ContentFile& file : files) {
                deletes_.push_back(file);
                deletes_.back().referenced_file = DeleteIndex::only_target(file);
                deletes_.back().columns = std::vector<ColumnStatistics>();
                delete_homes_.push_back(i);
                positions_.emplace(index_->add(std::move(file), columns_), positions_.size());
            }
        });
    }

    [[nodiscard]] std::vector<ListedFile> read_files(ManifestSource& source, const Manifest& manifest) const {
        const PartitionSpec& spec = source.spec_of(manifest);
        const bool may_be_wanted = selection_.keeps_manifest(manifest, spec);
        std::vector<ListedFile> files;
        source.read_whole(manifest, columns_, [&](const EntryReader& reader) {
            const bool is_wanted = may_be_wanted && selection_.keeps_file(reader, spec);
            if (!is_wanted && !accounts_for_deletes()) {
                return;
            }
            ContentFile file = source.to_file(reader, false);
            RowSet::Builder deletes;
            for (const DeleteIndex::Shared& candidate : index_->deletes_for(file, reader)) {
                deletes.add(positions_.at(candidate));
            }
            ListedFile listed{std::move(file), std::move(deletes).finish(), is_wanted};
            if (is_wanted || listed.deletes.size() != 0) {
                files.push_back(std::move(listed));
            }
        });
        return files;
    }

    /// Format version 1 has no sequence numbers, but the times of its snapshots until they expire.
    void sort_by_arrival(const Metadata& metadata) {
        std::unordered_map<std::int64_t, Time> times;
        for (const Snapshot& snapshot : metadata.snapshots) {
            times.emplace(snapshot.id, snapshot.timestamp);
        }
        std::ranges::stable_sort(files_, {}, [&](const ListedFile* listed) {
            const auto time =
                listed->file.sequence_number == 0 ? times.find(listed->file.snapshot_id.value_or(-1)) : times.end();
            return std::pair(listed->file.sequence_number, time == times.end() ? Time::min() : time->second);
        });
    }

    Selection selection_;
    ReadOptions options_;
    std::vector<Manifest> manifests_;
    std::vector<const ListedFile*> files_;
    std::map<ManifestIdentity, std::vector<ListedFile>> known_;

    std::optional<Metadata> indexed_;
    std::optional<DeleteIndex> index_;
    std::vector<ManifestIdentity> index_sources_;
    WantedColumns columns_;
    /// Without their statistics. One that is about a single data file has that as its `referenced_file`.
    std::vector<ContentFile> deletes_;
    std::unordered_map<DeleteIndex::Shared, std::size_t> positions_;
    std::vector<std::size_t> delete_manifests_;  ///< Positions in the list.
    std::vector<std::size_t> delete_homes_;      ///< For each delete, a position in `delete_manifests_`.
};

}  // namespace dredge::iceberg::detail
