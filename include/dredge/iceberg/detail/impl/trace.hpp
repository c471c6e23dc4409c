#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/data/delete_resolver.hpp>
#include <dredge/iceberg/detail/data/listing.hpp>
#include <dredge/iceberg/detail/reach/file_kinds.hpp>
#include <dredge/iceberg/detail/reach/snapshot_walk.hpp>
#include <dredge/iceberg/detail/trace/entries.hpp>
#include <dredge/iceberg/scan/fields.hpp>
#include <dredge/iceberg/scan/trace.hpp>
#include <dredge/trace/detail/tracer.hpp>

#include <memory>
#include <mutex>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

namespace dredge::iceberg {

namespace detail {

class TracedTable final : public trace::detail::Subject {
public:
    TracedTable(const TableHandle& table, const trace::Options& options)
        : fs_(table.fs()),
          table_(table.reload()),
          read_{.threads = options.threads},
          paths_(table_.root(), table_.metadata()),
          layout_(table_),
          probe_(query_of(options.filter)) {
        const Metadata& metadata = table_.metadata();
        std::vector<const Snapshot*> snapshots;
        if (const Snapshot* current = choose_snapshot(metadata).snapshot) {
            snapshots.push_back(current);
        }
        const bool has_current = !snapshots.empty();
        std::ranges::transform(metadata.snapshots, std::back_inserter(snapshots),
                               [](const Snapshot& each) { return &each; });
        contain(unreadable_, table_.root(), [&] {
            SnapshotWalk(read_).run(
                fs_, table_, snapshots, SnapshotWalk::Missing::is_skipped, [&](const Reference& file) {
                    files_.try_emplace(std::string(file.path), KnownFile{file.role, has_current && file.snapshot == 0});
                });
        });
        std::string scratch;
        files_.try_emplace(std::string(paths_.locate(table_.metadata_file(), scratch).path),
                           KnownFile{Role::metadata, true});
        for (const std::string& file : metadata.previous_files) {
            files_.try_emplace(std::string(paths_.locate(file, scratch).path), KnownFile{Role::metadata, false});
        }
        for (const auto* statistics : {&metadata.statistics, &metadata.partition_statistics}) {
            for (const StatisticsFile& file : *statistics) {
                files_.try_emplace(std::string(paths_.locate(file.path, scratch).path),
                                   KnownFile{Role::statistics, file.snapshot_id == metadata.current_snapshot_id});
            }
        }
    }

    [[nodiscard]] const trace::detail::Probe& probe() const override { return probe_; }

    [[nodiscard]] std::vector<std::string> named_files() const override {
        const auto paths = std::views::keys(files_);
        return {paths.begin(), paths.end()};
    }

    [[nodiscard]] std::vector<std::string> outside_folders() const override {
        std::vector<std::string> folders;
        for (const WriteFolder& folder : write_folders(table_)) {
            if (!folder.is_inside) {
                folders.push_back(folder.path);
            }
        }
        return folders;
    }

    [[nodiscard]] std::optional<trace::detail::Role> role_of(const std::string& path) const override {
        using trace::Hold;
        using trace::Kind;
        const auto known = files_.find(path);
        const std::string_view name = base_name(path);
        const bool is_metadata = is_under(path, iceberg_mark) || is_iceberg_metadata_name(name);
        if (known == files_.end()) {
            const bool is_orphan = layout_.could_have_made(path) && !is_hidden_name(name);
            const trace::Holding holding{{is_orphan ? Hold::orphan : Hold::nothing}, "nothing; no snapshot has it"};
            const trace::detail::FileShape shape{.matches_ids = true,
                                                 .is_foreign = !is_metadata,
                                                 .is_metadata = is_metadata && !name.starts_with("partition-stats-")};
            return is_orphan || is_metadata ? std::optional(trace::detail::Role{holding, Kind::orphan, shape})
                                            : std::nullopt;
        }
        const auto [role, is_current] = known->second;
        trace::detail::Role result{
            {{Hold::history}, is_current ? "the current snapshot" : "earlier snapshots, until they expire"},
            Kind::old_version,
            {.matches_ids = true}};
        if (role == Role::data) {
            result.shape.has_whole_rows = true;
            result.kind = is_current ? Kind::live : result.kind;
            result.holds = {is_current ? Hold::live_rows : Hold::history};
        } else if (role == Role::deletes) {
            result.kind = Kind::equality_delete;
            result.holds = {is_current ? Hold::latest_file : Hold::history};
        } else {
            result.kind = Kind::statistics;
            result.shape.is_metadata = !name.ends_with(".parquet");
            result.holds = {is_current ? Hold::latest_manifest : Hold::history};
        }
        if (role == Role::metadata) {
            result.holds.insert(Hold::earlier_metadata);
            result.held_by = is_current ? "the table; it is the current metadata" : "the metadata log";
        }
        return result;
    }

