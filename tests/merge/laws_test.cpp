#include <dredge/testing/merge_laws.hpp>

#include "merge/records.hpp"
#include "support/support.hpp"

#include <functional>

namespace dredge::test {
namespace {

using testing::check_merge_laws;
using testing::Violations;

struct Counter {
    BOOST_HANA_DEFINE_STRUCT(Counter, (int, id), (int, count), (bool, gone));
};

using SumOfCounts = PerField<rule::Sum<"count">>;

/// The one law that `Policy` breaks on a few live counters.
template <class Policy>
std::string broken_law() {
    const Violations violations = check_merge_laws<Policy>(std::vector<Counter>{{1, 5, false}, {1, 1, false}});
    REQUIRE(violations.size() == 1);
    return violations[0];
}

TEST_CASE("every strategy obeys the laws, with deletes of every kind") {
    const Violations none;
    for (unsigned seed = 0; seed < 4; ++seed) {
        CAPTURE(seed);
        std::vector<Event> samples = random_events(seed, 20, 1, true);
        samples.push_back(removal(std::nullopt));
        CHECK(check_merge_laws<CommitTime>(samples) == none);
        CHECK(check_merge_laws<EventTime<"ts">>(samples) == none);
        CHECK(check_merge_laws<PreCombine<Event>>(samples) == none);
        CHECK(check_merge_laws<OwnCombine<Event>>(samples) == none);
        CHECK(check_merge_laws<DeleteWhen<CommitTime, "y", 3>>(samples) == none);
        CHECK(check_merge_laws<PerField<rule::Sum<"y">, rule::Min<"x">, rule::First<"ts">>>(samples) == none);
        CHECK(check_merge_laws<PerField<rule::Max<"y">, rule::Last<"x">>>(samples) == none);
        CHECK(check_merge_laws<PerField<rule::SequenceGroup<"y", "ts">, rule::LastNonNull<"x">>>(samples) == none);
    }
    const std::vector<Counter> around_a_delete{{1, 5, false}, {1, 0, true}, {1, 1, false}};
    CHECK(check_merge_laws<DeleteWhen<SumOfCounts, "gone">>(around_a_delete) == none);
}

struct ClaimsTooMuch : FillNulls {
    static constexpr bool associative = true;
    static constexpr std::string_view strategy_id = "mine";
};

struct AssociativeButForDeletes : SumOfCounts {
    static constexpr DeleteMarker delete_marker{"gone"};
    static constexpr bool associative = true;
};

struct FoldsAnything : FillNulls {
    static constexpr bool can_fold(const auto& /*older*/, const auto& /*newer*/) { return true; }
};

static_assert(CommitTime::associative && DeleteWhen<CommitTime, "gone">::associative);
static_assert(!EventTime<"ts">::associative && !SumOfCounts::associative);
static_assert(!DeleteWhen<AssociativeButForDeletes, "id", 0>::associative);

TEST_CASE("the law suite finds false claims, and makes its own deletes to do so") {
    const Violations violations = check_merge_laws<ClaimsTooMuch>(random_events(1, 24, 1, false));
    REQUIRE(violations.size() == 2);
    CHECK(mentions(violations[0], "UUID"));
    CHECK(mentions(violations[1], "associative"));
    CHECK(mentions(broken_law<AssociativeButForDeletes>(), "associative, for sample 0 as a delete"));
    CHECK(mentions(check_merge_laws<FoldsAnything>(random_events(1, 24, 1, false)).at(0), "can_fold"));
}

struct MisspeltMarker {
    static constexpr DeleteMarker delete_marker{"goen"};
};

struct MisspeltTruth {
    static constexpr DeleteMarker delete_marker{"gone", "flase"};
};

struct MisspeltOnlyFunction : CommitTime {
    using Reads = Fields<"count">;
    static Verdict deside(const auto& older, const auto& newer);
};

struct MisspeltSecondFunction : EventTime<"count"> {
    static constexpr PolicyMembers defines{.decide = true, .should_flush = true};
    static bool should_flsh(const auto& row);
};

struct NeedsSettings {
    static bool should_flush(const auto& row, const Floor& floor);
};

struct FinalWithWrongSignature final : EventTime<"count"> {
    static bool should_flush(const Counter& counter) { return counter.count > 0; }
};

struct Fixed {
    BOOST_HANA_DEFINE_STRUCT(Fixed, (const int, id), (const bool, _hoodie_is_deleted));
};

TEST_CASE("the laws take a record that cannot be assigned") {
    CHECK(check_merge_laws<CommitTime>(std::vector<Fixed>{{1, false}}).empty());
}

static_assert(!StrictMergePolicy<FinalWithWrongSignature, Counter>);
static_assert(StrictMergePolicy<CommitTime, Counter> && StrictMergePolicy<DeleteWhen<SumOfCounts, "gone">, Counter>);
static_assert(StrictMergePolicy<OwnCombine<Event>, Event> && StrictMergePolicy<FinalFillNulls, Event>);
static_assert(StrictMergePolicy<NeedsSettings, Counter, Floor> && !StrictMergePolicy<NeedsSettings, Counter>);
static_assert(MergePolicy<std::less<>> && !StrictMergePolicy<std::less<>, Counter>);
static_assert(!StrictMergePolicy<MisspeltMarker, Counter> && !StrictMergePolicy<MisspeltTruth, Counter>);
static_assert(!StrictMergePolicy<MisspeltOnlyFunction, Counter> && !StrictMergePolicy<MisspeltSecondFunction, Counter>);
static_assert(!StrictMergePolicy<EventTime<"cuont">, Counter> &&
              !StrictMergePolicy<DeleteWhen<CommitTime, "id", "D">, Counter>);

TEST_CASE("the law suite names what is misspelt") {
    CHECK(mentions(broken_law<MisspeltMarker>(), "'goen'"));
    CHECK(mentions(broken_law<MisspeltTruth>(), "'gone'"));
    CHECK(mentions(broken_law<MisspeltOnlyFunction>(), "'count'"));
    CHECK(mentions(broken_law<MisspeltSecondFunction>(), "'should_flush'"));
    CHECK(mentions(broken_law<EventTime<"cuont">>(), "'cuont'"));
    CHECK(mentions(broken_law<NeedsSettings>(), "settings"));
    CHECK(mentions(broken_law<std::less<>>(), "has decide, combine"));
}

}  // namespace
}  // namespace dredge::test
