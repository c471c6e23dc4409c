#include "merge/records.hpp"
#include "support/support.hpp"

namespace dredge::test {

/// Described in another order than its members have.
struct Adapted {
    int low = 0;
    int high = 0;
};

}  // namespace dredge::test

BOOST_HANA_ADAPT_STRUCT(dredge::test::Adapted, high, low);

namespace dredge::test {
namespace {

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (std::string, id), (std::int64_t, ts), (std::string, name), (double, price),
                             (std::optional<std::string>, tags));
    bool operator==(const Fruit&) const = default;
};

struct NewPrice {
    BOOST_HANA_DEFINE_STRUCT(NewPrice, (double, price), (std::int64_t, ts));
};

struct NewTags {
    BOOST_HANA_DEFINE_STRUCT(NewTags, (std::string, tags), (std::int64_t, ts));
};

struct OnlyY {
    BOOST_HANA_DEFINE_STRUCT(OnlyY, (std::int64_t, y));
};

using FieldNames = std::vector<std::string_view>;
using PartialEvent = Partial<Event>;

template <class Record>
FieldNames names_of(const Record& /*record*/) {
    const auto& names = detail::merging::FieldsOf<Record>::names;
    return {names.begin(), names.end()};
}

constexpr Merger<EventTime<"ts">> latest;
const Fruit apple{"1", 10, "apple", 2.3, "fruit"};

static_assert(latest.partial_merge<NewPrice>(NewPrice{1, 5}, NewPrice{2, 4})->price == 1);

TEST_CASE("the interface's first example: a whole record and a partial one (also hudi#19712)") {
    CHECK(latest.partial_merge<Fruit>(apple, NewPrice{2.8, 16}) == Fruit{"1", 16, "apple", 2.8, "fruit"});
    CHECK(latest.partial_merge<Fruit>(apple, NewPrice{2.8, 9}) == apple);
}

TEST_CASE("the interface's second example: two partial records, in the reader's order") {
    const auto merged = latest.partial_merge<Fruit>(NewPrice{2.8, 10}, NewTags{"fruit,juicy", 16});
    REQUIRE(merged);
    CHECK(names_of(*merged) == FieldNames{"ts", "price", "tags"});
    CHECK(get<"ts">(*merged) == 16);
    CHECK(get<"price">(*merged) == 2.8);
    CHECK(get<"tags">(*merged) == "fruit,juicy");
    CHECK(latest.partial_merge<Fruit>(apple, *merged) == Fruit{"1", 16, "apple", 2.8, "fruit,juicy"});
}

TEST_CASE("a late partial record still gives the fields that the winner lacks") {
    const auto merged = latest.partial_merge<Fruit>(NewPrice{2.8, 16}, NewTags{"late", 10});
    CHECK(get<"ts">(*merged) == 16);
    CHECK(get<"tags">(*merged) == "late");
}

TEST_CASE("a partial record without the ordering field ties, and so wins") {
    CHECK(latest.partial_merge<Event>(update(9), OnlyY{4}) == Event{1, 9, "x", 4, false});
    CHECK(latest.partial_merge<Event>(update(std::nullopt), OnlyY{4}) == Event{1, {}, "x", 4, false});
}

TEST_CASE("with a mask, null overwrites and absent does not") {
    const auto stored = PartialEvent::whole({1, 1, "a", 7, false});
    const auto merged = latest.partial_merge(stored, PartialEvent{}.set<"ts">(2).set<"x">(std::nullopt));
    CHECK(merged->values == Event{1, 2, std::nullopt, 7, false});
    CHECK(merged->present == stored.present);

    const auto both = latest.partial_merge(PartialEvent{}.set<"x">("a"), PartialEvent{}.set<"y">(1));
    CHECK((both->has<"x">() && both->has<"y">() && !both->has<"ts">()));
}

TEST_CASE("if either side is a delete, the winner is returned untouched") {
    const auto tombstone = PartialEvent::whole({1, 5, "gone", 7, true});
    CHECK_FALSE(latest.partial_merge(tombstone, PartialEvent{}.set<"ts">(4)).has_value());
    const auto revived = latest.partial_merge(tombstone, PartialEvent{}.set<"ts">(6));
    CHECK((revived->has<"ts">() && !revived->has<"x">()));
    CHECK(latest.partial_merge<Event>(tombstone.values, OnlyY{4}) == Event{0, {}, {}, 4, false});
    CHECK_FALSE(latest.partial_merge(PartialEvent::whole(update(9)), PartialEvent{}.set<"_hoodie_is_deleted">(true)));
}

TEST_CASE("per-field rules skip a field that one side lacks") {
    constexpr Merger<PerField<rule::Sum<"y">, rule::Sum<"ts">>> sums;
    CHECK(sums.partial_merge<Event>(Event{1, 5, "a", 1, false}, OnlyY{4}) == Event{1, 5, "a", 5, false});
    const auto masked = sums.partial_merge(PartialEvent::whole({1, 5, "a", 1, false}), PartialEvent{}.set<"y">(4));
    CHECK(masked->values == Event{1, 5, "a", 5, false});
}

TEST_CASE("partial merging by event time is not associative") {
    const auto first = PartialEvent{}.set<"ts">(2).set<"x">("a");
    const auto second = PartialEvent{}.set<"ts">(1).set<"x">("b");
    const auto third = PartialEvent{}.set<"ts">(3).set<"y">(3);
    CHECK(latest.partial_merge(*latest.partial_merge(first, second), third)->values.x == "a");
    CHECK(latest.partial_merge(first, *latest.partial_merge(second, third))->values.x == "b");
}

TEST_CASE("a full outer merge has every field of both records") {
    const auto merged = latest.full_outer_merge(NewPrice{2.8, 16}, NewTags{"juicy", 10});
    REQUIRE(merged.size() == 1);
    CHECK(names_of(merged[0]) == FieldNames{"price", "ts", "tags"});
    CHECK(merged[0].members == std::tuple(2.8, 16, "juicy"));
    CHECK(latest.full_outer_merge(update(1), removal(2)).empty());
}

TEST_CASE("an adapted struct is built by name, not by position") {
    const auto merged = Merger<PerField<rule::Min<"low">, rule::Max<"high">>>::merge(Adapted{1, 5}, Adapted{2, 9});
    CHECK(merged->low == 1);
    CHECK(merged->high == 9);
}

}  // namespace
}  // namespace dredge::test
