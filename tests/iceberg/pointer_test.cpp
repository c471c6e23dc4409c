#include <dredge/iceberg/detail/catalogs/address.hpp>
#include <dredge/testing/iceberg_pointer.hpp>

#include "iceberg/fixture.hpp"

#include <random>

namespace iceberg_tests {
namespace {

using testing::CommitFault;
using testing::MockPointer;

/// The table of a `Lake`, registered as "db.t" under another spelling of its file.
struct Registered {
    Lake lake;
    MockPointer pointer;

    explicit Registered(testing::IcebergTableSpec spec = {}) : lake(std::move(spec)) {
        lake.overwrite_daily(3);
        enter();
    }

    void enter() const { pointer.put("db.t", "file:" + lake.table().metadata_file()); }

    [[nodiscard]] PointerCatalog<MockPointer> catalog(MockPointer::Rule rule = {}) const {
        return {pointer.with_rule(std::move(rule)), lake.fs};
    }

    [[nodiscard]] Table table() const { return catalog().load("db.t"); }

    [[nodiscard]] Commit tagging(const std::string& name) const {
        return {{}, {SetRef{name, {.snapshot_id = 3, .is_branch = false}}}, lake.clock.now()};
    }

    [[nodiscard]] CommitOutcome tag(const std::string& name, MockPointer::Rule rule = {}) const {
        return catalog(std::move(rule)).update("db.t", table(), tagging(name)).outcome;
    }

    [[nodiscard]] std::ptrdiff_t new_files() const {
        return std::ranges::count_if(list_folder(lake.fs, "/w/t/metadata"), [](const FileInfo& file) {
            return file.name.starts_with("000") && file.name.ends_with(".metadata.json");
        });
    }
};

/// A pointer with a swap of a test's own.
struct Wrapped {
    MockPointer entries;
    std::function<void()> before_get;
    std::function<void(const PointerSwap&)> on_swap;