    [[nodiscard]] std::optional<std::vector<trace::detail::Mention>> read_entries(
        const trace::detail::Listed& file) const override {
        const auto known = files_.find(file.origin);
        const bool is_manifest = known != files_.end()
                                     ? known->second.role == Role::manifest || known->second.role == Role::manifest_list
                                     : file.origin.ends_with(".avro") && file.bytes <= trace::detail::most_held_bytes;
        if (!is_manifest || file.bytes == 0) {
            return std::nullopt;
        }
        return EntrySearch(probe_, table_.metadata(), paths_).run(read_file(fs_, file.whole), file.whole, schemas_);
    }

    [[nodiscard]] std::uint64_t count_live(const trace::detail::Listed& file, const trace::detail::Hits& hits,
                                           const trace::detail::FileSearch& /*usual*/) const override {
        constexpr std::uint64_t key_bytes = std::uint64_t{256} << 20U;
        const std::scoped_lock lock(mutex_);
        const LiveListing& listing = live_listing();
        const auto listed = live_files_.find(file.path);
        if (listed == live_files_.end()) {
            return hits.count;
        }
        return hits.count_without(
            DeleteResolver(fs_, table_, listing.deletes(), {listed->second, 1}, key_bytes, 1).run().front());
    }

    void complete(trace::Report& report) const override {
        report.notices = table_.notices();
        if (unreadable_) {
            report.unexamined.push_back({{{trace::Hold::unknown}},
                                         unreadable_->path(),
                                         "the files that it names are not known: " + unreadable_->message()});
        }
        for (const auto& [name, ref] :
             report.is_clean() ? decltype(table_.metadata().refs){} : table_.metadata().refs) {
            if (name != "main") {
                attempt([&] { add_ref({ref.is_branch ? "branch" : "tag", name}, ref.snapshot_id, report); });
            }
            add_protected_snapshots(ref, report.protected_snapshots);
        }
        for (trace::Finding& finding : report.found) {
            if (finding.kind == trace::Kind::equality_delete && is_position_delete(finding.path)) {
                finding.kind = trace::Kind::position_delete;
            }
        }
    }

private:
    struct KnownFile {
        Role role;
        bool is_current;
    };

    [[nodiscard]] trace::detail::Query query_of(const sql::Filter& filter) const {
        const Metadata& metadata = table_.metadata();
        std::vector<std::vector<Field>> schemas{fields_of(table_, metadata.current_schema_id)};
        for (const Schema& schema : metadata.schemas | std::views::reverse) {
            schemas.push_back(fields_of(table_, schema.id));
        }
        trace::detail::Query query(filter, schemas);
        // A file that was imported from Hive lacks them.
        for (trace::detail::TracedColumn& column : query.columns()) {
            for (const PartitionSpec& spec : metadata.properties.contains(name_mapping_key)
                                                 ? std::span(metadata.specs)
                                                 : std::span<const PartitionSpec>{}) {
                column.is_partition =
                    column.is_partition || std::ranges::any_of(spec.fields, [&](const PartitionField& field) {
                        return field.source_id == column.field.id && field.transform.kind == Transform::Kind::identity;
                    });
            }
        }
        return query;
    }

