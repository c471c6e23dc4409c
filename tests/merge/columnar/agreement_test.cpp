// The columnar merge must give what the typed fold gives, under every policy.
#include <dredge/merge/columnar.hpp>

#include "merge/columnar/tables.hpp"
#include "merge/records.hpp"
#include "support/support.hpp"

#include <map>

namespace dredge::test {
namespace {

using Events = std::vector<Event>;

/// Slices of `batch_rows`, so that arrays start at odd offsets.
BatchStream events_stream(const Events& events, std::int64_t batch_rows = 37) {
    arrow::Int64Builder id;
    arrow::Int64Builder ts;
    arrow::StringBuilder x;
    arrow::Int64Builder y;
    arrow::BooleanBuilder deleted;
    for (const Event& event : events) {
        detail::check(id.Append(event.id) & ts.AppendOrNull(event.ts) &
                          (event.x ? x.Append(*event.x) : x.AppendNull()) & y.AppendOrNull(event.y) &
                          deleted.Append(event._hoodie_is_deleted),
                      "");
    }
    const auto schema = arrow::schema({{"id", id.type()},
                                       {"ts", ts.type()},
                                       {"x", x.type()},
                                       {"y", y.type()},
                                       {"_hoodie_is_deleted", deleted.type()}});
    const auto reader = std::make_shared<arrow::TableBatchReader>(
        arrow::Table::Make(schema, {*id.Finish(), *ts.Finish(), *x.Finish(), *y.Finish(), *deleted.Finish()}));
    reader->set_chunksize(batch_rows);
    return {"events", reader};
}

/// Every other key, so that some changes are new keys.
Events unique_events(unsigned seed, std::size_t count) {
    Events events = random_events(seed, count, 1, true);
    for (std::size_t i = 0; i < count; ++i) {
        events[i].id = 2 * static_cast<std::int64_t>(i);
    }
    return events;
}

template <class Policy, class Settings = NoSettings>
void check_agreement(Settings settings = {}, bool filter_base = false) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        CAPTURE(seed);
        const Events base = unique_events(seed, 150);
        const Events changes = random_events(seed + 100, 500, 250, seed % 3 != 0);
        const Events expected =
            apply_changes<"id">(Merger<Policy>{}, base, changes, settings, {.filter_base = filter_base});
        const MergeOptions options{.key = {"id"},
                                   .memory_budget_bytes = seed % 2 == 0 ? 1U << 30U : 1U,
                                   .threads = 1 + (seed % 3),
                                   .filter_base = filter_base};
        CHECK(sorted_rows_of(merge_batches(Merger<Policy>{}, events_stream(base), {events_stream(changes)}, options,
                                           settings)) == sorted_rows_of(events_stream(expected)));
    }
}

static_assert(Merger<CommitTime>::record_type<ArrowRow<Fields<>>>() == RecordType::arrow_row);

TEST_CASE("columns agree with structs, in memory and on disk") {
    check_agreement<CommitTime>();
    check_agreement<EventTime<"ts">>();
    check_agreement<PerField<rule::Sum<"y">, rule::Min<"x">, rule::First<"ts">>>();
    check_agreement<PerField<rule::SequenceGroup<"y", "ts">>>();
    check_agreement<OwnCombine<Event>>();
    check_agreement<PreCombine<Event>>();
    check_agreement<FillNulls>();
    check_agreement<AboveFloor>(Floor{2});
    check_agreement<AboveFloor>(Floor{2}, true);
    check_agreement<DeleteWhen<DeleteWhen<FinalFillNulls, "y", 4>, "ts", 0>>();
}

TEST_CASE("a rule sets a field inside a struct column") {
    const arrow::FieldVector fields{
        arrow::field("id", arrow::int64()), arrow::field("v", arrow::utf8()),
        arrow::field("meta",
                     arrow::struct_({{"seq", arrow::int32()}, {"hits", arrow::int64()}, {"by", arrow::utf8()}}))};
    constexpr Merger<PerField<rule::SequenceGroup<"meta.seq", "v">, rule::Sum<"meta.hits">>> merger;
    const auto base = stream_of("base", fields, R"([[1, "a", [5, 1, "p"]], [2, "a", [5, 1, "p"]], [3, "a", null]])");
    const auto changes = stream_of("changes", fields,
                                   R"([[1, "b", [4, 2, "q"]], [1, "c", [3, 4, "r"]], [2, "b", null], [3, "b", null]])");
    CHECK(rows_of(merge_batches(merger, base, {changes}, {.key = {"id"}})) ==
          Lines{R"([1,"a",{"seq":5,"hits":7,"by":"r"}])", R"([2,"a",{"seq":5,"hits":1,"by":"p"}])", R"([3,"a",null])"});
}

