#include "merge/records.hpp"
#include "support/support.hpp"

#include <cctype>
#include <cmath>
#include <map>
#include <memory>
#include <set>

namespace dredge::test {
namespace {

using Events = std::vector<Event>;

template <class Policy = EventTime<"ts">>
Events applied(const Events& base, const Events& changes) {
    return apply_changes<"id">(Merger<Policy>{}, base, changes);
}

TEST_CASE("a late record does not hide a newer one (hudi#2756, #19899)") {
    CHECK(applied({update(1000)}, {update(2000), update(500)}) == Events{update(2000)});
    CHECK(applied({update(10)}, {update(20)}) == Events{update(20)});
}

TEST_CASE("commit time ignores the ordering field between changes too (hudi#9635)") {
    CHECK(applied<CommitTime>({update(5)}, {update(4), update(3)}) == Events{update(3)});
}

TEST_CASE("a tie goes to the later change in both modes (hudi#13115)") {
    const Events changes{update(5, "b"), update(5, "c")};
    CHECK(applied({update(1, "a")}, changes) == Events{update(5, "c")});
    CHECK(applied<CommitTime>({update(1, "a")}, changes) == Events{update(5, "c")});
}

TEST_CASE("a tombstone lasts to the end of the fold") {
    CHECK(fold_by_key<"id">(Merger<EventTime<"ts">>{}, Events{update(10), removal(20), update(15)}).empty());
    CHECK(applied({update(10)}, {removal(20), update(15)}).empty());
}

TEST_CASE("a key inserted again after its delete is there (hudi#12971)") {
    CHECK(applied({}, {update(1), removal(std::nullopt), update(1)}) == Events{update(1)});
}

TEST_CASE("the base is merged last, as in Hudi (also hudi#8579)") {
    CHECK(applied({update(10)}, {removal(std::nullopt), update(5)}) == Events{update(10)});
    CHECK(applied<FillNulls>({update(1000, "10")}, {update(999, "11"), update(1001, std::nullopt)}) ==
          Events{update(1001, "11")});
}

TEST_CASE("a fold keeps the order of arrival, and takes composite keys") {
    const Events versions{{2, 1, "a", 1, false}, {1, 1, "a", 2, false}, {2, 2, "b", 3, false}, {2, 3, "a", 4, false}};
    CHECK(fold_by_key<"id", "x">(Merger<CommitTime>{}, versions) == Events{versions[3], versions[1], versions[2]});
}

template <class Key>
struct Keyed {
    BOOST_HANA_DEFINE_STRUCT(Keyed, (Key, key), (int, value));
};

struct Point {
    BOOST_HANA_DEFINE_STRUCT(Point, (int, zone), (double, x));
};

/// The values that are left when each of `keys` is given its position as a value.
template <class Key>
std::vector<int> survivors(const std::vector<Key>& keys) {
    std::vector<Keyed<Key>> versions;
    versions.reserve(keys.size());
    for (const Key& key : keys) {
        versions.push_back({key, static_cast<int>(versions.size())});
    }
    std::vector<int> values;
    for (const auto& record : fold_by_key<"key">(Merger<CommitTime>{}, versions)) {
        values.push_back(record.value);
    }
    return values;
}

TEST_CASE("NaN is a key of its own, wherever in a key it lies") {
    const std::vector<int> last_of_each{0, 3, 5, 4};
    CHECK(survivors<double>({1, NAN, 0.0, -NAN, 2, -0.0}) == last_of_each);
    CHECK(survivors<std::optional<float>>({1.F, NAN, {}, NAN, 2.F, {}}) == last_of_each);
    CHECK(survivors<std::pair<int, double>>({{1, 1}, {1, NAN}, {1, 3}, {1, NAN}, {1, 2}, {1, 3}}) == last_of_each);
    CHECK(survivors<std::vector<double>>({{1}, {NAN}, {}, {NAN}, {2}, {}}) == last_of_each);
    CHECK(survivors<Point>({{1, 1}, {1, NAN}, {1, 3}, {1, NAN}, {1, 2}, {1, 3}}) == last_of_each);
}

struct AnyCase {
    char letter;
    bool operator<(const AnyCase& other) const { return std::tolower(letter) < std::tolower(other.letter); }
};

TEST_CASE("a key's own order says which keys are equal") {
    CHECK(survivors<AnyCase>({{'b'}, {'a'}, {'B'}}) == std::vector{2, 1});
}

TEST_CASE("a fold agrees with a map of left folds, for many keys") {
    for (unsigned seed = 0; seed < 4; ++seed) {
        CAPTURE(seed);
        constexpr Merger<PerField<rule::Sum<"y">, rule::Min<"x">>> merger;
        const Events versions = random_events(seed, 3000, 700, true);
        std::map<std::int64_t, Event> expected;
        for (const Event& version : versions) {
            const auto [entry, is_new] = expected.try_emplace(version.id, version);
            entry->second = is_new ? version : *merger.merge_keeping_deletes(entry->second, version);
        }
        std::erase_if(expected, [](const auto& entry) { return entry.second._hoodie_is_deleted; });
        const Events folded = fold_by_key<"id">(merger, Events(versions));
        CHECK(folded.size() == expected.size());
        CHECK(std::ranges::all_of(folded, [&](const Event& event) { return expected.at(event.id) == event; }));
    }
}

TEST_CASE("a policy that changes the key does not split its versions") {
    const auto folded = fold_by_key<"key">(Merger<rule::Sum<>>{}, std::vector<Keyed<int>>{{5, 1}, {5, 2}, {5, 4}});
    REQUIRE(folded.size() == 1);
    CHECK(folded[0].value == 7);
}

/// Its key is a view of a block that only it keeps alive.
struct Pinned {
    BOOST_HANA_DEFINE_STRUCT(Pinned, (std::shared_ptr<std::string>, block), (std::string_view, key), (int, ts));

