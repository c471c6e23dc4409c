#pragma once

#include <dredge/iceberg.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include "simulation/data_files.hpp"
#include "simulation/fickle_catalog.hpp"

namespace dredge::simulation {

/// Every snapshot that the table lists must read in full, and it must list those that its refs and
/// retention keep.
class IcebergSubject : public Subject {
public:
    /// With a `data_folder`, its files go there by `write.data.path`.
    explicit IcebergSubject(World& world, std::string root = "/lake/iceberg", const std::string& data_folder = "")
        : world_(&world),
          root_(std::move(root)),
          hint_(root_ + "/metadata/version-hint.text"),
          max_age_(world.one_of({days{1}, days{12}})),
          min_count_(1 + world.below(2)),
          hint_failure_percent_(world.one_of({0, 30, 100})),
          writer_(world.memory, world.clock, root_, {.properties = properties(data_folder)}),
          files_(world, root_, data_folder.empty() ? root_ + "/data" : data_folder, "_sibling") {
        commit("main", files_.create(), true);
    }

    [[nodiscard]] const std::string& root() const { return root_; }
    [[nodiscard]] DataFiles& files() { return files_; }
    [[nodiscard]] const FileSet& current_files() const { return snapshots_.at(refs_.at("main")).files; }

    void write() override { act(false); }
    void race(Operation /*operation*/, std::string_view /*path*/) override { act(true); }
    void review_job() override { files_.review_job(); }

    void clean(const FaultScript& script) override {
        const AnyFs fs = world_->fs(script);
        with_fickle_catalog(*world_, fs, 30, [&](const auto& catalog) {
            world_->chance(65) ? expire(fs, catalog) : remove_orphans(fs, catalog);
        });
    }

    /// The last writer had not synced the hint.
    void lose_power() override {
        if (world_->chance(30)) {
            world_->note("a version hint is emptied");
            write_file(world_->memory, hint_, "");
        }
    }

    void check() override {
        files_.require_bystanders();
        release_expired();
        if (!world_->may_be_harmed) {
            return;
        }
        const iceberg::Table table = writer_.table();
        for (const iceberg::Snapshot& snapshot : table.metadata().snapshots) {
            FileSet found;
            const auto visit = [&](iceberg::ScanTask&& task) { found.insert(std::move(task.file.path)); };
            iceberg::plan_scan(world_->memory, table, {.snapshot = {.id = snapshot.id}, .read = {.threads = 1}}, visit);
            require(found == snapshots_.at(snapshot.id).files,
                    "snapshot " + std::to_string(snapshot.id) + " lists the wrong files");
            files_.require_whole(found);
        }
        for (const auto& [id, snapshot] : snapshots_) {
            require(!snapshot.is_retained || table.metadata().snapshot(id) != nullptr,
                    "snapshot " + std::to_string(id) + " was expired too soon");
        }
    }

    void finish() override {
        world_->let_all_expire();
        const iceberg::PathCatalog catalog(world_->memory);
        expire(AnyFs(world_->memory), catalog);
        remove_orphans(AnyFs(world_->memory), catalog);
        require_no_waste({});
    }

    /// Other tables need the files in `borrowed`.
    void require_no_waste(FileSet borrowed) const {
        const iceberg::Table table = writer_.table();
        require(table.metadata().snapshots.size() <= (2 * min_count_) + 1, "some snapshot never expires");
        for (const iceberg::Snapshot& snapshot : table.metadata().snapshots) {
            borrowed.merge(FileSet(snapshots_.at(snapshot.id).files));
        }
        files_.require_none_but(borrowed);
    }

private:
    static constexpr days orphan_age{3};

    struct Snapshot {
        FileSet files{};
        Time time{};
        std::int64_t parent = 0;
        bool is_retained = true;
    };

    [[nodiscard]] iceberg::Properties properties(const std::string& data_folder) const {
        iceberg::Properties result{{"history.expire.max-snapshot-age-ms", std::to_string(max_age_.count())},
                                   {"history.expire.min-snapshots-to-keep", std::to_string(min_count_)},
                                   {"write.metadata.delete-after-commit.enabled", world_->one_of({"true", "false"})},
                                   {"write.metadata.previous-versions-max", world_->one_of({"2", "100"})},
                                   {"commit.retry.min-wait-ms", "0"}};
        if (!data_folder.empty()) {
            result["write.data.path"] = data_folder;
        }
        return result;
    }

    template <class Catalog>
    void expire(const AnyFs& fs, const Catalog& catalog) {
        world_->note("iceberg expire");
        world_->audit(iceberg::expire_snapshots(fs, world_->cleaner_clock, catalog, root_, {.read = {.threads = 1}},
                                                {.threads = 1}));
    }

    template <class Catalog>
    void remove_orphans(const AnyFs& fs, const Catalog& catalog) {
        world_->note("iceberg orphans");
        world_->audit(iceberg::remove_orphans(fs, world_->cleaner_clock, catalog, root_, {.read = {.threads = 1}},
                                              {.threads = 1}));
    }