    [[nodiscard]] std::string get(const Identifier& name) const {
        before_get();
        return entries.get(name);
    }
    void compare_and_swap(const Identifier& /*name*/, const PointerSwap& swap) const { on_swap(swap); }
    [[nodiscard]] CatalogListing list(std::size_t threads) const { return entries.list(threads); }
};

MockPointer::Rule always(CommitFault fault) {
    return [fault](int /*number*/) { return fault; };
}

}  // namespace

TEST_CASE("the mock pointer and a catalog over it obey their laws") {
    const Registered registered;
    registered.lake.writer.set_ref("first", "tag", 1);
    registered.enter();
    CHECK(testing::check_pointer_laws(registered.pointer, "db.t") == testing::Violations{});
    CHECK(testing::check_catalog_laws(registered.catalog(), "db.t") == testing::Violations{});
    CHECK(testing::check_update_laws(registered.catalog(), "db.t") == testing::Violations{});
}

TEST_CASE("the pointer laws reject a swap that does not compare") {
    const MockPointer entries;
    const Wrapped blind{entries, [] {}, [&](const PointerSwap& swap) { entries.put("db.t", swap.next); }};
    entries.put("db.t", "/w/t/metadata/00000-a.metadata.json");
    CHECK(testing::check_pointer_laws(blind, "db.t").size() == 2);
}

TEST_CASE("the next metadata file has the table's number, folder and codec, and logs the stored location") {
    const Registered registered(
        {.properties = {{"write.metadata.compression-codec", "gzip"}, {"write.metadata.path", "file:/w/other/"}}});
    const std::string before = registered.pointer.get(Identifier::parse("db.t"));
    REQUIRE(registered.tag("a") == CommitOutcome::landed);
    const std::string stored = registered.pointer.get(Identifier::parse("db.t"));
    CHECK((stored.starts_with("file:/w/other/00005-") && stored.ends_with(".gz.metadata.json")));
    CHECK(registered.table().metadata().previous_files.back() == before);
    REQUIRE(registered.tag("b") == CommitOutcome::landed);
    CHECK(registered.table().metadata_file().starts_with("/w/other/00006-"));
    CHECK(registered.table().metadata().previous_files.back() == stored);
}

TEST_CASE("a new metadata file goes only once it is shown that it can never be current") {
    const Registered registered;
    SUBCASE("another writer won") {
        const auto overtake = [&](int /*number*/) {
            REQUIRE(registered.tag("theirs") == CommitOutcome::landed);
            return CommitFault::none;
        };
        CHECK(registered.tag("ours", overtake) == CommitOutcome::conflict);
        CHECK(registered.table().metadata().refs.contains("theirs"));
    }
    SUBCASE("the request may yet arrive") {
        CHECK(registered.tag("ours", always(CommitFault::lost_request)) == CommitOutcome::unknown);
    }
    SUBCASE("it is turned down, and a proxy's first try may yet arrive") {
        CHECK(registered.tag("ours", always(CommitFault::conflict)) == CommitOutcome::conflict);
    }
    SUBCASE("the reply was lost") {
        CHECK(registered.tag("ours", always(CommitFault::lost_reply)) == CommitOutcome::unknown);
        CHECK(registered.table().metadata().refs.contains("ours"));
    }
    SUBCASE("a proxy sent it twice") {
        CHECK(registered.tag("ours", always(CommitFault::conflict_after)) == CommitOutcome::landed);
        CHECK(registered.table().metadata().refs.contains("ours"));
    }
    CHECK(registered.new_files() == 1);
}

TEST_CASE("a swap that is called a conflict, and that a later commit has built on, has landed") {
    const Registered registered;
    const PointerEntry entry{[&] { return registered.pointer.get(Identifier::parse("db.t")); },
                             [&](const PointerSwap& swap) {
                                 registered.pointer.put("db.t", swap.next);
                                 REQUIRE(registered.tag("later") == CommitOutcome::landed);
                                 throw Error(ErrorKind::conflict, "", "sent twice");
                             },
                             [&](std::string_view /*path*/) { return registered.lake.fs; }};
    commit_to_entry(entry, registered.table(), registered.tagging("ours"));
    CHECK((registered.new_files() == 2 && registered.table().metadata().refs.size() == 3));
}

TEST_CASE("a rewrite that lands after it was turned down keeps its files") {
    for (int read = 3; read < 9; ++read) {
        CAPTURE(read);
        const Registered registered;
        const Lake& lake = registered.lake;
        lake.writer.append({"data/more"});
        registered.enter();
        Names under_way;
        const auto land_the_first = [&] {
            if (registered.pointer.reads() == read) {
                registered.pointer.put("db.t", under_way.at(0));
            }
        };
        const auto turn_down = [&](const PointerSwap& swap) {
            under_way.push_back(swap.next);
            throw Error(ErrorKind::conflict, "", "sent twice");
        };
        const PointerCatalog catalog(Wrapped{registered.pointer, land_the_first, turn_down}, lake.fs);
        compact_manifests(load_table(lake.fs, catalog, "db.t"), AnyClock(lake.clock));
        CHECK(registered.table().metadata().snapshots.size() == 5);
        CHECK(base_names(tasks_of(lake.fs, registered.table(), {})) == Names{"f3", "more"});
    }
}

TEST_CASE("a load follows a pointer that moves past a deleted file, and names a file that is missing") {
    const Registered registered;
    Names answers{"/w/t/metadata/00001-gone.metadata.json", registered.table().metadata_file()};
    const PointerEntry entry{[&] { return std::exchange(answers[0], answers[1]); },
                             {},
                             [&](std::string_view /*path*/) { return registered.lake.fs; }};
    CHECK(load_entry(entry, {}).metadata().snapshots.size() == 3);
    registered.pointer.put("db.t", "/w/t/metadata/00009-gone.metadata.json");
    CHECK(mentions(error_of([&] { return registered.table(); }), "00009-gone"));
    registered.pointer.put("db.t", "warehouse/metadata/00001-a.metadata.json");
    CHECK(mentions(error_of([&] { return registered.table(); }), "relative path"));
}

TEST_CASE("whatever befalls the swaps, the table loads, and keeps every commit that was said to land") {
    for (unsigned seed = 0; seed < 40; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const Registered registered;
        Names landed;
        const auto befall = [&](int /*number*/) {
            if (const std::string name = "racer" + std::to_string(random()); random() % 3 == 0) {
                REQUIRE(registered.tag(name) == CommitOutcome::landed);
                landed.push_back(name);
            }
            return static_cast<CommitFault>(random() % 5);
        };
        for (int i = 0; i < 8; ++i) {
            const std::string name = "tag" + std::to_string(i);
            const CommitOutcome outcome = registered.tag(name, befall);
            const bool is_there = registered.table().metadata().refs.contains(name);
            CHECK((outcome == CommitOutcome::unknown || is_there == (outcome == CommitOutcome::landed)));
        }
        const Metadata last = registered.table().metadata();
        CHECK(std::ranges::all_of(landed, [&](const std::string& name) { return last.refs.contains(name); }));
        CHECK(std::ranges::all_of(last.previous_files, [&](const std::string& file) {
            return registered.lake.has("metadata/" + std::string(dredge::detail::base_name(file)));
        }));
    }
}

TEST_CASE("an expiry through a pointer deletes only what a reload shows to have expired") {
    const Registered registered;
    const Lake& lake = registered.lake;
    const auto expire = [&](CommitFault fault) {
        return expire_snapshots(lake.fs, lake.clock, registered.catalog(always(fault)), "db.t");
    };
    for (const CommitFault fault : {CommitFault::lost_request, CommitFault::accepted_and_ignored}) {
        CHECK(error_of([&] { return expire(fault); }).kind() == ErrorKind::unknown_outcome);
    }
    CHECK(lake.data_files().size() == 3);
    CHECK(expire(CommitFault::lost_reply).ok());
    CHECK(lake.data_files() == Names{"f3"});
}

TEST_CASE("a listing shows whether a catalog's table may have a later commit") {
    const Registered registered;
    CHECK(!seems_current(registered.lake.fs, registered.table()));
    REQUIRE(registered.tag("a") == CommitOutcome::landed);
    const Table base = registered.table();
    CHECK(seems_current(registered.lake.fs, base));
    REQUIRE(registered.tag("b") == CommitOutcome::landed);
    CHECK(!seems_current(registered.lake.fs, base));
}

TEST_CASE("a catalog's URL is taken as its other clients take it, and shown without a password") {
    using Address = iceberg::detail::CatalogAddress;
    for (const auto& [url, target] : {std::pair{"sqlite:///a/c.db", "a/c.db"},
                                      {" sqlite+pysqlite:////a/c.db?timeout=1", "/a/c.db"},
                                      {"jdbc:sqlite:/a/c.db", "/a/c.db"},
                                      {"postgresql+psycopg2://u@h/d", "postgresql://u@h/d"},
                                      {"jdbc:postgresql://h/d?user=u", "postgresql://h/d?user=u"},
                                      {"glue://", ""},
                                      {"GLUE://123456789012/", "123456789012"}}) {
        CHECK(Address::parse(url).target == target);
    }
    for (const char* url : {"", "catalog.db", "sqlite://", "glue://us-east-1", "mysql://u:hunter2@h/d"}) {
        const Error error = error_of([&] { return Address::parse(url); });
        CHECK((error.kind() == ErrorKind::invalid_argument && !mentions(error, "hunter2")));
    }
    CHECK(without_password("postgresql://u:p%40@h:1/d?pass%77ord=x&sslmode=require&sslpassword=y") ==
          "postgresql://u@h:1/d?sslmode=require");
    CHECK(without_password("glue://") == "glue://");
    const auto signing = iceberg::detail::with_signing_of_host({}, "https://glue.eu-west-1.amazonaws.com/iceberg");
    CHECK((signing.signing_name == "glue" && signing.signing_region == "eu-west-1"));
}

}  // namespace iceberg_tests
