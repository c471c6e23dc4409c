#include "properties/fixtures.hpp"

#include <future>

namespace dredge::properties::test {

TEST_CASE("a delete follows ATSD's key match table") {
    struct Case {
        bool exact;
        NamedValues key;
        std::string survivors;
    };
    const NamedValues one{{"key-1", "val-1"}};
    const NamedValues both{{"key-1", "val-1"}, {"key-2", "val-2"}};
    const std::vector<Case> cases{{true, {}, "a b c"},
                                  {false, {}, ""},
                                  {true, one, "a c d"},
                                  {false, one, "c d"},
                                  {true, both, "b c d"},
                                  {false, both, "b c d"},
                                  {false, {{"key-2", "val-3"}}, "a b c d"},
                                  {false, {{"KEY-2", "VAL-3"}}, "a b d"}};
    for (const Case& row : cases) {
        WithStore with;
        with.store.insert(std::vector{record_at(1, "a", both), record_at(1, "b", one),
                                      record_at(1, "c", {{"key-2", "VAL-3"}}), record_at(1, "d")});
        const std::size_t deleted = with.store.remove({"T", "*", row.key, row.exact});
        const auto left = with.store.query(everything());
        CHECK(entities_of(left) == row.survivors);
        CHECK(deleted == 4 - left.size());
    }
}

TEST_CASE_FIXTURE(WithStore, "a marker at 100 hides later inserts at 80 and 100, but not at 150") {
    store.insert(record_at(50));
    CHECK(store.remove({"t", "e"}) == 1);
    store.insert(std::vector{record_at(80, "e", {}, {{"early", "x"}}), record_at(100)});
    CHECK(store.query(everything()).empty());
    store.insert(record_at(150));
    const Query merged{.type = "t", .entities = {"e"}, .merge = true};
    CHECK(store.query(merged) == std::vector{record_at(150)});
    CHECK(store.markers() == std::vector<Marker>{{"t", "e", {}, at(100)}});

    const CompactionReport report = store.compact();
    CHECK(report.markers_removed == 1);
    CHECK(report.values_removed == 3);
    CHECK(store.query(merged) == std::vector{record_at(150)});
}

TEST_CASE_FIXTURE(WithStore, "a deleted entity hides every date until a compaction") {
    store.insert(std::vector{record_at(50), record_at(50, "e2")});
    store.remove_entity("E");
    store.insert(std::vector{record_at(80), record_at(150, "e", {{"new", "key"}})});
    CHECK(entities_of(store.query(everything())) == "e2");
    CHECK(store.types("e").empty());
    CHECK(store.markers({.type = "any", .entity = "e"}) == std::vector<Marker>{{"", "e", {}, Time::max()}});

    store.compact();
    CHECK(store.markers().empty());
    CHECK(entities_of(store.query(everything())) == "e2");
    store.insert(record_at(0));
    CHECK(entities_of(store.query(everything())) == "e e2");
}

TEST_CASE_FIXTURE(WithStore, "a delete takes a range, future records and overlapping filters") {
    store.insert(std::vector{record_at(10, "a"), record_at(20, "b"), record_at(30, "c"), record_at(999, "d")});
    CHECK(store.remove({.type = "t", .entity = "*", .start = at(20), .end = at(30)}) == 1);
    CHECK(store.remove({"t", "?"}) == 0);
    CHECK(store.remove(std::vector<DeleteFilter>{{"t", "d"}, {.type = "t", .entity = "*", .start = at(31)}}) == 1);
    CHECK(entities_of(store.query(everything())) == "a c");
    CHECK(store.markers({.type = "T", .entity = "D"}) == std::vector<Marker>{{"t", "d", {}, at(999)}});
    CHECK(store.markers({.limit = 1}).size() == 1);
    CHECK(store.markers({.type = "other"}).empty());
}

TEST_CASE_FIXTURE(WithStore, "entity tags accumulate, and a delete leaves them alone") {
    store.insert({"$entity_tags", "e", {{"ignored", "key"}}, {{"site", "north"}}, at(1)});
    store.insert({"$ENTITY_TAGS", "e", {}, {{"rack", "7"}}, at(2)});
    CHECK(store.remove({"$Entity_Tags", "*", {}, false}) == 0);
    CHECK(store.query({"$entity_tags", {"e"}}) ==
          std::vector<Record>{{"$entity_tags", "e", {}, {{"rack", "7"}, {"site", "north"}}, at(2)}});
    CHECK(store.types("e").empty());
}

TEST_CASE_FIXTURE(WithStore, "names fold in any script, and values keep every byte") {
    const std::string odd("a\0\1\2b", 5);
    store.insert({"ДИСК", "CAFE\xCC\x81", {{"Ключ", odd}}, {{"É", " Élan "}}});
    CHECK(store.query({"диск", {"caf?"}}) ==
          std::vector<Record>{{"диск", "café", {{"ключ", odd}}, {{"é", "Élan"}}, at(100)}});
    const std::string long_text(10'000, 'x');
    store.insert({long_text, long_text, {{long_text, long_text}}, {{"n", "v"}}});
    CHECK(store.types(long_text) == std::vector{long_text});
}

TEST_CASE_FIXTURE(WithStore, "a batch with one bad item changes nothing") {
    NamedValues too_many;
    for (int i = 0; i <= 1024; ++i) {
        too_many[std::to_string(i)] = "v";
    }
    for (const Record& bad : {record_at(-1), record_at(4294969200000), record_at(1, ""), record_at(1, "a b"),
                              record_at(1, "\xff"), record_at(1, "e", {{"k", "\xff"}}), record_at(1, "e", {}, too_many),
                              record_at(1, "e", {}, {{"n", " "}}), record_at(1, "e", {{"K", "1"}, {"k", "2"}})}) {
        const Error error = error_of([&] { store.insert(std::vector{record_at(1, "good"), bad}); });
        CHECK(error.kind() == ErrorKind::invalid_argument);
        CHECK(mentions(error, "item 2"));
    }
    CHECK(store.query(everything()).empty());
    store.insert(record_at(4294969199999));
    CHECK(mentions(error_of([&] { store.remove(std::vector<DeleteFilter>{{"t", "e"}, {"", "e"}}); }), "type"));
    CHECK(store.query(everything()).size() == 1);
}

TEST_CASE_FIXTURE(WithStore, "entity patterns, limits and offsets") {
    store.insert(std::vector{record_at(1, "a*"), record_at(5, "ab"), record_at(9, "abab"), record_at(9, "b")});
    const auto matching = [&](std::vector<std::string> entities) {
        return entities_of(store.query({"t", std::move(entities)}));
    };
    CHECK(matching({"a\\*"}) == "a*");
    CHECK(matching({"*ab"}) == "ab abab");
    CHECK(matching({"a?", "AB", "b"}) == "a* ab b");
    CHECK(matching({"a"}).empty());
    CHECK(entities_of(store.query({.type = "t", .entities = {"*"}, .offset = Duration{4}, .limit = 2})) == "ab abab");
    CHECK(entities_of(store.query({.type = "t", .entities = {"b", "a*"}, .limit = 1})) == "b");
    CHECK(store.types("ab", at(5)).size() == 1);
    CHECK(store.types("ab", at(6)).empty());
}

TEST_CASE_FIXTURE(WithStore, "key and tag expressions") {
    store.insert(std::vector{record_at(1, "a", {{"id", "1"}}, {{"fs", "Été"}, {"same", "1"}}),
                             record_at(1, "b", {{"id", "2"}}, {{"fs", "it's"}})});
    const auto matching = [&](std::string text) {
        return entities_of(store.query({.type = "t", .entities = {"*"}, .key_tag_expression = std::move(text)}));
    };
    CHECK(matching("keys.id = tags.SAME") == "a");
    CHECK(matching("tags.same == ''") == "b");
    CHECK(matching("upper(tags.fs) = \"ÉTÉ\"") == "a");
    CHECK(matching("tags.fs like '?t?'") == "a");
    CHECK(matching("tags.fs = 'it''s' && tags.fs = 'it\\'s'") == "b");
    CHECK(matching("id = 1 OR id = 2 AND id != 1") == "a b");
    CHECK(matching("(id = 1 OR id = 2) AND NOT id IN ('1', '3')") == "b");
    CHECK(matching("id NOT LIKE '*'").empty());
    for (const std::string& bad : std::vector<std::string>{"id", "id =", "id = 'x", "id = 1 id", "(id = 1", "id > 1",
                                                           "id REGEX 'x'", "trim(id) = ''", std::string(5000, '(')}) {
        CHECK(mentions(error_of([&] { return matching(bad); }), "keyTagExpression"));
    }
}

TEST_CASE("a crash at any step of a compaction uncovers nothing") {
    // More hidden values than one step erases, under one row marker and under one entity marker.
    std::vector<Record> records{record_at(1, "kept")};
    for (int i = 0; i < 2100; ++i) {
        records.push_back(record_at(i, "row"));
        records.push_back(record_at(i, "entity", {{"k", std::to_string(i)}}));
    }
    bool crashed = true;
    for (std::uint64_t step = 0; crashed; ++step) {
        WithStore before;
        before.store.insert(records);
        before.store.remove({"t", "row"});
        before.store.remove_entity("entity");
        const testing::FaultScript script;
        script.inject(step, testing::Fault::crash_after);
        try {
            MemoryStore(before.kv.reopened(script), before.clock).compact();
        } catch (const Error& error) {
            CHECK(mentions(error, "injected"));
        }
        crashed = script.crashed();
        CHECK((crashed || step >= 5));
        MemoryStore after(before.kv, before.clock);
        CHECK(entities_of(after.query(everything())) == "kept");
        after.compact();
        CHECK(entities_of(after.query(everything())) == "kept");
        CHECK(after.stored_bytes() < 40);
    }
}

TEST_CASE_FIXTURE(WithStore, "a stopped compaction says so, and a newer format is refused") {
    const std::stop_source source;
    source.request_stop();
    CHECK(error_of([&] { store.compact(source.get_token()); }).kind() == ErrorKind::cancelled);
    KvBatch batch;
    batch.put("f", "2");
    kv.write(batch, Durability::synced);
    CHECK(error_of([&] { MemoryStore(kv, clock).compact(); }).kind() == ErrorKind::unsupported);
}

TEST_CASE_FIXTURE(WithStore, "the background compaction follows the clock" * doctest::test_suite("concurrent")) {
    store.insert(record_at(1));
    store.remove({"t", "e"});
    std::promise<CompactionReport> done;
    auto report = done.get_future();
    const auto thread = store.compact_in_background(
        Schedule("0 1 * * *"), [&](const CompactionReport& result) { done.set_value(result); },
        [](const Error& error) { FAIL_CHECK(error.what()); });
    clock.set(parse_time("1970-01-01T00:59:59"));
    CHECK(report.wait_for(Duration{150}) == std::future_status::timeout);
    clock.set(parse_time("1970-01-01T01:00"));
    CHECK(report.get().markers_removed == 1);
}

}  // namespace dredge::properties::test
