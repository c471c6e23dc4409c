// Records that are given as rvalues are never copied. Most here cannot be, so a copy would not compile.
#include "merge/records.hpp"
#include "support/support.hpp"

#include <memory>
#include <span>

namespace dredge::test {
namespace {

using Box = std::unique_ptr<int>;

struct Parcel {
    BOOST_HANA_DEFINE_STRUCT(Parcel, (std::string, id), (int, ts), (std::optional<Box>, box),
                             (std::vector<Box>, extras));

    Parcel pre_combine(Parcel older) && { return older.ts > ts ? std::move(older) : std::move(*this); }
};

struct NewBox {
    BOOST_HANA_DEFINE_STRUCT(NewBox, (std::string, id), (Box, box));
};

Parcel parcel(int ts, std::optional<int> content, std::string id = "a") {
    return {std::move(id), ts, content ? std::optional(std::make_unique<int>(*content)) : std::nullopt, {}};
}

template <class... Records>
std::vector<Parcel> parcels(Records... records) {
    std::vector<Parcel> list;
    (list.push_back(std::move(records)), ...);
    return list;
}

int content_of(const Parcel& record) { return **record.box; }

struct KeepsOlderByReference {
    static constexpr decltype(auto) combine(const auto& name, const auto& older, const auto& /*newer*/) {
        return older[name];
    }
};

constexpr Merger<EventTime<"ts">> newest_parcel;
constexpr Merger<PerField<rule::Sum<"ts">>> summed_parcel;

TEST_CASE("every merge of two takes move-only records") {
    CHECK(content_of(*newest_parcel.merge(parcel(2, 7), parcel(1, 8))) == 7);
    CHECK(content_of(*newest_parcel.merge_keeping_deletes(parcel(1, 7), parcel(1, 8))) == 8);
    CHECK(content_of(*summed_parcel.merge(parcel(1, 7), parcel(2, {}))) == 7);
    CHECK(content_of(*Merger<KeepsOlderByReference>::merge(parcel(1, 7), parcel(2, 8))) == 7);
    CHECK(content_of(*Merger<PreCombine<Parcel>>::merge(parcel(2, 7), parcel(1, 8))) == 7);
    CHECK(content_of(*newest_parcel.merge(parcel(1, 7), NewBox{"a", std::make_unique<int>(8)})) == 8);
    CHECK(content_of(*newest_parcel.partial_merge<Parcel>(parcel(1, 7), NewBox{"a", std::make_unique<int>(8)})) == 8);
    CHECK(content_of(summed_parcel.partial_merge(Partial<Parcel>::whole(parcel(1, 7)), Partial<Parcel>{})->values) ==
          7);
    CHECK(content_of(newest_parcel.full_outer_merge(parcel(1, 7), parcel(2, 8)).at(0)) == 8);
    CHECK(Merger<KeepBoth<CommitTime, "id">>::full_outer_merge(parcel(1, 7), parcel(2, 8)).size() == 2);
}

TEST_CASE("a rule moves the side that it picks, though only one side's type can be null") {
    const auto new_box = [] { return NewBox{"a", std::make_unique<int>(8)}; };
    CHECK(content_of(*summed_parcel.merge(parcel(1, 7), new_box())) == 8);
    CHECK(content_of(*summed_parcel.merge(new_box(), parcel(1, 7))) == 7);
    CHECK(content_of(*summed_parcel.merge(new_box(), parcel(1, {}))) == 8);
    Parcel stored = parcel(1, 7);
    Merger<PerField<rule::First<"box">>>::merge_into(stored, new_box());
    CHECK(content_of(stored) == 7);
    summed_parcel.merge_into(stored, new_box());
    CHECK(content_of(stored) == 8);
}

TEST_CASE("every merge of ranges takes move-only records") {
    const auto folded = fold_by_key<"id">(summed_parcel, parcels(parcel(1, 7), parcel(2, 8, "b"), parcel(4, {})));
    CHECK((folded.size() == 2 && folded[0].ts == 5 && content_of(folded[0]) == 7));
    CHECK(content_of(apply_changes<"id">(newest_parcel, parcels(parcel(1, 7)), parcels(parcel(2, 8))).at(0)) == 8);
    const auto repeat_a_key = [] {
        (void)apply_changes<"id">(newest_parcel, parcels(parcel(1, 7), parcel(1, 7)), parcels(parcel(2, 8)));
    };
    CHECK(mentions(error_of(repeat_a_key), "repeats a key"));

    std::vector<Parcel> merged;
    merge_runs(summed_parcel, Compaction::major, std::array{parcels(parcel(1, 7)), parcels(parcel(2, {}))},
               std::back_inserter(merged), &Parcel::id);
    CHECK(content_of(merged.at(0)) == 7);
}

TEST_CASE("the winner's buffer is handed on, and an lvalue is left as it was") {
    const std::string text(200, 'x');
    Event older = update(2, text);
    Event newer = update(1, text);
    const char* buffer = older.x->data();
    CHECK(newest_parcel.merge(older, Event(newer))->x->data() != buffer);
    CHECK(Merger<PerField<rule::First<"x">>>::merge(older, Event(newer))->x == text);
    CHECK(Merger<PerField<rule::Last<"x">>>::merge(Event(older), newer)->x == text);
    CHECK((older == update(2, text) && newer == update(1, text)));
    CHECK(newest_parcel.merge(std::move(older), newer)->x->data() == buffer);
}

TEST_CASE("a temporary view does not give up what it looks at") {
    std::vector<Event> events{update(1, std::string(200, 'x'))};
    const std::vector<Event> before = events;
    CHECK(fold_by_key<"id">(newest_parcel, std::span(events)) == before);
    CHECK(apply_changes<"id">(newest_parcel, std::span(events), std::views::all(events)) == before);
    std::vector<Event> merged;
    merge_runs(newest_parcel, Compaction::major, std::vector{std::span(events)}, std::back_inserter(merged),
               key_of<"id">);
    CHECK(events == before);
}

struct TwoNames {
    BOOST_HANA_DEFINE_STRUCT(TwoNames, (std::string, current), (std::string, previous));
    bool operator==(const TwoNames&) const = default;
};

struct RemembersPrevious {
    template <FieldName Name>
    static constexpr const std::string& combine(Field<Name> /*name*/, const auto& older, const auto& newer) {
        return Name.view() == "previous" ? older[field<"current">] : newer[field<"current">];
    }
};

TEST_CASE("no field is moved or overwritten while another rule still needs it") {
    const std::string first(40, 'a');
    const std::string second(40, 'b');
    CHECK(Merger<RemembersPrevious>::merge(TwoNames{first, ""}, TwoNames{second, ""}) == TwoNames{second, first});
    TwoNames stored{first, ""};
    Merger<RemembersPrevious>::merge_into(stored, TwoNames{second, ""});
    CHECK(stored == TwoNames{second, first});
    constexpr Merger<PerField<rule::SequenceGroup<"current", "previous">>> by_text;
    CHECK(by_text.merge(TwoNames{second, "kept"}, TwoNames{first, "late"}) == TwoNames{second, "kept"});
}

TEST_CASE("merging in place says what became of the key") {
    Event stored = update(5, "a");
    CHECK(newest_parcel.merge_into(stored, update(4, "b")) == KeyState::live);
    CHECK(stored == update(5, "a"));
    CHECK(newest_parcel.merge_into(stored, removal(6)) == KeyState::deleted);
    CHECK(newest_parcel.merge_into(stored, update(5)) == KeyState::deleted);
    CHECK(stored == removal(6));

    Event counted{1, 1, "a", 1, false};
    CHECK(Merger<OwnCombine<Event>>::merge_into(counted, Event{1, 1, "b", 2, false}) == KeyState::erased);

    auto masked = Partial<Event>{}.set<"ts">(2).set<"x">("a");
    newest_parcel.merge_into(masked, Partial<Event>{}.set<"ts">(1).set<"x">("late").set<"y">(3));
    CHECK((masked.values == Event{0, 2, "a", 3, false} && masked.has<"y">()));
}

TEST_CASE("a failed merge in place changes neither record") {
    Event stored{1, 1, "a", INT64_MAX, false};
    Event change{1, 2, "b", 1, false};
    CHECK(error_of([&] { Merger<PerField<rule::Sum<"y">>>::merge_into(stored, std::move(change)); }).kind() ==
          ErrorKind::limit_exceeded);
    CHECK((stored.x == "a" && change.x == "b"));
}

TEST_CASE("decide only says which side wins") {
    CHECK(newest_parcel.decide(parcel(2, 7), parcel(1, 8)) == Verdict::older);
    CHECK(newest_parcel.decide(parcel(1, 7), parcel(1, 8)) == Verdict::newer);
    CHECK(summed_parcel.decide(parcel(1, 7), parcel(1, 8)) == Verdict::combine);
    CHECK(summed_parcel.decide(update(1), removal(1)) == Verdict::newer);
}

TEST_CASE("a record's type can still be named, and a record given in braces") {
    const Event stored = update(5);
    CHECK(newest_parcel.merge<Event>(stored, stored) == stored);
    CHECK(newest_parcel.merge<Event, NoSettings>(update(1), update(5), {}) == stored);
    CHECK(newest_parcel.merge(stored, {1, 4, "late", {}, false}) == stored);
    CHECK(newest_parcel.partial_merge<Event, Event, Event>(stored, stored) == stored);
    CHECK(newest_parcel.partial_merge<Event>(Partial<Event>::whole(stored), Partial<Event>{})->values == stored);
    CHECK(newest_parcel.full_outer_merge<Event, Event>(stored, stored) == std::vector{stored});
    std::optional<Event> (*const merge)(const Event&, const Event&, const NoSettings&) = &Merger<CommitTime>::merge;
    CHECK(merge(update(9), stored, {}) == stored);
}

struct PreviousByOverload : PerField<> {
    using PerField::combine;
    static const std::string& combine(Field<"previous"> /*name*/, const auto& older, const auto& /*newer*/) {
        return older[field<"current">];
    }
};

TEST_CASE("an overload beside a built-in rule may give another field") {
    CHECK(fold_by_key<"current">(Merger<PreviousByOverload>{}, std::vector<TwoNames>{{"a", "-"}, {"a", "-"}})
              .at(0)
              .previous == "a");
}

struct Opaque {
    std::vector<Box> boxes;
};

struct Crate {
    BOOST_HANA_DEFINE_STRUCT(Crate, (int, id), (Parcel, parcel), (Opaque, packing));

