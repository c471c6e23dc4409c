#include "properties/fixtures.hpp"

#include <random>

namespace dredge::properties::test {
namespace {

/// Its markers pass what a delete holds in memory.
constexpr int wide_count = 30'000;

Interruption after_steps(int& steps, int most) {
    return [&steps, most] {
        if (++steps > most) {
            throw Error(ErrorKind::cancelled, "", "enough");
        }
    };
}

bool has_unfinished_load(const ScratchFolder& folder) {
    const auto is_load = [](const FileInfo& file) { return file.name.ends_with(".load"); };
    return std::ranges::any_of(list_folder(PosixFs{}, folder / "data"), is_load);
}

}  // namespace

TEST_CASE_FIXTURE(WithStore, "a scan reads no further than its limit, and keeps its view") {
    store.insert(numbered(1000));
    int steps = 0;
    CHECK(store.scan({.type = "t", .entities = {"*"}, .limit = 10}, after_steps(steps, 10)).to_vector().size() == 10);

    steps = 0;
    const Query last{.type = "t", .entities = {"*"}, .offset = Duration{0}};
    CHECK(entities_of(store.scan(last, after_steps(steps, 1005)).to_vector()) == "e9");

    Scan<Record> scan = store.scan(everything());
    CHECK(scan.next()->date == at(0));
    store.remove({"t", "*", {}, false});
    store.compact();
    CHECK(std::move(scan).to_vector().size() == 999);
}

TEST_CASE("offsets, limits and overlapping patterns give what sifting every record gives") {
    std::mt19937 random(3);
    const std::vector<std::string> patterns{"*", "a*", "?b", "aa", "ab", "bb", "c"};
    for (int round = 0; round < 300; ++round) {
        WithStore with;
        for (int i = 0; i < 8; ++i) {
            const NamedValues tags{{"n", std::to_string(random() % 3)}};
            with.store.insert(record_at(random() % 5, patterns[3 + (random() % 3)], {{"k", std::to_string(i)}}, tags));
        }
        Query query{.type = "t", .entities = {}, .start = at(random() % 3), .key_tag_expression = "tags.n != 0"};
        std::vector<Record> expected;
        for (auto count = 1 + (random() % 3); count != 0; --count) {
            Query single = query;
            single.entities = {query.entities.emplace_back(patterns[random() % patterns.size()])};
            std::ranges::copy_if(with.store.query(single), std::back_inserter(expected),
                                 [&](const Record& record) { return std::ranges::count(expected, record) == 0; });
        }
        query.offset = Duration{random() % 3};
        query.limit = random() % 4;
        if (!expected.empty()) {
            const Time oldest = *std::ranges::max(expected, {}, &Record::date).date - *query.offset;
            std::erase_if(expected, [&](const Record& record) { return record.date < oldest; });
        }
        expected.resize(std::min(expected.size(), query.limit == 0 ? expected.size() : query.limit));
        CHECK(with.store.query(query) == expected);
    }
}

TEST_CASE_FIXTURE(WithStore, "a record that needs no cleaning is stored as if it had been cleaned") {
    store.insert({"t", "e", {{"a", "x y"}, {"b", "~"}}, {{"n", "v"}}, at(1)});
    const std::uint64_t once = store.stored_bytes();
    store.insert({"T ", "E", {{"B", "~"}, {"a", " x y"}, {"c", ""}}, {{"N", "v\t"}}, at(1)});
    CHECK(store.stored_bytes() == once);
}

TEST_CASE("a wide delete takes effect whole or not at all") {
    const ScratchFolder folder;
    const ManualClock clock{at(1'000'000)};
    const std::vector<DeleteFilter> filters{
        {"t", "e7", {}, false}, {"t", "*", {}, false, at(100)}, {"t", "e0", {}, false, at(99)}};
    {
        DiskStore store(RocksKv(folder.path()), clock);
        store.insert(numbered(wide_count));
        int steps = 0;
        CHECK(error_of([&] { store.remove(filters, after_steps(steps, wide_count - 1)); }).kind() ==
              ErrorKind::cancelled);
        CHECK(store.markers().empty());
        CHECK_FALSE(has_unfinished_load(folder));

        steps = 0;
        const Interruption look = [&] {
            if (++steps == wide_count - 1) {
                CHECK(has_unfinished_load(folder));
                CHECK(store.query(everything()).size() == wide_count);
            }
        };
        CHECK(store.remove(filters, look) == wide_count - 99);
        write_file(PosixFs{}, folder / "data/left-by-a-crash.load", "x");
    }
    DiskStore store(RocksKv(folder.path()), clock);
    CHECK_FALSE(has_unfinished_load(folder));
    CHECK(store.query(everything()).size() == 99);
    CHECK(store.compact().markers_removed == wide_count - 99);
    CHECK(store.query(everything()).size() == 99);
}

}  // namespace dredge::properties::test
