#include "properties/fixtures.hpp"

#include <random>
#include <set>
#include <tuple>

namespace dredge::properties::test {
namespace {

/// The rules of markers, written as plainly as they can be: a log of writes, filtered on reading.
struct StoreModel {
    using Id = std::tuple<std::string, std::string, NamedValues>;

    std::vector<Record> writes;
    std::map<Id, Time> markers;
    std::set<std::string> deleted_entities;

    [[nodiscard]] bool hides(const Record& write) const {
        const auto marker = markers.find({write.type, write.entity, write.key});
        return deleted_entities.contains(write.entity) || (marker != markers.end() && *write.date <= marker->second);
    }

    [[nodiscard]] std::map<Id, Record> visible(bool merge) const {
        std::vector<Record> by_date = writes;
        std::ranges::stable_sort(by_date, {}, &Record::date);
        std::map<Id, Record> records;
        for (Record& write : by_date) {
            if (!hides(write)) {
                Record& record = records[{write.type, write.entity, write.key}];
                if (merge || record.date == write.date) {
                    write.tags.merge(record.tags);
                }
                record = write;
            }
        }
        return records;
    }

    std::size_t remove(const DeleteFilter& filter, Time now) {
        std::size_t count = 0;
        for (const auto& [id, record] : visible(false)) {
            const bool key_matches =
                filter.exact_match ? record.key == filter.key : std::ranges::includes(record.key, filter.key);
            if (record.type == filter.type && (filter.entity == "*" || filter.entity == record.entity) && key_matches &&
                *record.date >= filter.start && *record.date < filter.end) {
                markers[id] = std::max(now, *record.date);
                ++count;
            }
        }
        return count;
    }

    void compact() {
        std::erase_if(writes, [&](const Record& write) { return hides(write); });
        markers.clear();
        deleted_entities.clear();
    }
};

template <class Store>
void check_against_model(const Store& store, const StoreModel& model, bool merge) {
    std::map<StoreModel::Id, Record> found;
    for (const char* type : {"t", "tt"}) {
        for (const Record& record : store.query({.type = type, .entities = {"e", "e?", "f*"}, .merge = merge})) {
            found[{record.type, record.entity, record.key}] = record;
        }
    }
    REQUIRE((found == model.visible(merge)));
    REQUIRE(store.markers().size() == model.markers.size() + model.deleted_entities.size());
}

template <class Open>
void run_model(unsigned seed, int steps, const Open& open) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
    const std::vector<std::string> types{"t", "tt"};
    const std::vector<std::string> entities{"e", "ee", "f"};
    const std::vector<NamedValues> keys{{}, {{"a", "1"}}, {{"a", "11"}}, {{"a", "1"}, {"b", "2"}}, {{"b", "2"}}};
    const auto any_time = [&] { return at(static_cast<std::int64_t>(random() % 40)); };
    const ManualClock clock;
    std::optional<PropertyStore<decltype(open()), ManualClock>> store;
    store.emplace(open(), clock, Durability::buffered);
    StoreModel model;
    for (int step = 0; step < steps; ++step) {
        CAPTURE(step);
        clock.set(any_time());
        if (const auto roll = random() % 100; roll < 68) {
            const NamedValues tags{{pick(types), std::to_string(step)}, {pick(entities), std::to_string(step)}};
            model.writes.push_back({pick(types), pick(entities), pick(keys), tags, any_time()});
            store->insert(model.writes.back());
        } else if (roll < 92) {
            const DeleteFilter filter{pick(types),
                                      roll % 3 == 0 ? "*" : pick(entities),
                                      pick(keys),
                                      roll % 2 == 0,
                                      any_time() - Duration{20},
                                      any_time() + Duration{20}};
            REQUIRE(store->remove(filter) == model.remove(filter, clock.now()));
        } else if (roll < 94) {
            store->remove_entity(*model.deleted_entities.insert(pick(entities)).first);
        } else if (roll < 98) {
            REQUIRE(store->compact().markers_removed == model.markers.size() + model.deleted_entities.size());
            model.compact();
        } else {
            store.reset();
            store.emplace(open(), clock, Durability::buffered);
        }
        check_against_model(*store, model, step % 2 == 0);
    }
}

}  // namespace

TEST_CASE("random inserts, deletes, compactions and reopens agree with a model") {
    for (unsigned seed = 0; seed < 10; ++seed) {
        run_model(seed, 300, [kv = MemoryKv{}] { return kv; });
    }
    for (unsigned seed = 10; seed < 13; ++seed) {
        const ScratchFolder folder;
        run_model(seed, 300, [&] { return RocksKv(folder.path()); });
    }
}

TEST_CASE_FIXTURE(WithStore, "a write seen to be hidden stays hidden through a racing compaction" *
                                 doctest::test_suite("concurrent")) {
    std::atomic<int> uncovered{0};
    const std::jthread compactor([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            store.compact();
        }
    });
    dredge::detail::parallel_for(3, 3, [&](std::size_t client) {
        for (int round = 0; round < 150; ++round) {
            const std::string entity = std::to_string(client) + "-" + std::to_string(round);
            const Query query{"t", {entity}};
            store.insert(record_at(1, entity));
            round % 2 == 0 ? store.remove_entity(entity) : static_cast<void>(store.remove({"t", entity}));
            store.insert(record_at(2, entity));
            const bool was_hidden = store.query(query).empty();
            store.compact();
            uncovered += was_hidden != store.query(query).empty() ? 1 : 0;
            store.remove_entity(entity);
        }
    });
    CHECK(uncovered == 0);
}

}  // namespace dredge::properties::test
