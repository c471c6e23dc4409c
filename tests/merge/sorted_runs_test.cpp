#include "merge/records.hpp"
#include "support/support.hpp"

#include <cmath>
#include <list>
#include <sstream>

namespace dredge::test {
namespace {

using Run = std::vector<Event>;
using Runs = std::vector<Run>;

template <class Policy, class Given, class... Rest>
Run compacted(Compaction kind, Given&& runs, Rest... rest) {
    Run out;
    if constexpr (sizeof...(Rest) == 0) {
        merge_runs(Merger<Policy>{}, kind, std::forward<Given>(runs), std::back_inserter(out), key_of<"id">);
    } else {
        merge_runs(Merger<Policy>{}, kind, std::forward<Given>(runs), std::back_inserter(out), rest...);
    }
    return out;
}

/// Some runs are empty, keys repeat within a run, and some deletes are unconditional.
Runs random_runs(unsigned seed) {
    std::mt19937 random(seed);
    Runs runs(1 + (random() % 11));
    for (Run& run : runs) {
        run = random_events(static_cast<unsigned>(random()), random() % 4 == 0 ? 0 : random() % 30, 12, true);
        for (Event& event : run) {
            event.ts = event._hoodie_is_deleted && random() % 3 == 0 ? std::nullopt : event.ts;
        }
        std::ranges::stable_sort(run, {}, &Event::id);
    }
    return runs;
}

template <class Policy>
Run folded_in_order_of_age(const Runs& runs) {
    Run folded = fold_by_key<"id">(Merger<Policy>{}, runs | std::views::join);
    std::ranges::sort(folded, {}, &Event::id);
    return folded;
}

struct KeepsFirst : CommitTime {
    static constexpr Verdict decide(const auto& older, const auto& newer) {
        return newer[field<"y">] == 0 || older[field<"y">] == 1 ? Verdict::newer : Verdict::older;
    }
};

struct LateByAStep : EventTime<"ts"> {
    static constexpr Verdict decide(const auto& older, const auto& newer) {
        return older[field<"ts">].value_or(0) > newer[field<"ts">].value_or(0) + 1 ? Verdict::older : Verdict::newer;
    }
};

struct TimeToLive : EventTime<"ts"> {
    static constexpr bool should_flush(const auto& row) { return row[field<"ts">] > 0; }
};

using Sums = PerField<rule::Sum<"y">, rule::First<"x">>;

TEST_CASE_TEMPLATE("no schedule of minor merges changes the final result", Policy, CommitTime, EventTime<"ts">, Sums,
                   FillNulls, OwnCombine<Event>, KeepsFirst, LateByAStep, TimeToLive) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        Runs runs = random_runs(seed);
        const Run expected = folded_in_order_of_age<Policy>(runs);
        while (true) {
            REQUIRE(compacted<Policy>(Compaction::major, runs) == expected);
            if (runs.size() == 1) {
                break;
            }
            const auto first = runs.begin() + static_cast<std::ptrdiff_t>(random() % (runs.size() - 1));
            const auto last = first + std::min<std::ptrdiff_t>(2 + (random() % 3), runs.end() - first);
            *first = compacted<Policy>(Compaction::minor, Runs(first, last));
            runs.erase(first + 1, last);
        }
    }
}

TEST_CASE("a minor merge keeps deletes, and a major one drops them") {
    const Runs runs{{update(1)}, {removal(2)}};
    CHECK(compacted<CommitTime>(Compaction::minor, runs) == Run{removal(2)});
    CHECK(compacted<CommitTime>(Compaction::major, runs).empty());
    CHECK(compacted<TimeToLive>(Compaction::minor, Runs{{update(0, "a")}, {update(0, "b")}}) == Run{update(0, "b")});
    CHECK(compacted<TimeToLive>(Compaction::major, Runs{{update(0)}}).empty());
}

struct Reading {
    BOOST_HANA_DEFINE_STRUCT(Reading, (double, key), (std::int64_t, ts), (double, total), (bool, _hoodie_is_deleted));
};

TEST_CASE("a minor merge folds what it safely can, and passes the rest through in order") {
    const auto add = [](std::int64_t y) { return Event{1, 1, "x", y, false}; };
    CHECK(compacted<Sums>(Compaction::minor, Runs{{add(5)}, {removal(1)}, {add(1), add(2)}}) ==
          Run{removal(1), add(3)});
    CHECK(compacted<Sums>(Compaction::minor, Runs{{add(INT64_MAX)}, {add(1)}}) == Run{add(INT64_MAX), add(1)});
    CHECK(compacted<FillNulls>(Compaction::minor, Runs{{update(3)}, {update(1), update(2)}}) ==
          Run{update(3), update(1), update(2)});
    CHECK(compacted<EventTime<"ts">>(Compaction::minor, Runs{{update(3)}, {update(1)}}) == Run{update(3)});
    CHECK(compacted<EventTime<"ts">>(Compaction::minor, Runs{{removal(9)}, {update(5)}}) == Run{removal(9), update(5)});

    CHECK(Merger<EventTime<"ts">>::can_fold(Reading{1, 9, 0, true}, Reading{1, 5, 0, false}));
    CHECK_FALSE(Merger<PerField<rule::Sum<"total">>>::can_fold(Reading{1, 1, 0.1, false}, Reading{1, 1, 0.2, false}));
}

