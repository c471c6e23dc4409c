#pragma once

#include "rewrite/iceberg/row_table.hpp"
#include "simulation/fickle_catalog.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>

namespace dredge::simulation {

/// An Iceberg table with real rows, under appends, the three kinds of delete, an upgrade, rollbacks, compactions of
/// data and of manifests, expiry and searches for orphans.
class IcebergRowsSubject : public Subject {
public:
    explicit IcebergRowsSubject(World& world)
        : world_(&world),
          table_(world.clock, world.memory, world.one_of({2, 2, 3}),
                 {{"history.expire.max-snapshot-age-ms", std::to_string(Duration{days{4}}.count())},
                  {"write.metadata.previous-versions-max", "8"},
                  {"write.metadata.delete-after-commit.enabled", "true"},
                  {"write.delete.granularity", world.one_of({"file", "partition", "partition"})}}) {
        add_rows(false);
        add_rows(false);
    }

    void write() override {
        catch_up();
        const std::size_t roll = world_->below(100);
        if (roll < 50) {
            add_rows(roll < 12);
        } else if (roll < 75) {
            delete_by_position();
        } else if (roll < 87) {
            delete_by_key();
        } else if (roll < 95 || table_.metadata().format_version == 3) {
            roll_back();
        } else {
            world_->note("a table is upgraded");
            table_.upgrade();
        }
    }

    void race(Operation /*operation*/, std::string_view /*path*/) override {
        catch_up();
        const std::size_t roll = world_->below(20);
        if (roll < 3) {
            require(compact(table_.open()).ok(), "a racing compaction fails");
        } else if (roll < 4) {
            compact_manifests(table_.open());
        } else if (roll < 6 && is_rewriting_) {
            expire(table_.open());
        } else {
            write();
        }
        catch_up();
    }

    void clean(const FaultScript& script) override {
        const AnyFs fs = world_->fs(script);
        const std::size_t roll = world_->below(10);
        is_rewriting_ = roll < 6;
        with_fickle_catalog(*world_, fs, 20, [&](const auto& catalog) {
            const iceberg::TableHandle table = iceberg::load_table(fs, catalog, table_.root);
            if (roll < 5) {
                audit(compact(table));
            } else if (roll < 6) {
                compact_manifests(table);
            } else {
                roll < 9 ? expire(table) : remove_orphans(table);
            }
        });
    }

    /// A snapshot's metadata never changes, so once its rows were right it only has to keep its files.
    void check() override {
        catch_up();
        for (const iceberg::Snapshot& snapshot : table_.metadata().snapshots) {
            Snapshot& known = snapshots_.at(snapshot.id);
            const std::string name = "snapshot " + std::to_string(snapshot.id);
            try {
                if (known.files.empty()) {
                    require_rows(snapshot, known);
                }
            } catch (const Error& error) {
                throw Violation{name + " cannot be read: " + error.what()};
            }
            for (const std::string& path : world_->may_be_harmed ? known.files : std::set<std::string>()) {
                require(world_->has(path), name + " has lost " + path);
            }
        }
    }

    void finish() override {
        const iceberg::CompactOptions options{.purge = true};
        require(compact(table_.open(), options).ok(), "the last compaction fails");
        const iceberg::CompactionPlan again = iceberg::plan_compaction(table_.open(), options, one_thread);
        require(again.empty(), "a second compaction has work: " + iceberg::format_compaction_plan(again));
        const auto is_data = [](const iceberg::ContentFile& file) { return file.content == iceberg::Content::data; };
        require(std::ranges::all_of(table_.files(), is_data), "a delete file outlives a purge");
        check();
        world_->let_all_expire();
        expire(table_.open());
        remove_orphans(table_.open());
        const std::set<std::string>& needed = snapshots_.at(table_.head()).files;
        require(std::ranges::includes(needed, table_.stored_data()),
                "a file that a job left behind is never reclaimed");
    }

private:
    using Rows = test::IcebergRows::Rows;

    static constexpr iceberg::ReadOptions one_thread{.threads = 1};
    static constexpr std::size_t keys = 12;

    struct Snapshot {
        Rows rows{};  ///< With the lineage that they had when they were last read.
        std::set<std::string> files{};
    };

    [[nodiscard]] Rows current_rows() const { return snapshots_.empty() ? Rows() : snapshots_.at(table_.head()).rows; }

    void require_rows(const iceberg::Snapshot& snapshot, Snapshot& known) const {
        const std::string name = "snapshot " + std::to_string(snapshot.id);
        const Rows found = table_.rows(snapshot.id);
        require(std::ranges::equal(std::views::keys(found), std::views::keys(known.rows)),
                name + " has the wrong rows");
        std::set<std::int64_t> row_ids;
        for (const auto& [serial, row] : found) {
            auto& expected = known.rows.at(serial);
            expected.lineage = expected.lineage ? expected.lineage : row.lineage;
            require(row == expected, name + " has changed a row, or its lineage");
            require(!row.lineage || row_ids.insert(row.lineage->first).second, name + " has a row id twice");
        }
        known.files = {snapshot.manifest_list};
        for (const iceberg::Manifest& manifest : read_manifests(world_->memory, table_.state(), snapshot)) {
            known.files.insert(manifest.path);
        }
        std::ranges::for_each(table_.files(snapshot.id), [&](const auto& file) { known.files.insert(file.path); });
    }

    void record(Rows rows) {
        const iceberg::Metadata metadata = table_.metadata();
        const std::int64_t id = *metadata.current_snapshot_id;
        require_rows(*metadata.snapshot(id), snapshots_[id] = {std::move(rows)});
    }