    std::optional<Crate> combine(Crate&& older) && {
        return older.parcel.ts > parcel.ts ? std::move(older) : std::move(*this);
    }
};

std::vector<Crate> crates(int ts, int content) {
    std::vector<Crate> list;
    list.push_back({1, parcel(ts, content), {}});
    return list;
}

TEST_CASE("nested fields, opaque members and a record's own function are all moved") {
    const auto first = apply_changes<"id">(Merger<PerField<rule::First<"parcel.box">>>{}, crates(1, 7), crates(2, 8));
    CHECK((content_of(first.at(0).parcel) == 7 && first[0].parcel.ts == 2));
    std::vector<Crate> merged;
    merge_runs(Merger<OwnCombine<Crate>>{}, Compaction::major, std::array{crates(2, 7), crates(1, 8)},
               std::back_inserter(merged), &Crate::id);
    CHECK(content_of(merged.at(0).parcel) == 7);
}

struct TakesLvalues {
    BOOST_HANA_DEFINE_STRUCT(TakesLvalues, (int, id), (int, ts));

    [[nodiscard]] TakesLvalues pre_combine(auto& older) const { return older.ts > ts ? older : *this; }
};

TEST_CASE("a record's own function need not take rvalues") {
    CHECK(Merger<PreCombine<TakesLvalues>>::merge(TakesLvalues{1, 2}, TakesLvalues{1, 1})->ts == 2);
}

}  // namespace
}  // namespace dredge::test