TEST_CASE("a run that is out of order is an error, wherever the fault lies") {
    for (unsigned seed = 0; seed < 40; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        Runs runs = random_runs(seed);
        const std::size_t culprit = random() % runs.size();
        Run& run = runs[culprit];
        run.push_back({12, 1, "x", 1, false});
        const auto place = run.begin() + static_cast<std::ptrdiff_t>(random() % run.size());
        run.insert(place + 1, Event{place->id - 1, 1, "x", 1, false});
        const std::string named = "index " + std::to_string(culprit) + " is not sorted";
        CHECK(mentions(error_of([&] { compacted<Sums>(Compaction::minor, runs); }), named));
        CHECK(mentions(error_of([&] { compacted<OwnCombine<Event>>(Compaction::major, runs); }), named));
    }
}

TEST_CASE("keys may be any projection, in any order") {
    const Event low{INT64_MIN, 1, "a", {}, false};
    const Event high{INT64_MAX, 1, "b", {}, false};
    const Event newer_high{INT64_MAX, 2, "b", {}, false};
    CHECK(compacted<CommitTime>(Compaction::major, Runs{{low, high}, {}, {newer_high}}) == Run{low, newer_high});
    const std::list<std::list<Event>> descending{{high, low}, {newer_high}};
    CHECK(compacted<CommitTime>(Compaction::major, descending, &Event::id, std::greater{}) == Run{newer_high, low});
    CHECK(compacted<CommitTime>(Compaction::major, descending, key_of<"x", "id">, std::greater{}) ==
          Run{newer_high, low});
    CHECK(compacted<CommitTime>(Compaction::major, Runs{}).empty());

    const std::vector<std::vector<Reading>> with_nan{{{1, 1}, {NAN, 1}}, {{2, 2}, {NAN, 2}}};
    CHECK(std::ranges::distance(merged_runs(Merger<CommitTime>{}, Compaction::major, with_nan, &Reading::key)) == 3);
}

TEST_CASE("the lazy form reads endless runs only as far as it must") {
    int made = 0;
    const auto multiples_of = [&](std::int64_t step) {
        return std::views::iota(1) |
               std::views::transform([&made, step](int i) { return ++made, Event{i * step, 1, "x", step, false}; });
    };
    auto runs = std::views::iota(2, 4) | std::views::transform(multiples_of);
    std::vector<std::int64_t> sums;
    for (const Event& event :
         merged_runs(Merger<Sums>{}, Compaction::major, runs, key_of<"id">) | std::views::take(4)) {
        sums.push_back(*event.y);
    }
    CHECK(sums == std::vector<std::int64_t>{2, 3, 2, 5});
    CHECK(made <= 8);
}

struct Line {
    BOOST_HANA_DEFINE_STRUCT(Line, (std::string, key), (int, count));
    bool operator==(const Line&) const = default;

    friend std::istream& operator>>(std::istream& in, Line& line) { return in >> line.key >> line.count; }
};

TEST_CASE("runs may be read once, and may themselves be merges") {
    constexpr Merger<PerField<rule::Sum<"count">>> merger;
    std::array files{std::istringstream("a 1 b 2"), std::istringstream("a 4 c 8"), std::istringstream("b 16")};
    const auto merge_of = [&](std::span<std::istringstream> some) {
        const auto lines_in = [](std::istringstream& file) { return std::views::istream<Line>(file); };
        return merged_runs(merger, Compaction::minor, some | std::views::transform(lines_in), &Line::key);
    };
    std::vector<Line> merged;
    merge_runs(merger, Compaction::major,
               std::array{merge_of(std::span(files).first(2)), merge_of(std::span(files).last(1))},
               std::back_inserter(merged), &Line::key);
    CHECK(merged == std::vector<Line>{{"a", 5}, {"b", 18}, {"c", 8}});
}

struct Inner {
    BOOST_HANA_DEFINE_STRUCT(Inner, (int, n), (int, tag));
    auto operator<=>(const Inner&) const = default;
};

struct Counted {
    BOOST_HANA_DEFINE_STRUCT(Counted, (int, refs), (Inner, in));
};

struct SumsWithAnOverload : PerField<rule::Sum<"refs">> {
    using PerField::combine;
    static Inner combine(Field<"in"> name, const auto& older, const auto& newer) {
        return {older[name].n - newer[name].n, 0};
    }
};

struct TimeWithAnOverload : EventTime<"refs"> {
    using EventTime::decide;
    static Verdict decide(const auto& /*older*/, const auto& newer, const Floor& floor) {
        return newer[field<"refs">] < floor.least ? Verdict::older : Verdict::newer;
    }
};

struct OwnSum {
    static int combine(auto name, const auto& older, const auto& newer) { return older[name] + newer[name]; }
    static bool can_fold(const auto& /*older*/, const auto& /*newer*/) { return true; }
};

TEST_CASE("a policy's own claim does not cover a marker that is added to it, and that it may compute") {
    CHECK(Merger<OwnSum>::can_fold(Inner{1, 1}, Inner{-1, 1}));
    CHECK_FALSE(Merger<DeleteWhen<OwnSum, "n", 0>>::can_fold(Inner{1, 1}, Inner{-1, 1}));
}

TEST_CASE("what is known of a built-in rule is not assumed where it does not hold") {
    const Counted one{1, {1, 1}};
    CHECK(Merger<PerField<rule::Sum<"refs">, rule::Sum<"in.n">>>::can_fold(one, one));
    CHECK_FALSE(Merger<DeleteWhen<PerField<rule::Sum<"refs">>, "refs", 0>>::can_fold(one, one));
    CHECK_FALSE(Merger<PerField<rule::Max<"in">, rule::Sum<"in.n">>>::can_fold(one, one));
    CHECK_FALSE(Merger<rule::Sum<"n">>::can_fold(Inner{}, Inner{}));
    CHECK_FALSE(Merger<SumsWithAnOverload>::can_fold(one, one));
    CHECK_FALSE(Merger<TimeWithAnOverload>::can_fold(one, one, Floor{}));
}

}  // namespace
}  // namespace dredge::test
