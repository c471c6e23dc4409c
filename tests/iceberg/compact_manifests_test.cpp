#include "iceberg/fixture.hpp"

namespace iceberg_tests {
namespace {

std::multiset<std::string> live_entries(const Lake& lake) {
    const Table table = lake.table();
    std::multiset<std::string> entries;
    const auto describe = [&](const ContentFile& file) {
        const auto or_null = [](const std::optional<std::int64_t>& number) { return number ? Json(*number) : Json(); };
        entries.insert(Json{file.path, file.content, file.spec_id, file.records, file.bytes, file.sequence_number,
                            or_null(file.snapshot_id), or_null(file.first_row_id), or_null(file.content_offset),
                            or_null(file.content_bytes), file.referenced_file, file.equality_ids}
                           .dump());
    };
    for_each_file(lake.fs, table, read_manifests(lake.fs, table, *choose_snapshot(table.metadata()).snapshot), describe,
                  {.threads = 1});
    return entries;
}

ManifestReport merge_manifests(const Lake& lake, const ManifestOptions& options = {}) {
    return compact_manifests(load_table(lake.fs, lake.catalog, Lake::root), AnyClock(lake.clock), options);
}

}  // namespace

TEST_CASE("merged manifests keep each vector's place, each row id and each sequence number") {
    const Lake lake;
    lake.writer.edit([](Json& document) { document.update({{"format-version", 3}, {"next-row-id", 0}}); });
    for (const std::string name : {"a", "b"}) {
        lake.writer.append({"data/" + name});
        lake.writer.commit(
            {{{.content = Content::deletion_vector,
               .path = "data/vector-" + name,
               .records = 1,
               .bytes = 90,
               .referenced_file = "/w/t/data/" + name,
               .content_offset = 4,
               .content_bytes = 42},
              {.content = Content::equality_deletes, .path = "data/keys-" + name, .equality_ids = {1}}}});
    }
    const auto before = live_entries(lake);
    const ManifestReport report = merge_manifests(lake);
    CHECK((report.groups.size() == 2 && live_entries(lake) == before));
    CHECK(merge_manifests(lake).groups.empty());
    CHECK(lake.table().metadata().current_snapshot_id == report.snapshot_id);
}

TEST_CASE("merged manifests are in the order of their partitions, with whole bounds") {
    const Lake lake({.columns = {{"name", "string"}}, .partitioning = {{"identity", 1}}});
    const std::string stem = "0123456789abcdef0123";
    for (int commit = 0; commit < 16; ++commit) {
        testing::IcebergCommit change;
        for (int i = 0; i < 100; ++i) {
            change.add.push_back({.recorded_path = "/w/t/data/" + dredge::detail::random_uuid(),
                                  .partition = {stem + std::to_string(1000 + i)},
                                  .records = 1});
        }
        lake.writer.commit(change);
    }
    const ManifestOptions options{.target_size = 24'000};
    CHECK(merge_manifests(lake, options).groups.at(0).outputs.size() > 1);
    const ScanReport report = plan_scan(lake.fs, lake.table(), {.filter = parse_filter("name = '" + stem + "1000'")},
                                        [](const ScanTask& /*task*/) {});
    CHECK(report.kept.files == 16U);
    CHECK(report.manifests_read <= 2);
    CHECK(report.manifests_read < report.manifests_total);
    CHECK(merge_manifests(lake, options).groups.empty());
}

TEST_CASE("the manifests of a very wide table are merged") {
    const Lake lake({.columns = {{std::string(50'000, 'c'), "string"}}});
    for (const std::string name : {"a", "b"}) {
        lake.writer.append({"data/" + name});
    }
    REQUIRE(merge_manifests(lake).groups.size() == 1);
    lake.writer.append({"data/c"});
    const auto before = live_entries(lake);
    const ManifestReport report = merge_manifests(lake);
    REQUIRE(report.groups.size() == 1);
    CHECK((report.groups[0].bytes_in > 50'000 && live_entries(lake) == before));
}

TEST_CASE("a merge of manifests keeps an append, and does not bring back a file that was removed") {
    const Lake lake;
    lake.writer.append({"data/a", "data/b"});
    lake.writer.append({"data/c"});
    const Mock racing(lake.fs, [&](int number) {
        if (number < 2) {
            number == 0 ? lake.writer.append({"data/d"}) : lake.writer.append({}, {"data/a"});
        }
        return testing::CommitFault::none;
    });
    compact_manifests(load_table(lake.fs, racing, Lake::root), AnyClock(lake.clock));
    CHECK((lake.kept_by("true") == Names{"b", "c", "d"} && racing.commits() == 3));
    lake.clock.advance(days{10});
    CHECK(paths_of(lake.orphan_plan()).empty());
}

}  // namespace iceberg_tests
