#include <dredge/fs/memory.hpp>
#include <dredge/table.hpp>
#include <dredge/table/detail/claims.hpp>
#include <dredge/table/detail/file_kinds.hpp>
#include <dredge/table/needs.hpp>

#include "support/stores.hpp"
#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("a common folder name is not enough to make a root") {
    const auto kinds_with = [](std::initializer_list<const char*> paths) {
        const MemoryFs fs;
        for (const char* path : paths) {
            write_file(fs, join_path("/t", path), "x");
        }
        return detail::root_kinds(fs, "/t", list_folder(fs, "/t"));
    };
    CHECK((kinds_with({"schema/schema-12", "snapshot/LATEST"}) == std::vector{RootKind::paimon}));
    CHECK((kinds_with({"_versions/7.manifest", "data/a.lance"}) == std::vector{RootKind::lance}));
    CHECK(kinds_with({"schema/schema-0"}).empty());
    CHECK(kinds_with({"schema/schema-v1.json", "snapshot/a", "_versions/notes.txt", "metadata/x.json"}).empty());
}

TEST_CASE("no output replaces a file of any table, however deep") {
    for (const std::string top : {"", "s3://bucket"}) {
        for (const char* mark : {"_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/hoodie.properties",
                                 "_versions/1.manifest", "dredge-volume"}) {
            const AnyFs fs{MemoryFs{}};
            for (const char* path : {"/t/a/b/live.parquet", "/t2/free.parquet"}) {
                write_file(fs, top + path, "x");
            }
            write_file(fs, top + "/t/" + mark, "x");
            const Error error = error_of([&] { require_outside_tables(fs, top + "/t/a/b/live.parquet"); });
            CHECK(error.kind() == ErrorKind::refused);
            CHECK(mentions(error.message(), top + "/t'"));
            CHECK_NOTHROW(require_outside_tables(fs, top + "/t/a/new.parquet"));
            CHECK_NOTHROW(require_outside_tables(fs, top + "/t2/free.parquet"));
        }
    }
}

TEST_CASE("above an output, denied access is passed over and a failure is not") {
    const AnyFs fs{MemoryFs{}};
    write_file(fs, "/home/me/out.parquet", "x");
    CHECK_NOTHROW(require_outside_tables(scoped_to(fs, "/home/me"), "/home/me/out.parquet"));
    CHECK(error_of([&] {
              require_outside_tables(failing_at(fs, "/home/_delta_log"), "/home/me/out.parquet");
          }).kind() == ErrorKind::io);
}

TEST_CASE("a report's name is told from a table file's") {
    for (const char* path : {"/t/_delta_log/0.json", "/t/metadata/v1.metadata.json", "/t/a.parquet", "/t/data/x"}) {
        CHECK(could_be_table_file(path));
    }
    for (const char* path : {"/t/plan.json", "/t/report.html", "/t/dredge.prom"}) {
        CHECK_FALSE(could_be_table_file(path));
    }
}

TEST_CASE("only the exact shapes are Trino's and Dredge's own") {
    CHECK(detail::is_trino_name("20240101_120000_00001_abc2e_11111111-2222-4333-8444-55555555555f"));
    CHECK(detail::is_trino_name("20240101_120000_00001_abc2e-11111111-2222-4333-8444-55555555555f"));
    CHECK_FALSE(detail::is_trino_name("20240101_120000_00001_abc2e_11111111-2222-4333-8444-55555555555f.csv"));
    CHECK_FALSE(detail::is_trino_name("20240101_120000_backup"));
    CHECK(detail::is_own_temporary(".dredge-0123456789abcdef01234567.tmp"));
    CHECK_FALSE(detail::is_own_temporary(".dredge-notes.tmp"));
}

TEST_CASE("of a table's needs, only those that leave its own ground are kept") {
    const detail::KnownRoots roots({"/l/a", "/l/a/inner", "/l/a-b", "/l/c"});
    NeedsCollector outer(roots, "/l/a", "a");
    NeedsCollector plain(roots, "/l/a-b", "a-b");
    for (NeedsCollector* needs : {&outer, &plain}) {
        needs->add_inside("p=1/own.parquet");
        needs->add_inside("inner/x.parquet");
    }
    plain.add("/l/c/borrowed.parquet");
    plain.add("dbfs://mount/c/elsewhere.parquet");
    const detail::Claims claims({std::move(outer).finish(), std::move(plain).finish(), {}});
    CHECK(claims.tables()[0].paths.size() == 1);
    CHECK(claims.tables()[1].paths.size() == 2);
    CHECK(claims.why_kept("/l/a/inner/x.parquet", 2) == "needed by a");
    CHECK(claims.why_kept("/l/c/borrowed.parquet", 2) == "needed by a-b");
    CHECK(claims.why_kept("/l/c/borrowed.parquet", 1).empty());
    CHECK(claims.why_kept("/l/c/other/borrowed.parquet", 2).empty());
    CHECK(mentions(claims.why_kept("/l/c/elsewhere.parquet", 2), "named like"));
}

}  // namespace dredge::test
