#include <dredge/core/detail/random.hpp>
#include <dredge/fs/detail/object/key_ranges.hpp>

#include "support/support.hpp"

#include <atomic>
#include <random>
#include <set>

namespace dredge::test {
namespace {

using KeySet = std::set<std::string>;

/// Answers flat queries, with pages that may be short or empty.
struct PagedKeys {
    KeySet keys;
    std::size_t page_keys = 20;
    bool has_short_pages = false;
    bool heeds_start = true;
    mutable std::atomic<std::size_t> requests{0};

    detail::KeyPage operator()(const detail::KeyQuery& query) const {
        const std::size_t number = requests++;
        const std::size_t size = has_short_pages ? number * 7 % (page_keys + 1) : page_keys;
        const std::string resumed = query.token.substr(query.token.find(' ') + 1);
        detail::KeyPage page;
        auto next = keys.lower_bound(std::max({query.prefix, heeds_start ? query.from : "", resumed}));
        for (; next != keys.end() && next->starts_with(query.prefix); ++next) {
            if (page.entries.size() == size) {
                page.token = std::to_string(number) + " " + *next;
                break;
            }
            page.entries.push_back({.name = *next});
        }
        return page;
    }

    [[nodiscard]] std::multiset<std::string> listed() const {
        std::multiset<std::string> found;
        const TreeVisitor visit = [&](FileInfo&& entry) { found.insert(std::move(entry.name)); };
        detail::RangeListing("folder", std::cref(*this), [] { return true; }, visit).run();
        return found;
    }
};

KeySet random_keys(std::mt19937& random) {
    const std::vector<std::vector<std::string>> alphabets{{"0", "1", "5", "9", "a", "e", "f"},
                                                          {"part=", "1", "10", "9", "/x", ":", "~", " "},
                                                          {"a", "g", "é", "\U0001F600", "\uFF5E", "\x7F", "\x01", "-"}};
    const std::vector<std::string>& parts = alphabets[random() % alphabets.size()];
    KeySet keys;
    for (std::size_t count = random() % 3000; count > 0; --count) {
        std::string key = "k";
        for (std::size_t length = random() % 8; length > 0; --length) {
            key += parts[random() % parts.size()];
        }
        keys.insert(key);
    }
    return keys;
}

std::vector<std::string> children_from(std::vector<std::vector<std::string>> pages) {
    std::size_t next = 0;
    const auto pager = [&](const detail::KeyQuery& /*query*/) {
        detail::KeyPage page;
        for (const std::string& key : pages.at(next++)) {
            page.entries.push_back(detail::listed_object("folder", key, 0, Time{}));
        }
        page.token = next == pages.size() ? "" : std::to_string(next);
        return page;
    };
    std::vector<std::string> names;
    detail::ChildListing("folder", "").run(pager, [&](FileInfo&& entry) {
        names.push_back(entry.name + (entry.kind == FileKind::folder ? "/" : ""));
        return true;
    });
    return names;
}

}  // namespace

TEST_CASE("a listing by ranges gives each key once, however the pages fall" * doctest::test_suite("concurrent")) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const PagedKeys store{
            .keys = random_keys(random), .has_short_pages = seed % 2 == 0, .heeds_start = seed % 5 != 0};
        CHECK(std::ranges::equal(store.listed(), store.keys));
    }
}

TEST_CASE("a small tree takes one request a page, and a large one at most three") {
    for (const std::size_t pages : {5U, 400U}) {
        PagedKeys store;
        for (std::size_t i = 0; i < pages * store.page_keys; ++i) {
            store.keys.insert("part=" + std::to_string(i % 200) + "/" + std::to_string(i));
        }
        CHECK(store.listed().size() == store.keys.size());
        CHECK(store.requests <= (pages == 5 ? pages : 3 * pages));
    }
}

TEST_CASE("one range that fails makes the whole listing fail" * doctest::test_suite("concurrent")) {
    PagedKeys store;
    for (int i = 0; i < 2000; ++i) {
        store.keys.insert(std::to_string(i));
    }
    const auto pager = [&](const detail::KeyQuery& query) {
        return store.requests > 40 ? throw Error(ErrorKind::io, "", "gone") : store(query);
    };
    const TreeVisitor ignore = [](FileInfo&& /*entry*/) {};
    CHECK(
        mentions(error_of([&] { detail::RangeListing("folder", pager, [] { return true; }, ignore).run(); }), "gone"));
}

TEST_CASE("a folder's children come in byte order, whichever way the store sorts") {
    using Children = std::vector<std::string>;
    CHECK(children_from({{"a/"}, {}, {"a.txt", "b"}}) == Children{"a.txt", "a/", "b"});
    CHECK(children_from({{"\U0001F600"}, {"\uFF5E"}}) == Children{"\uFF5E", "\U0001F600"});
    CHECK(children_from({{"a", "z/"}, {"b", "z/"}}) == Children{"a", "b", "z/"});
    CHECK(mentions(error_of([] { return children_from({{"b", "c"}, {"a"}}); }), "out of order"));
}

}  // namespace dredge::test
