// Records and policies as engines really have them.
#include "merge/records.hpp"
#include "support/support.hpp"

#include <cmath>

namespace dredge::test {
namespace {

enum class Op : std::uint8_t { put, del = 200 };
enum Legacy { legacy_gone = -1, legacy_here };

struct Marked {
    BOOST_HANA_DEFINE_STRUCT(Marked, (bool, gone), (std::string, op), (Op, kind), (std::optional<Legacy>, old),
                             (char, letter));
};

TEST_CASE("stacked markers all count, whatever their types") {
    using Text = DeleteWhen<DeleteWhen<CommitTime, "gone">, "op", "D">;
    constexpr Merger<DeleteWhen<DeleteWhen<DeleteWhen<Text, "kind", Op::del>, "old", legacy_gone>, "letter", 'D'>>
        merger;
    CHECK_FALSE(merger.is_delete(Marked{false, "U", Op::put, legacy_here, 'U'}));
    CHECK(merger.is_delete(Marked{.gone = true}));
    CHECK(merger.is_delete(Marked{.op = "D"}));
    CHECK(merger.is_delete(Marked{.kind = Op::del}));
    CHECK(merger.is_delete(Marked{.old = legacy_gone}));
    CHECK(merger.is_delete(Marked{.letter = 'D'}));
}

struct OwnMarker {
    static constexpr DeleteMarker delete_marker{"kind", "200"};
};

TEST_CASE("a policy's own marker is mandatory, and outlives one added to it") {
    CHECK(Merger<OwnMarker>::mandatory_fields() == std::vector<std::string_view>{"_hoodie_record_key", "kind"});
    CHECK(Merger<DeleteWhen<OwnMarker, "gone">>::mandatory_fields().size() == 3);
    CHECK(Merger<DeleteWhen<OwnMarker, "gone">>::is_delete(Marked{.kind = Op::del}));
}

template <class Number>
struct Amount {
    BOOST_HANA_DEFINE_STRUCT(Amount, (Number, value));
};

struct GivesSettings {
    static constexpr auto combine(const auto& /*name*/, const auto& /*older*/, const auto& /*newer*/,
                                  const auto& result) {
        return result;
    }
};

template <class Number>
bool is_storable(auto result) {
    try {
        return Merger<GivesSettings>::merge(Amount<Number>{}, Amount<Number>{}, result).has_value();
    } catch (const Error& error) {
        CHECK(mentions(error, "'value'"));
        return false;
    }
}

TEST_CASE("a result that its field cannot hold is an error") {
    CHECK(is_storable<int>(std::int64_t{INT32_MIN}));
    CHECK(is_storable<std::optional<std::uint8_t>>(255));
    CHECK(is_storable<std::int64_t>(-9007199254740992.0));
    CHECK(is_storable<float>(0.1));
    CHECK(is_storable<float>(double{NAN}));
    CHECK_FALSE(is_storable<int>(std::int64_t{5'000'000'002}));
    CHECK_FALSE(is_storable<std::optional<int>>(std::optional(std::int64_t{5'000'000'002})));
    CHECK_FALSE(is_storable<unsigned>(-1));
    CHECK_FALSE(is_storable<std::int64_t>(UINT64_MAX));
    CHECK_FALSE(is_storable<std::int64_t>(9223372036854775808.0));
    CHECK_FALSE(is_storable<int>(0.5));
    CHECK_FALSE(is_storable<int>(double{NAN}));
    CHECK_FALSE(is_storable<bool>(2));
    CHECK_FALSE(is_storable<float>(1e39));
    CHECK_FALSE(is_storable<std::chrono::duration<int>>(std::chrono::seconds{4'000'000'000}));
    CHECK_FALSE(is_storable<std::optional<std::chrono::duration<int>>>(std::chrono::seconds{4'000'000'000}));
    CHECK_FALSE(is_storable<std::int64_t>(detail::merging::Int128{INT64_MAX} + 1));
    CHECK(add_values(std::chrono::seconds{1}, std::chrono::minutes{1}) == std::chrono::seconds{61});
    CHECK_THROWS_AS((void)add_values(std::chrono::nanoseconds::max(), std::chrono::nanoseconds{1}), Error);
    CHECK_FALSE(is_storable<Op>(256));
    CHECK_FALSE(is_storable<double>(INT64_MAX));
    CHECK(error_of([] { (void)add_values(std::optional<int>(), std::int64_t{5'000'000'002}); }).kind() ==
          ErrorKind::limit_exceeded);
}

TEST_CASE("in a char, a number is not the digit that spells it") {
    using ByNumber = Merger<DeleteWhen<DeleteWhen<CommitTime, "value", 1>, "other">>;
    using ByLetter = Merger<DeleteWhen<CommitTime, "value", '1'>>;
    CHECK((ByNumber::is_delete(Amount<char>{1}) && !ByNumber::is_delete(Amount<char>{'1'})));
    CHECK((ByLetter::is_delete(Amount<char>{'1'}) && !ByLetter::is_delete(Amount<char>{1})));
}

struct WithPayload {
    BOOST_HANA_DEFINE_STRUCT(WithPayload, (int, count), (std::string, name));
    std::optional<std::string> payload;
};

struct OnlyCount {
    BOOST_HANA_DEFINE_STRUCT(OnlyCount, (int, count));
};

TEST_CASE("a member that Hana does not describe is kept") {
    constexpr Merger<PerField<rule::Sum<"count">, rule::First<"name">>> merger;
    const WithPayload older{1, "first", "old"};
    const auto merged = merger.merge(older, WithPayload{2, "second", "new"});
    CHECK((merged->count == 3 && merged->name == "first" && merged->payload == "new"));
    CHECK(merger.partial_merge<WithPayload>(older, OnlyCount{2})->payload == "old");
    CHECK(Merger<CommitTime>::partial_merge<WithPayload>(older, OnlyCount{2})->payload == "old");
    CHECK(merger.partial_merge(Partial<WithPayload>::whole(older), Partial<WithPayload>{}.set<"count">(2))
              ->values.payload == "old");
    const Partial<WithPayload> winner{{2, "", "new"}, 1};
    CHECK(Merger<CommitTime>::partial_merge(Partial<WithPayload>{older, 1}, winner)->values.payload == "new");
    CHECK(fold_by_key<"name">(merger, std::vector{older, WithPayload{2, "first", "new"}}).at(0).payload == "new");
}

struct Stored {
    BOOST_HANA_DEFINE_STRUCT(Stored, (int, id), (int, ts), (std::string, name));
    bool operator==(const Stored&) const = default;
};

struct Captured {
    BOOST_HANA_DEFINE_STRUCT(Captured, (Op, op), (std::string, name), (int, ts), (int, id));
};

struct Evolved {
    BOOST_HANA_DEFINE_STRUCT(Evolved, (int, id), (int, ts), (std::optional<std::string>, name),
                             (std::optional<int>, rank));
    bool operator==(const Evolved&) const = default;
};

TEST_CASE("older and newer may be of two types") {
    constexpr Merger<DeleteWhen<EventTime<"ts">, "op", Op::del>> capture;
    const Stored stored{1, 5, "a"};
    CHECK(capture.merge(stored, Captured{Op::put, "b", 6, 1}) == Stored{1, 6, "b"});
    CHECK(capture.merge(stored, Captured{Op::del, "", 4, 1}) == stored);
    CHECK(capture.merge(stored, Captured{Op::del, "", 6, 1}) == std::nullopt);
    CHECK(capture.merge_keeping_deletes(stored, Captured{Op::del, "", 6, 1})->op == Op::del);

    Stored in_place = stored;
    CHECK(capture.merge_into(in_place, Captured{Op::put, "b", 6, 1}) == KeyState::live);
    CHECK(in_place == Stored{1, 6, "b"});
    CHECK(capture.merge_into(in_place, Captured{Op::del, "", 7, 1}) == KeyState::erased);

    const std::vector<Stored> base{stored, {2, 5, "gone"}, {3, 5, "untouched"}};
    const std::vector<Captured> changes{
        {Op::put, "new", 1, 4}, {Op::del, "", 9, 2}, {Op::put, "b", 6, 1}, {Op::del, "", 1, 5}};
    CHECK(apply_changes<"id">(capture, base, changes) == std::vector<Stored>{{1, 6, "b"}, base[2], {4, 1, "new"}});

    constexpr Merger<EventTime<"ts">> merger;
    CHECK(merger.merge(stored, Evolved{1, 4, "late", 7}) == Evolved{1, 5, "a", 7});
    CHECK(apply_changes<"id">(merger, std::vector{stored}, std::vector<Evolved>{}) ==
          std::vector{Evolved{1, 5, "a", {}}});
    const auto of_both = *merger.merge(stored, OnlyCount{3});
    CHECK((get<"count">(of_both) == 3 && get<"name">(of_both) == "a"));
}

struct Origin {
    BOOST_HANA_DEFINE_STRUCT(Origin, (std::int64_t, epoch), (int, hits), (std::string, op));
    bool operator==(const Origin&) const = default;
};

template <class Inner>
struct Nested {
    BOOST_HANA_DEFINE_STRUCT(Nested, (Inner, origin), (std::string, value));
    bool operator==(const Nested&) const = default;
};

TEST_CASE_TEMPLATE("dotted names reach into a nested struct", Inner, Origin, std::optional<Origin>) {
    using Record = Nested<Inner>;
    const Record older{Origin{5, 1, "I"}, "a"};
    const Record late{Origin{4, 2, "U"}, "b"};
    CHECK(get<"origin.epoch">(older) == 5);
    CHECK(Merger<EventTime<"origin.epoch">>::merge(older, late) == older);
    CHECK(Merger<DeleteWhen<CommitTime, "origin.op", "U">>::merge(older, late) == std::nullopt);
    CHECK(fold_by_key<"origin.op">(Merger<CommitTime>{}, std::vector{older, late, older}).size() == 2);

    constexpr Merger<PerField<rule::SequenceGroup<"origin.epoch", "value">, rule::Sum<"origin.hits">>> merger;
    CHECK(merger.merge(older, late) == Record{Origin{5, 3, "U"}, "a"});
    Record stored = older;
    merger.merge_into(stored, Record(late));
    CHECK(stored == Record{Origin{5, 3, "U"}, "a"});
}

TEST_CASE("the fields of a null struct are null") {
    using Record = Nested<std::optional<Origin>>;
    const Record known{Origin{5, 1, "I"}, "a"};
    CHECK(Merger<EventTime<"origin.epoch">>::merge(Record{}, known) == known);
    CHECK(Merger<PerField<rule::Sum<"origin.hits">>>::merge(known, Record{{}, "a"}) == known);
    CHECK(Merger<PerField<rule::Sum<"origin.hits">>>::merge(Record{}, Record{}) == Record{});
}

struct FinalAboveFloor final : AboveFloor {
    static constexpr DeleteMarker delete_marker{"x", "gone"};
};

struct FinalOwnCombine final : OwnCombine<Event> {};

TEST_CASE_TEMPLATE("a final policy works, alone and wrapped", Policy, FinalAboveFloor,
                   DeleteWhen<FinalAboveFloor, "ts", 0>, KeepBoth<FinalAboveFloor>) {
    constexpr Merger<Policy> merger;
    const Event older{1, 1, "a", 9, false};
    CHECK(merger.merge(older, Event{1, 1, "b", 4, false}, Floor{5}) == older);
    CHECK_FALSE(merger.should_flush(older, Floor{9}));
    CHECK(merger.is_delete(update(1, "gone")));
}

TEST_CASE("a final policy combines") {
    CHECK(Merger<FinalFillNulls>::merge(update(1, "a"), update(2, {})) == update(2, "a"));
    CHECK(Merger<DeleteWhen<FinalFillNulls, "y", 0>>::merge(update(1, "a"), update(2, {})) == update(2, "a"));
    CHECK(Merger<DeleteWhen<FinalOwnCombine, "y", 0>>::merge(update(1, "a"), update(2, "b")) == update(2, "ab"));
}

enum class ZeroDeletes { del, put };

struct Alive {
    BOOST_HANA_DEFINE_STRUCT(Alive, (int, count), (bool, alive), (ZeroDeletes, op));
};

TEST_CASE("a record that lacks a marker does not become a delete by its zero") {
    constexpr Merger<DeleteWhen<CommitTime, "alive", 0>> by_flag;
    Alive stored{1, false, ZeroDeletes::del};
    CHECK(by_flag.is_delete(stored));
    CHECK(by_flag.merge_into(stored, OnlyCount{2}) == KeyState::live);
    CHECK(mentions(
        error_of([&] { Merger<DeleteWhen<CommitTime, "op", ZeroDeletes::del>>::merge_into(stored, OnlyCount{2}); }),
        "'op'"));
}

}  // namespace
}  // namespace dredge::test