TEST_CASE("a sum that overflows a float column is an error") {
    const arrow::FieldVector fields{arrow::field("id", arrow::int64()), arrow::field("v", arrow::float32())};
    const auto merged = merge_batches(Merger<PerField<rule::Sum<"v">>>{}, stream_of("base", fields, "[[1, 3e38]]"),
                                      {stream_of("changes", fields, "[[1, 3e38]]")}, {.key = {"id"}});
    CHECK(mentions(error_of([&] { (void)merged.next(); }), "in the column 'v'"));
}

TEST_CASE("partial columns agree with masked structs") {
    constexpr Merger<EventTime<"ts">> merger;
    for (unsigned seed = 0; seed < 6; ++seed) {
        CAPTURE(seed);
        std::vector<BatchStream> files;
        std::map<std::int64_t, Partial<Event>> folded;
        for (const std::vector<int>& columns : {std::vector{0, 1, 2}, {0, 3}, {0, 1, 3}, {0, 1, 2}}) {
            const Events events = random_events(seed + (10 * static_cast<unsigned>(files.size())), 60, 80, false);
            files.emplace_back("part", *events_stream(events).to_table()->SelectColumns(columns));
            for (const Event& event : events) {
                Partial<Event> part;
                part.set<"id">(event.id);
                for (const int column : columns) {
                    column == 1   ? part.set<"ts">(event.ts)
                    : column == 2 ? part.set<"x">(event.x)
                    : column == 3 ? part.set<"y">(event.y)
                                  : part;
                }
                const auto [entry, is_new] = folded.try_emplace(event.id, part);
                entry->second = is_new ? part : *merger.partial_merge(entry->second, part);
            }
        }
        Events base = unique_events(seed, 30);
        for (Event& stored : base) {
            stored._hoodie_is_deleted = false;
            const auto [entry, is_new] = folded.try_emplace(stored.id, Partial<Event>::whole(stored));
            entry->second = *merger.partial_merge(Partial<Event>::whole(stored), entry->second);
        }
        Events expected;
        std::ranges::transform(folded, std::back_inserter(expected),
                               [](const auto& entry) { return entry.second.values; });
        const auto without_marker = [](const Events& events) {
            return BatchStream("base", *events_stream(events).to_table()->RemoveColumn(4));
        };
        const MergeOptions options{
            .key = {"id"}, .partial = true, .memory_budget_bytes = seed % 2 == 0 ? 1U << 30U : 1U};
        CHECK(sorted_rows_of(merge_batches(merger, without_marker(base), files, options)) ==
              sorted_rows_of(without_marker(expected)));
    }
}

TEST_SUITE("concurrent") {
    TEST_CASE("the output does not depend on the number of threads, even after a spill of a spill") {
        const Events base = unique_events(1, 40'000);
        const Events changes = random_events(2, 140'000, 100'000, true);
        const auto merged = [&](std::uint64_t budget, std::size_t threads) {
            const MergeOptions options{
                .key = {"id"}, .order_by = {"ts"}, .memory_budget_bytes = budget, .threads = threads};
            return merge_batches(Merger<EventTime<>>{}, events_stream(base, 1 << 20), {events_stream(changes, 1 << 20)},
                                 options)
                .to_table();
        };
        const auto in_memory = merged(1U << 30U, 1);
        const auto on_disk = merged(100'000, 1);
        CHECK(in_memory->Equals(*merged(1U << 30U, 5)));
        CHECK(on_disk->Equals(*merged(100'000, 3)));
        CHECK_FALSE(on_disk->Equals(*in_memory));
        CHECK((sorted_rows_of({"", on_disk}) == sorted_rows_of({"", in_memory})));
    }

    TEST_CASE("the base streams through, and a merge can be abandoned") {
        const auto batch = events_stream(unique_events(1, 10)).next();
        const auto pulled = std::make_shared<std::atomic<int>>(0);
        const BatchStream endless("base", batch->schema(), [=] { return ++*pulled > 0 ? batch : nullptr; });
        {
            const auto merged =
                merge_batches(Merger<CommitTime>{}, endless, {events_stream({})}, {.key = {"id"}, .threads = 2});
            CHECK(*pulled == 0);
            CHECK(merged.next() != nullptr);
        }
        CHECK(*pulled < 20);
    }
}

}  // namespace
}  // namespace dredge::test
