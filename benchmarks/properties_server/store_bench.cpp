#include "support/peak_memory.hpp"
#include "workload.hpp"

#include <benchmark/benchmark.h>

#include <fstream>
#include <map>
#include <memory>

namespace dredge::properties::bench {
namespace {

constexpr std::int64_t inserted_records = 200'000;

std::vector<std::vector<Record>> insert_batches() {
    std::vector<std::vector<Record>> batches;
    for (std::int64_t first = 0; first < inserted_records; first += batch_records) {
        batches.push_back(make_batch(first));
    }
    return batches;
}

void insert_into_store(benchmark::State& state) {
    const test::ScratchFolder folder;
    Store store(RocksKv(folder.path()), {}, state.range(0) != 0 ? Durability::synced : Durability::buffered);
    const auto batches = insert_batches();
    for ([[maybe_unused]] const auto iteration : state) {
        for (const auto& batch : batches) {
            store.insert(batch);
        }
    }
    state.counters["records"] = static_cast<double>(store.query({"disk", {"*"}}).size());
}

/// The floor: the same entries, encoded beforehand, through RocksDB's own interface.
void insert_into_rocksdb(benchmark::State& state) {
    const test::ScratchFolder folder;
    std::vector<KvBatch> batches;
    for (const auto& records : insert_batches()) {
        batches.push_back(detail::encode_records(records, {}));
    }
    detail::claim_folder(folder.path(), true);
    std::unique_ptr<rocksdb::DB> db;
    detail::check_status(rocksdb::DB::Open(detail::rocksdb_options({}), folder / "data", &db), folder.path());
    rocksdb::WriteOptions options;
    options.sync = state.range(0) != 0;
    rocksdb::WriteBatch native;
    for ([[maybe_unused]] const auto iteration : state) {
        for (const KvBatch& batch : batches) {
            native.Clear();
            batch.for_each(
                [&](std::string_view key, auto value) { detail::check_status(native.Put(key, *value), ""); });
            detail::check_status(db->Write(options, &native), folder.path());
        }
    }
    db.reset();
    state.counters["records"] = static_cast<double>(Store(RocksKv(folder.path())).query({"disk", {"*"}}).size());
}

/// A compacted store of this many records, made once for the program.
Store& filled_store(std::int64_t records) {
    static const test::ScratchFolder folder;
    static std::map<std::int64_t, std::unique_ptr<Store>> stores;
    auto& store = stores[records];
    if (!store) {
        // Not synced, so that the cost of a delete is not hidden behind that of the disk.
        store = std::make_unique<Store>(RocksKv(folder / std::to_string(records)), SystemClock{}, Durability::buffered);
        fill(*store, records);
    }
    return *store;
}

constexpr std::int64_t small_store = 100'000;
constexpr std::int64_t large_store = 10'000'000;

/// The mean microseconds of `action(store, entity)` on each store. The stores take turns, so that a
/// change in the machine's speed falls on both alike.
template <class Action>
void time_on_both(benchmark::State& state, const std::string& name, std::int64_t turns, Action action) {
    constexpr std::int64_t calls_per_turn = 1000;
    for (std::int64_t turn = 0; turn < turns; ++turn) {
        for (const std::int64_t records : {small_store, large_store}) {
            Store& store = filled_store(records);
            const auto started = std::chrono::steady_clock::now();
            for (std::int64_t call = turn * calls_per_turn; call < (turn + 1) * calls_per_turn; ++call) {
                // A prime stride visits every entity in scattered order before it repeats one.
                if (action(store, entity_name(call * 611'953 % (records / records_per_entity))) != records_per_entity) {
                    state.SkipWithError("records are missing");
                }
            }
            const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - started;
            state.counters[name + (records == small_store ? "_small" : "_large")].value +=
                taken.count() / static_cast<double>(turns * calls_per_turn);
        }
    }
}

void use_one_entity(benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
        time_on_both(state, "query", 100,
                     [](Store& store, const std::string& entity) { return store.query({"disk", {entity}}).size(); });
        time_on_both(state, "delete", 10,
                     [](Store& store, const std::string& entity) { return store.remove({"disk", entity, {}, false}); });
    }
}

/// Deletes a tenth of the records, and compacts. Run it alone: the peak is that of the process.
void compact_store(benchmark::State& state) {
    Store& store = filled_store(state.range(0));
    for (std::int64_t entity = 0; entity < state.range(0) / records_per_entity; entity += 10) {
        store.remove({"disk", entity_name(entity), {}, false});
    }
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
    for ([[maybe_unused]] const auto iteration : state) {
        state.counters["markers"] = static_cast<double>(store.compact().markers_removed);
    }
    state.counters["peak_mib"] = test::peak_resident_mib();
}

BENCHMARK(insert_into_store)->Arg(0)->Arg(1)->Iterations(1)->UseRealTime();
BENCHMARK(insert_into_rocksdb)->Arg(0)->Arg(1)->Iterations(1)->UseRealTime();
BENCHMARK(use_one_entity)->Iterations(1)->UseRealTime();
BENCHMARK(compact_store)->Arg(3'000'000)->Arg(10'000'000)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace dredge::properties::bench
