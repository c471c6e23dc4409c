#include "iceberg/fixture.hpp"

#include <string_view>
#include <utility>
#include <vector>

namespace iceberg_tests {

namespace {

/// A catalog as the first release knew them.
struct ExpiriesOnly {
    PathCatalog<AnyFs> inner;

    [[nodiscard]] Table load(std::string_view name) const { return inner.load(name); }
    void commit(std::string_view name, const Table& base, const Expiry& expiry) const {
        inner.commit(name, base, expiry);
    }
};

struct Vetoing : PathCatalog<AnyFs> {
    using PathCatalog::PathCatalog;

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): this is how a user wraps one.
    static void commit(std::string_view name, const Table& /*base*/, const Expiry& /*expiry*/) {
        throw Error(ErrorKind::refused, name, "vetoed");
    }
};

}  // namespace

TEST_CASE("the path catalog and the mock obey the laws of update in each format version") {
    for (const int version : {1, 2, 3}) {
        CAPTURE(version);
        const auto violations = [&](auto make_catalog) {
            const Lake lake;
            lake.overwrite_daily(2);
            lake.writer.edit([&](Json& document) {
                document["format-version"] = version;
                document["next-row-id"] = version == 3 ? Json(10) : Json();
            });
            Names broken = testing::check_update_laws(make_catalog(lake.fs), Lake::root);
            CHECK(lake.is_whole());
            return broken;
        };
        CHECK(violations([](const AnyFs& fs) { return PathCatalog(fs); }) == Names{});
        CHECK(violations([](const AnyFs& fs) { return AnyCatalog(Mock(fs)); }) == Names{});
        CHECK_FALSE(violations([](const AnyFs& fs) {
                        return Mock(fs, [](int) { return testing::CommitFault::accepted_and_ignored; });
                    }).empty());
    }
}

TEST_CASE("a catalog without update takes expiries and nothing else, and an overridden commit is not bypassed") {
    const Lake lake;
    lake.overwrite_daily(3);
    const ExpiriesOnly catalog{PathCatalog(lake.fs)};
    const Table base = lake.table();
    const Commit tag{.updates = {SetRef{"t", {.snapshot_id = 1, .is_branch = false}}}};
    CHECK(error_of([&] { return try_commit(catalog, Lake::root, base, tag); }).kind() == ErrorKind::unsupported);
    CHECK(error_of([&] { return AnyCatalog(catalog).list_tables(); }).kind() == ErrorKind::unsupported);
    CHECK(mentions(error_of([&] { return expire_snapshots(lake.fs, lake.clock, Vetoing(lake.fs), Lake::root); }),
                   "vetoed"));

    Commit expiry{.requirements = {RequireRef{"main", 2}}, .updates = {RemoveSnapshots{{1}}}};
    CHECK(try_commit(catalog, Lake::root, base, expiry).outcome == CommitOutcome::conflict);
    expiry.requirements = {RequireRef{"main", 3}, RequireRef{"absent"}};
    CHECK(try_commit(catalog, Lake::root, base, expiry).outcome == CommitOutcome::landed);
    CHECK(try_commit(catalog, Lake::root, base, expiry).outcome == CommitOutcome::conflict);
    CHECK(lake.snapshot_ids() == Ids{2, 3});
}

TEST_CASE("a commit that would break the table writes nothing") {
    const Lake lake;
    lake.overwrite_daily(2);
    lake.writer.set_ref("kept", "tag", 1);
    const Table base = lake.table();
    const auto send = [&](Update update) {
        return lake.catalog.update(Lake::root, base, {.updates = {std::move(update)}});
    };
    Snapshot stale = base.metadata().snapshots.back();
    for (const Update& update :
         std::vector<Update>{RemoveSnapshots{{1}}, RemoveSnapshots{{2}}, AddSnapshot{stale},
                             AddSnapshot{{.id = 9, .sequence_number = 9}}, SetRef{"b", {.snapshot_id = 9}},
                             SetRef{"main", {.snapshot_id = 1, .is_branch = false}}}) {
        CHECK(error_of([&] { return send(update); }).kind() == ErrorKind::invalid_argument);
    }
    stale.id = 9;
    CHECK(send(AddSnapshot{stale}).outcome == CommitOutcome::conflict);
    CHECK(lake.table().metadata_file() == base.metadata_file());
}

TEST_CASE("a new snapshot shows that its commit landed, though the branch has moved on") {
    const Lake lake;
    lake.overwrite_daily(3);
    const Metadata now = lake.table().metadata();
    CHECK(has_landed({.updates = {AddSnapshot{{.id = 2}}, SetRef{"main", {.snapshot_id = 2}}}}, now));
    CHECK_FALSE(has_landed({.updates = {AddSnapshot{{.id = 9}}, SetRef{"main", {.snapshot_id = 9}}}}, now));
    CHECK_FALSE(has_landed({.updates = {SetRef{"main", {.snapshot_id = 3, .min_snapshots_to_keep = 2}}}}, now));
}

TEST_CASE("an expiry waits out its conflicts on the caller's clock") {
    const Lake lake;
    lake.overwrite_daily(3);
    lake.set_property("commit.retry.min-wait-ms", "20000");
    const Mock busy(
        lake.fs, [](int number) { return number < 2 ? testing::CommitFault::conflict : testing::CommitFault::none; });
    CHECK(expire_snapshots(lake.fs, lake.clock, busy, Lake::root).ok());
    CHECK(lake.clock.slept() >= 60s);
}

}  // namespace iceberg_tests
