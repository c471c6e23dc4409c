#pragma once

#include <dredge/testing/iceberg_table.hpp>

#include "simulation/any_job.hpp"
#include "simulation/delta_log.hpp"

namespace dredge::simulation {

/// Another system keeps a table, and now and then publishes a second view of its files, in Delta or
/// Iceberg. No job on that view may delete or add anything.
class ForeignSubject : public Subject {
public:
    explicit ForeignSubject(World& world)
        : world_(&world),
          layout_(layouts.at(world.below(layouts.size()))),
          files_(world, root, std::string(root) + "/data", "_sibling"),
          view_root_(std::string(root) + layout_.view_folder) {
        world.note("another system keeps a table", layout_.name);
        for (const char* mark : layout_.marks) {
            if (mark != nullptr) {
                write_file(world.memory, join_path(root, mark), "theirs");
            }
        }
        if (layout_.format == RootKind::delta) {
            delta_view_.emplace(world, view_root_, properties(),
                                [this](const std::string& path) { return files_.size_of(path); });
        } else {
            iceberg_view_.emplace(world.memory, world.clock, view_root_,
                                  testing::IcebergTableSpec{.properties = properties()});
            number_by_the_clock();
        }
        stored_ = world.memory.paths();
    }

    void write() override {
        check();
        unpublished_.push_back(files_.create());
        if (world_->chance(50)) {
            publish();
        }
        stored_ = world_->memory.paths();
    }

    void race(Operation /*operation*/, std::string_view /*path*/) override { write(); }
    void clean(const FaultScript& script) override {
        run_any_job(*world_, world_->fs(script), view_root_, layout_.format);
    }
    void check() override { require(world_->memory.paths() == stored_, std::string("a job changed ") + layout_.name); }

    void finish() override {
        world_->let_all_expire();
        clean({});
    }

private:
    struct Layout {
        const char* name;
        RootKind format;
        const char* view_folder = "";
        std::array<const char*, 2> marks{};
        const char* property = nullptr;
        bool is_export = false;
    };

    static constexpr const char* root = "/lake/foreign";
    static const std::array<Layout, 8> layouts;

    [[nodiscard]] iceberg::Properties properties() const {
        iceberg::Properties result{{"delta.logRetentionDuration", "1 day"}};
        if (layout_.property != nullptr) {
            result[layout_.property] = "1";
        }
        return result;
    }

    /// Each view drops the files of the one before, which the owner still needs.
    void publish() {
        world_->note("a second view is published");
        const std::vector<std::string> files = std::exchange(unpublished_, {});
        if (delta_view_) {
            delta_view_->commit({files.begin(), files.end()});
            return;
        }
        testing::IcebergCommit change{.remove = std::exchange(published_, files)};
        for (const std::string& path : files) {
            change.add.push_back({.recorded_path = path, .records = 1, .bytes = files_.size_of(path)});
        }
        iceberg_view_->commit(std::move(change));
    }

    void number_by_the_clock() const {
        if (layout_.is_export) {
            const std::string reading = std::to_string(world_->clock.now().time_since_epoch().count());
            world_->memory.move(root, "metadata/v1.metadata.json", "metadata/v" + reading + ".metadata.json");
        }
    }

    World* world_;
    Layout layout_;
    DataFiles files_;
    std::string view_root_;
    std::optional<DeltaLog> delta_view_;
    std::optional<testing::IcebergTableWriter<MemoryFs>> iceberg_view_;
    std::vector<std::string> unpublished_;
    std::vector<std::string> published_;
    std::vector<std::string> stored_;
};

inline const std::array<ForeignSubject::Layout, 8> ForeignSubject::layouts{{
    {.name = "a Paimon table", .format = RootKind::iceberg, .marks = {"schema/schema-0", "snapshot/snapshot-1"}},
    {.name = "a Lance table", .format = RootKind::delta, .marks = {"_versions/1.manifest"}},
    {.name = "a Hudi table", .format = RootKind::delta, .marks = {".hoodie/hoodie.properties"}},
    {.name = "an export", .format = RootKind::iceberg, .is_export = true},
    {.name = "UniForm's view", .format = RootKind::iceberg, .property = "delta-version"},
    {.name = "XTable's Iceberg view", .format = RootKind::iceberg, .property = "XTABLE_METADATA"},
    {.name = "XTable's Delta view", .format = RootKind::delta, .property = "XTABLE_METADATA"},
    {.name = "a log in an Iceberg table's data",
     .format = RootKind::delta,
     .view_folder = "/data",
     .marks = {"metadata/00001-owned-by-a-catalog.metadata.json"}},
}};

}  // namespace dredge::simulation
