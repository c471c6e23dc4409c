#include <dredge/testing/merge_laws.hpp>

#include "merge/records.hpp"
#include "support/support.hpp"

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

TEST_CASE("every strategy obeys the laws that it claims") {
    using testing::check_merge_laws;
    const testing::Violations none;
    for (unsigned seed = 0; seed < 4; ++seed) {
        CAPTURE(seed);
        const Events with_deletes = random_events(seed, 24, 1, true);
        CHECK(check_merge_laws<CommitTime>(with_deletes) == none);
        CHECK(check_merge_laws<EventTime<"ts">>(with_deletes) == none);
        CHECK(check_merge_laws<PreCombine<Event>>(with_deletes) == none);

        const Events live = random_events(seed, 24, 1, false);
        CHECK(check_merge_laws<PerField<rule::Sum<"y">, rule::Min<"x">, rule::First<"ts">>>(live) == none);
        CHECK(check_merge_laws<PerField<rule::Max<"y">, rule::Last<"x">>>(live) == none);
        CHECK(check_merge_laws<PerField<rule::SequenceGroup<"y", "ts">, rule::LastNonNull<"x">>>(live) == none);
    }
}

struct ClaimsTooMuch : FillNulls {
    static constexpr bool associative = true;
    static constexpr std::string_view strategy_id = "mine";
};

TEST_CASE("the law suite finds false claims") {
    const auto violations = testing::check_merge_laws<ClaimsTooMuch>(random_events(1, 24, 1, false));
    REQUIRE(violations.size() == 2);
    CHECK(mentions(violations[0], "UUID"));
    CHECK(mentions(violations[1], "associative"));

    const Events with_unconditional_delete{update(10), removal(std::nullopt), update(5)};
    CHECK(testing::check_merge_laws<EventTime<"ts">>(with_unconditional_delete).size() == 1);
}

}  // namespace
}  // namespace dredge::test
