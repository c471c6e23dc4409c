#pragma once

#include <dredge/properties/store.hpp>
#include <dredge/testing/memory_kv.hpp>

#include "simulation/world.hpp"

namespace dredge::simulation {

/// No compaction, however it ends, may change what a query sees.
class PropertiesSubject : public Subject {
public:
    explicit PropertiesSubject(World& world) : world_(&world) {}

    void write() override {
        Store store(Kv{&disk_}, world_->clock);
        const std::string entity = "e" + std::to_string(world_->below(3));
        const std::size_t roll = world_->below(10);
        world_->note("a property changes", entity);
        if (roll < 1) {
            store.remove_entity(entity);
            visible_.erase(entity);
        } else if (roll < 4) {
            require(store.remove({.type = "t", .entity = entity}) == visible_.erase(entity), "a delete miscounts");
        } else {
            insert(store, entity);
        }
    }

    /// Writers wait while a compaction commits a step, and run while it frees the space.
    void race(Operation operation, std::string_view /*path*/) override {
        if (operation == Operation::remove) {
            write();
        }
    }

    void clean(const FaultScript& script) override {
        world_->note("properties compact");
        Store(Kv{&disk_, script}, world_->cleaner_clock).compact();
    }

    /// The writes that remain are the earliest ones, and include all that were synced.
    void lose_power() override {
        const std::size_t kept = disk_.synced + world_->below(disk_.log.size() - disk_.synced + 1);
        if (kept < disk_.log.size()) {
            world_->note("a buffered write is lost");
        }
        disk_.log.resize(disk_.synced = kept);
        disk_.entries = {};
        for (const properties::KvBatch& batch : disk_.log) {
            disk_.entries.write(batch, properties::Durability::synced);
        }
    }

    void check() override {
        std::map<std::string, properties::Record> found;
        for (const auto& record : Store(Kv{&disk_}, world_->clock).query({.type = "t", .entities = {"*"}})) {
            found[record.entity] = record;
        }
        require(found == visible_, "a record is lost, or a deleted one is back");
    }

    void finish() override {
        Store store(Kv{&disk_}, world_->clock);
        store.compact();
        require(store.markers().empty() && store.compact().values_removed == 0,
                "some marker or value is never reclaimed");
    }

private:
    struct Disk {
        testing::MemoryKv entries;
        std::vector<properties::KvBatch> log;
        std::size_t synced = 0;
    };

    /// Logs each write that takes effect, so that a power failure can be replayed.
    struct Kv {
        Disk* disk;
        FaultScript script{};

        [[nodiscard]] testing::MemoryKv::Cursor cursor() const { return disk->entries.cursor(); }
        [[nodiscard]] std::uint64_t stored_bytes() const { return disk->entries.stored_bytes(); }
        void compact(const std::stop_token& stop) const { disk->entries.reopened(script).compact(stop); }

        void write(const properties::KvBatch& batch, properties::Durability durability) const {
            script.run(Operation::commit, "", [&] {
                disk->entries.write(batch, durability);
                disk->log.push_back(batch);
                disk->synced = durability == properties::Durability::synced ? disk->log.size() : disk->synced;
            });
        }
    };

    using Store = properties::PropertyStore<Kv, ManualClock>;

    void insert(Store& store, const std::string& entity) {
        const Time date = world_->clock.now() + hours{world_->one_of({-200, -20, 0, 20})};
        const properties::Record record{"t", entity, {}, {{"n", std::to_string(disk_.log.size())}}, date};
        const auto hides = [&](const properties::Marker& marker) { return date <= marker.time; };
        const bool is_hidden = std::ranges::any_of(store.markers({.entity = entity}), hides);
        store.insert(record);
        if (!is_hidden && (!visible_.contains(entity) || date >= *visible_[entity].date)) {
            visible_[entity] = record;
        }
    }

    World* world_;
    Disk disk_;
    std::map<std::string, properties::Record> visible_;
};

}  // namespace dredge::simulation