    void act(bool is_racing) {
        release_expired();
        const std::string hint_before = read_file(world_->memory, hint_);
        const std::size_t roll = world_->below(10);
        const std::string branch = world_->chance(15) ? "audit" : "main";
        if (roll < 1) {
            files_.start_slow_write();
        } else if (roll < 3) {
            move_ref(world_->one_of({"tag", "main"}));
        } else if (const auto old = roll < 6 ? files_.any_survivor() : std::nullopt) {
            world_->note(is_racing ? "a file is restored during a job" : "a file is restored", *old);
            commit(branch, *old, false);
        } else {
            commit_written(branch, files_.finish_write(orphan_age, is_racing));
        }
        if (world_->chance(hint_failure_percent_)) {
            world_->note("a writer fails to move the hint");
            write_file(world_->memory, hint_, hint_before);
        }
        release_expired();
    }

    void commit_written(const std::string& branch, const std::string& file) {
        commit(branch, file, true);
        if (!world_->has(file)) {
            world_->note("a write outlasts the retention", file);
            require(orphan_search_misses_a_file(), "a search for orphans does not say that " + file + " is missing");
            files_.restore_from_backup(file);
        }
    }

    [[nodiscard]] bool orphan_search_misses_a_file() const {
        const auto says_so = [](std::string_view text) { return text.find("listing lacks") != std::string_view::npos; };
        try {
            const iceberg::OrphanOptions options{.read = {.threads = 1}, .surroundings = {.places = {"/lake"}}};
            const Plan plan = iceberg::plan_orphan_removal(AnyFs(world_->memory), world_->cleaner_clock,
                                                           iceberg::PathCatalog(world_->memory), root_, options);
            return std::ranges::any_of(plan.notices, says_so);
        } catch (const Error& error) {
            return says_so(error.message());
        }
    }

    /// Tags a snapshot, or rolls main back to it.
    void move_ref(const std::string& name) {
        const iceberg::Table table = writer_.table();
        const auto& listed = table.metadata().snapshots;
        const std::int64_t id = listed[world_->below(listed.size())].id;
        world_->note("a ref moves", name + " to " + std::to_string(id));
        writer_.edit([&](nlohmann::json& document) {
            document["refs"][name] = {{"type", name == "tag" ? "tag" : "branch"}, {"snapshot-id", id}};
            document["current-snapshot-id"] = document["refs"]["main"]["snapshot-id"];
        });
        refs_[name] = id;
        snapshots_.at(id).is_retained = true;
    }

    void commit(const std::string& branch, const std::string& added, bool also_removes) {
        const auto head = refs_.find(refs_.contains(branch) ? branch : "main");
        const std::int64_t parent = head == refs_.end() ? 0 : head->second;
        FileSet files = parent == 0 ? FileSet{} : snapshots_.at(parent).files;
        testing::IcebergCommit change{.branch = branch};
        for (const std::string& path : FileSet(files)) {
            if (also_removes && path != added && world_->chance(50)) {
                change.remove.push_back(path);
                files.erase(path);
            }
        }
        const auto add = [&](const std::string& path) {
            if (files.insert(path).second) {
                change.add.push_back({.recorded_path = path, .records = 1, .bytes = files_.size_of(path)});
            }
        };
        add(added);
        // A removal then leaves an entry of status "existing" in their manifest.
        if (also_removes && world_->chance(30)) {
            add(files_.create());
        }
        const std::int64_t id = refs_[branch] = writer_.commit(std::move(change));
        world_->note("iceberg commit",
                     root_ + " " + std::to_string(id) + " on " + branch + " " + nlohmann::json(files).dump());
        snapshots_[id] = {std::move(files), world_->clock.now(), parent};
    }

    /// Once nothing keeps a snapshot it may be gone, even if a later rollback makes it an ancestor again.
    void release_expired() {
        std::set<std::int64_t> kept;
        for (const auto& [name, head] : refs_) {
            kept.insert(head);
            std::size_t count = 0;
            for (std::int64_t id = head; id != 0 && name != "tag"; id = snapshots_.at(id).parent) {
                const Snapshot& snapshot = snapshots_.at(id);
                if (!snapshot.is_retained || (++count > min_count_ && !world_->is_young(snapshot.time, max_age_))) {
                    break;
                }
                kept.insert(id);
            }
        }
        for (auto& [id, snapshot] : snapshots_) {
            snapshot.is_retained = kept.contains(id);
        }
    }

    World* world_;
    std::string root_;
    std::string hint_;
    Duration max_age_;
    std::size_t min_count_;
    std::size_t hint_failure_percent_;
    testing::IcebergTableWriter<MemoryFs> writer_;
    DataFiles files_;
    std::map<std::int64_t, Snapshot> snapshots_;
    std::map<std::string, std::int64_t> refs_;
};

}  // namespace dredge::simulation