    /// Whatever Dredge commits must have the rows of its parent.
    void catch_up() {
        for (const iceberg::Snapshot& snapshot : table_.metadata().snapshots) {
            if (snapshots_.contains(snapshot.id)) {
                continue;
            }
            world_->note("Dredge commits", std::to_string(snapshot.id));
            try {
                require_rows(snapshot, snapshots_[snapshot.id] = {snapshots_.at(snapshot.parent_id.value()).rows});
            } catch (const Error& error) {
                throw Violation{std::string("what Dredge committed cannot be read: ") + error.what()};
            }
        }
    }

    test::Ids some_keys() {
        test::Ids ids(1 + world_->below(4));
        std::ranges::generate(ids, [&] { return static_cast<std::int64_t>(world_->below(keys)); });
        return ids;
    }

    static void erase_keys(Rows& rows, const test::Ids& ids, const std::string& partition) {
        std::erase_if(rows, [&](const auto& row) {
            return std::ranges::count(ids, row.second.id) != 0 &&
                   (partition.empty() || row.second.partition == partition);
        });
    }

    void add_rows(bool replaces) {
        const std::string partition = world_->one_of({"a", "a", "b"});
        const test::Ids ids = some_keys();
        Rows rows = current_rows();
        world_->note(replaces ? "rows are upserted" : "rows are appended", partition + nlohmann::json(ids).dump());
        erase_keys(rows, replaces ? ids : test::Ids(), partition);
        std::ranges::for_each(ids, [&](std::int64_t id) { rows[++serials_] = {id, partition}; });
        replaces ? table_.upsert(ids, partition) : table_.append(ids, partition);
        record(std::move(rows));
    }

    void delete_by_position() {
        const test::Ids ids = some_keys();
        Rows rows = current_rows();
        const bool has_vectors = table_.metadata().format_version == 3;
        world_->note(has_vectors ? "rows are deleted by vector" : "rows are deleted by position",
                     nlohmann::json(ids).dump());
        erase_keys(rows, ids, "");
        table_.delete_rows({ids.begin(), ids.end()});
        record(std::move(rows));
    }

    void delete_by_key() {
        const std::string partition = world_->one_of({"a", "b", ""});
        const test::Ids ids = some_keys();
        Rows rows = current_rows();
        world_->note("rows are deleted by key", partition + nlohmann::json(ids).dump());
        erase_keys(rows, ids, partition);
        table_.delete_keys(ids, partition);
        record(std::move(rows));
    }

    void roll_back() {
        const std::vector<iceberg::Snapshot> listed = table_.metadata().snapshots;
        const std::int64_t id = listed[world_->below(listed.size())].id;
        world_->note("main is rolled back", std::to_string(id));
        table_.roll_back(id);
    }

    iceberg::CompactionReport compact(const iceberg::TableHandle& table) {
        iceberg::CompactOptions options{.target_size = world_->one_of<std::uint64_t>({800, 2000, 1 << 20}),
                                        .where = world_->one_of({"", "", "", "p = 'a'"}),
                                        .purge = world_->chance(20)};
        if (world_->chance(10)) {
            options.sort_by = {"id"};
        }
        if (world_->chance(20)) {
            options.max_rewrite = world_->one_of<std::uint64_t>({1, 2000});
        }
        return compact(table, options);
    }

    iceberg::CompactionReport compact(const iceberg::TableHandle& table, const iceberg::CompactOptions& options) {
        world_->note("iceberg compact");
        return iceberg::compact(table, options, {},
                                {.write = {.threads = 1},
                                 .commit_inputs = world_->one_of<std::size_t>({1, 1000}),
                                 .clock = AnyClock(world_->cleaner_clock)},
                                one_thread);
    }

    void audit(const iceberg::CompactionReport& report) {
        if (!report.conflicts.empty()) {
            world_->note("an Iceberg group is dropped");
        }
        if (report.delete_files_added != 0) {
            world_->note("position deletes are merged");
        }
        catch_up();
        for (const rewrite::GroupReport& group : report.groups) {
            const auto was_committed = [&](const std::string& path) {
                return std::ranges::any_of(std::views::values(snapshots_), [&](const Snapshot& snapshot) {
                    return snapshot.files.contains(join_path(table_.root, path));
                });
            };
            require(std::ranges::all_of(group.outputs, was_committed),
                    "a report counts a file that was never committed");
        }
        if (!report.errors.empty()) {
            throw Error(report.errors.front());
        }
    }

    void compact_manifests(const iceberg::TableHandle& table) {
        world_->note("iceberg compact-manifests");
        iceberg::compact_manifests(table, AnyClock(world_->cleaner_clock), {.read = one_thread});
    }

    void expire(const iceberg::TableHandle& table) {
        world_->note("iceberg expire");
        world_->audit(expire_snapshots(table, AnyClock(world_->cleaner_clock), {.read = one_thread}, {.threads = 1}));
    }

    void remove_orphans(const iceberg::TableHandle& table) {
        world_->note("iceberg orphans");
        world_->audit(
            iceberg::remove_orphans(table, world_->cleaner_clock.now(), {.read = one_thread}, {.threads = 1}));
    }

    World* world_;
    test::IcebergRows table_;
    std::map<std::int64_t, Snapshot> snapshots_;
    std::int64_t serials_ = 0;
    bool is_rewriting_ = false;
};

}  // namespace dredge::simulation