    /// Under the lock.
    [[nodiscard]] const LiveListing& live_listing() const {
        if (!listing_) {
            const auto all = [](const auto& /*item*/, const PartitionSpec& /*spec*/) { return true; };
            const auto none = [](const EntryReader& /*entry*/, const PartitionSpec& /*spec*/) { return false; };
            // Only the files that have deletes are kept.
            listing_.emplace(Selection{all, none, {}, true}, ReadOptions{.threads = 1});
            listing_->load(fs_, table_, *choose_snapshot(table_.metadata()).snapshot);
            std::string scratch;
            for (const ListedFile* listed : listing_->files()) {
                live_files_.emplace(paths_.locate(listed->file.recorded_path, scratch).path, listed);
            }
        }
        return *listing_;
    }

    [[nodiscard]] bool is_position_delete(const std::string& path) const {
        constexpr int file_path_id = 2147483546;
        bool has_positions = false;
        attempt([&] {
            const rewrite::detail::StoredFile file(fs_, stays_inside(path) ? join_path(table_.root(), path) : path, 0,
                                                   false);
            has_positions = file.with_footer([](parquet::ParquetFileReader& reader) {
                return reader.metadata()->schema()->Column(0)->schema_node()->field_id() == file_path_id;
            });
        });
        return has_positions;
    }

    void add_ref(const trace::Ref& ref, std::int64_t snapshot_id, trace::Report& report) const {
        std::unordered_set<std::string> reached;
        const Snapshot* head = table_.metadata().snapshot(snapshot_id);
        SnapshotWalk(read_).run(fs_, table_, {&head, head == nullptr ? 0U : 1U}, SnapshotWalk::Missing::is_skipped,
                                [&](const Reference& file) { reached.emplace(file.path); });
        const auto hold = [&](trace::Holding& holding, const std::string& path) {
            const bool is_first = holding.refs.empty() && !files_.at(path).is_current;
            holding.held_by = (is_first ? "" : holding.held_by + ", and ") + ref.kind + " " + in_quotes(ref.name);
            holding.refs.insert(ref);
        };
        for (trace::Finding& finding : report.found) {
            if (reached.contains(finding.path)) {
                hold(finding, finding.path);
                const trace::Kind kind = ref.kind == "tag" ? trace::Kind::tag : trace::Kind::branch;
                finding.kind = finding.kind == trace::Kind::old_version ? kind : finding.kind;
            }
        }
        for (trace::Gap& gap : report.unexamined) {
            if (reached.contains(gap.path)) {
                hold(gap, gap.path);
            }
        }
    }

    /// A branch's own retention beats the options of an expiry, but not a list of ids.
    void add_protected_snapshots(const Ref& branch, std::vector<std::int64_t>& ids) const {
        const Metadata& metadata = table_.metadata();
        const Snapshot* snapshot =
            branch.min_snapshots_to_keep || branch.max_snapshot_age ? metadata.snapshot(branch.snapshot_id) : nullptr;
        for (std::size_t depth = 0; snapshot != nullptr && depth < metadata.snapshots.size(); ++depth) {
            const auto is_head = [&](const auto& ref) { return ref.second.snapshot_id == snapshot->id; };
            if (std::ranges::none_of(metadata.refs, is_head) && std::ranges::count(ids, snapshot->id) == 0) {
                ids.push_back(snapshot->id);
            }
            snapshot = snapshot->parent_id ? metadata.snapshot(*snapshot->parent_id) : nullptr;
        }
    }

    AnyFs fs_;
    Table table_;
    ReadOptions read_;
    PathMap paths_;
    WriteLayout layout_;
    trace::detail::Probe probe_;
    trace::detail::AvroSchemas schemas_;
    std::unordered_map<std::string, KnownFile> files_;
    std::optional<Error> unreadable_;
    mutable std::mutex mutex_;
    mutable std::optional<LiveListing> listing_;
    mutable std::unordered_map<std::string, const ListedFile*> live_files_;
};

}  // namespace detail

DREDGE_INLINE trace::Report trace_rows(const TableHandle& table, const trace::Options& options) {
    const auto open = [&] { return std::make_unique<detail::TracedTable>(table, options); };
    trace::Report report = trace::detail::Tracer(table.fs(), table.state().root(), options, open).run();
    report.format = RootKind::iceberg;
    return report;
}

}  // namespace dredge::iceberg