    [[nodiscard]] Pinned pre_combine(const Pinned& older) const { return older.ts > ts ? older : *this; }
};

std::vector<Pinned> pinned(std::initializer_list<int> times) {
    std::vector<Pinned> records;
    for (const int ts : times) {
        const auto block = std::make_shared<std::string>(40, 'k');
        records.push_back({block, *block, ts});
    }
    return records;
}

TEST_CASE("a key that is a view outlasts the version that it came from") {
    constexpr Merger<PreCombine<Pinned>> merger;
    const auto folded = fold_by_key<"key">(merger, pinned({1, 2, 3}));
    REQUIRE(folded.size() == 1);
    CHECK(folded[0].ts == 3);
    CHECK(apply_changes<"key", "key">(merger, pinned({0, 0}), pinned({1, 2})).size() == 2);
}

TEST_CASE("each row of a repeated base key meets the whole change") {
    CHECK(apply_changes<"id">(Merger<EventTime<"ts">>{}, Events{update(1), update(9), update(2)},
                              Events{update(5, "changed")}) ==
          Events{update(5, "changed"), update(9), update(5, "changed")});
}

TEST_CASE("should_flush reaches untouched base rows only on request") {
    const Events base{{1, 1, "expired", 2, false}, {2, 1, "fresh", 3, false}};
    constexpr Merger<AboveFloor> merger;
    CHECK(apply_changes<"id">(merger, base, Events{}, Floor{2}) == base);
    CHECK(apply_changes<"id">(merger, base, Events{}, Floor{2}, {.filter_base = true}) == Events{base[1]});
}

TEST_CASE("a filtered base is walked once") {
    const Events base{update(1), update(2), {2, 1, "other", {}, false}};
    std::set<std::int64_t> seen;
    auto first_of_each = base | std::views::filter([&](const Event& event) { return seen.insert(event.id).second; });
    CHECK(apply_changes<"id">(Merger<CommitTime>{}, first_of_each, Events{}) == Events{base[0], base[2]});
}

TEST_CASE("a base that is made on demand is read once") {
    int made = 0;
    const auto make = [&](int id) { return Event{id, ++made, "base", {}, false}; };
    const Events merged = apply_changes<"id">(Merger<CommitTime>{},
                                              std::views::iota(1, 3) | std::views::transform(make), Events{update(7)});
    CHECK(merged == Events{update(7), {2, 2, "base", {}, false}});
    CHECK(made == 2);
}

}  // namespace
}  // namespace dredge::test
