#include "merge/records.hpp"
#include "support/support.hpp"

#include <cmath>

namespace dredge::test {
namespace {

struct Tick {
    BOOST_HANA_DEFINE_STRUCT(Tick, (int, id), (std::int32_t, ts), (double, price), (bool, _hoodie_is_deleted));
    bool operator==(const Tick&) const = default;
};

struct Change {
    BOOST_HANA_DEFINE_STRUCT(Change, (std::string, day), (int, serial), (std::string, op),
                             (std::optional<std::string>, _hoodie_operation));
};

constexpr Merger<EventTime<"ts">> by_ts;
constexpr Merger<CommitTime> by_commit;

static_assert(std::is_empty_v<Merger<EventTime<"ts">>>);
static_assert(by_ts.merge(Tick{1, 9, 1.0, false}, Tick{1, 8, 2.0, false})->price == 1.0);
static_assert(by_ts.should_flush(Tick{}));
static_assert(by_ts.mandatory_fields().size() == 2);
static_assert(by_ts.full_outer_merge(Tick{}, Tick{}).size() == 1);
static_assert(by_ts.record_type<Tick>() == RecordType::hana_struct);
static_assert(Merger<PerField<rule::Sum<"price">>>::merge(Tick{1, 1, 1.0, false}, Tick{1, 1, 2.0, false})->price == 3);

TEST_CASE("a merger reports Hudi's ids, modes and mandatory fields") {
    CHECK(by_ts.strategy_id() == "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5");
    CHECK(by_commit.strategy_id() == "ce9acb64-bde0-424c-9b91-f6ebba25356d");
    CHECK(Merger<OwnCombine<Event>>::strategy_id() == "00000000-0000-0000-0000-000000000000");
    CHECK(Merger<FillNulls>::strategy_id() == "1897ef5f-18bc-4557-939c-9d6a8afd1519");
    CHECK(to_string(by_ts.merge_mode()) == "EVENT_TIME_ORDERING");
    CHECK(to_string(by_commit.merge_mode()) == "COMMIT_TIME_ORDERING");
    CHECK(to_string(Merger<FillNulls>::merge_mode()) == "CUSTOM");

    using Names = std::vector<std::string_view>;
    const std::vector<std::string> keys{"id", "ts"};
    CHECK(by_ts.mandatory_fields() == Names{"_hoodie_record_key", "ts"});
    CHECK(Merger<DeleteWhen<EventTime<"ts">, "gone">>::mandatory_fields(keys) == Names{"id", "ts", "gone"});
}

TEST_CASE("event time keeps the older record only if it is strictly later") {
    CHECK(by_ts.merge(update(2, "a"), update(1, "b")) == update(2, "a"));
    CHECK(by_ts.merge(update(2, "a"), update(2, "b")) == update(2, "b"));
    CHECK(by_ts.merge(update(2), removal(2)) == std::nullopt);
    CHECK(by_ts.merge(removal(2), update(2)) == update(2));
    CHECK(by_ts.merge(removal(2), update(1)) == std::nullopt);
}

TEST_CASE("several ordering fields compare left to right, and NaN is greatest") {
    constexpr Merger<EventTime<"day", "serial">> merger;
    CHECK(merger.merge(Change{"02", 1, "a", {}}, Change{"01", 9, "b", {}})->op == "a");
    CHECK(merger.merge(Change{"02", 2, "a", {}}, Change{"02", 1, "b", {}})->op == "a");
    CHECK(merger.merge(Change{"02", 1, "a", {}}, Change{"02", 1, "b", {}})->op == "b");

    constexpr Merger<EventTime<"price">> by_price;
    CHECK(by_price.merge(Tick{1, 1, NAN, false}, Tick{1, 2, INFINITY, false})->ts == 1);
    CHECK(by_price.merge(Tick{1, 1, NAN, false}, Tick{1, 2, NAN, false})->ts == 2);
}

TEST_CASE("a stored null ranks lowest and an incoming null is an error (hudi#19636)") {
    CHECK(by_ts.merge(update(std::nullopt), update(-5)) == update(-5));
    CHECK(mentions(error_of([] { (void)by_ts.merge(update(5), update(std::nullopt)); }), "'ts'"));
}

TEST_CASE("only a null or a 32-bit zero makes a delete unconditional") {
    const Tick unconditional{1, 0, 0, true};
    CHECK(by_ts.merge(Tick{1, 10, 1, false}, unconditional) == std::nullopt);
    CHECK(by_ts.merge(unconditional, Tick{1, -5, 1, false}).has_value());
    CHECK(by_ts.merge_keeping_deletes(unconditional, Tick{1, 7, 0, true}) == unconditional);
    CHECK(by_ts.merge(update(10), removal(std::nullopt)) == std::nullopt);
    CHECK(by_ts.merge(update(10), removal(0)) == update(10));
}

TEST_CASE("a stale delete loses by event time and wins by commit time (hudi#4880, #17372, #17642)") {
    CHECK(by_ts.merge(update(101), removal(97)) == update(101));
    CHECK(by_ts.merge(update(100), removal(99)) == update(100));
    CHECK(by_commit.merge(update(100), removal(99)) == std::nullopt);

    constexpr Merger<DeleteWhen<EventTime<"day">, "op", "d">> merger;
    const Change stored{"2025-12-02", 0, "i", {}};
    CHECK(merger.merge(stored, Change{"2025-10-28", 0, "d", {}}).has_value());
    CHECK_FALSE(merger.merge(stored, Change{"2025-12-03", 0, "d", {}}).has_value());
    CHECK_FALSE(merger.merge(stored, Change{"2025-12-03", 0, "u", "D"}).has_value());
    CHECK(merger.merge(stored, Change{"2025-12-03", 0, "u", "U"}).has_value());
}

TEST_CASE("settings reach the functions that take them") {
    constexpr Merger<AboveFloor> merger;
    const Event older{1, 1, "a", 9, false};
    const Event newer{1, 1, "b", 4, false};
    CHECK(merger.merge(older, newer, Floor{5}) == older);
    CHECK(merger.merge(older, newer, Floor{4}) == newer);
    CHECK_FALSE(merger.should_flush(newer, Floor{4}));
    CHECK(fold_by_key<"id">(merger, std::vector{older, newer}, Floor{4}).empty());
    CHECK(by_commit.merge(older, newer, Floor{5}) == newer);
}

TEST_CASE("a record's own functions decide") {
    constexpr Merger<OwnCombine<Event>> own;
    CHECK(own.merge(Event{1, 1, "a", 1, false}, Event{1, 2, "b", 1, false}) == Event{1, 2, "ab", 2, false});
    CHECK(own.merge(Event{1, 1, "a", 1, false}, Event{1, 2, "b", 2, false}) == std::nullopt);

    constexpr Merger<PreCombine<Event>> pre;
    CHECK(pre.merge(update(2), removal(1)) == update(2));
    CHECK(pre.merge(update(2), removal(3)) == std::nullopt);
    CHECK(pre.merge_keeping_deletes(removal(3), update(2)) == removal(3));
}

TEST_CASE("the metadata merger keeps both records unless the newer is a delete") {
    constexpr Merger<KeepBoth<PreCombine<Event>, "id">> merger;
    CHECK(merger.full_outer_merge(update(2), update(1)) == std::vector{update(2), update(1)});
    CHECK(merger.full_outer_merge(update(2), removal(1)) == std::vector{removal(1)});
    CHECK(merger.merge(update(2), update(1)) == update(2));
    CHECK(mentions(error_of([&] { (void)merger.full_outer_merge(update(2), Event{}); }), "different keys"));
}

struct Totals {
    using Number = std::optional<int>;
    BOOST_HANA_DEFINE_STRUCT(Totals, (Number, sum), (Number, low), (Number, high), (Number, first), (Number, last),
                             (Number, known), (Number, other));
    bool operator==(const Totals&) const = default;
};

TEST_CASE("per-field rules treat nulls as Paimon does") {
    constexpr Merger<PerField<rule::Sum<"sum">, rule::Min<"low">, rule::Max<"high">, rule::First<"first">,
                              rule::Last<"last">, rule::LastNonNull<"known">>>
        merger;
    const Totals twos{2, 2, 2, 2, 2, 2, 2};
    CHECK(merger.merge(twos, Totals{5, 5, 5, 5, 5, 5, 5}) == Totals{7, 2, 5, 2, 5, 5, 5});
    CHECK(merger.merge(twos, Totals{1, 1, 1, 1, 1, 1, 1}) == Totals{3, 1, 2, 2, 1, 1, 1});
    CHECK(merger.merge(twos, Totals{}) == Totals{2, 2, 2, 2, {}, 2, 2});
    CHECK(merger.merge(Totals{}, twos) == Totals{2, 2, 2, {}, 2, 2, 2});
    CHECK(error_of([&] { (void)merger.merge(twos, Totals{INT32_MAX}); }).kind() == ErrorKind::limit_exceeded);
}

TEST_CASE("a sequence group moves only with its own sequence field") {
    constexpr Merger<PerField<rule::SequenceGroup<"ts", "x">>> merger;
    const Event stored{1, 5, "a", 1, false};
    CHECK(merger.merge(stored, Event{1, 4, "b", 2, false}) == Event{1, 5, "a", 2, false});
    CHECK(merger.merge(stored, Event{1, {}, "b", 2, false}) == Event{1, 5, "a", 2, false});
    CHECK(merger.merge(stored, Event{1, 5, {}, {}, false}) == Event{1, 5, {}, 1, false});
}

}  // namespace
}  // namespace dredge::test
