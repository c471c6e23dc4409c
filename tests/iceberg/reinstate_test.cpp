#include "iceberg/fixture.hpp"

namespace iceberg_tests {
namespace {

/// Three snapshots, of which the first has a tag that has aged, a schema of its own and statistics. Two have expired,
/// and their files are back.
struct Expired : Lake {
    Reinstate wanted{.snapshot_ids = {1, 2}, .refs = {"old"}};

    Expired() {
        writer.append({"data/f0"});
        writer.set_ref("old", "tag", 1, {{"max-ref-age-ms", 1}});
        writer.edit([](Json& document) {
            document["schemas"].push_back(document["schemas"][0]);
            document["schemas"][1]["fields"][0]["name"] = "key";
            document["schemas"][1]["schema-id"] = document["current-schema-id"] = 1;
            document["partition-specs"].push_back({{"spec-id", 1}, {"fields", Json::array()}});
        });
        put("metadata/of_table", "statistics");
        put("metadata/of_partitions", "statistics");
        writer.edit([](Json& document) {
            document["statistics"] = {{{"snapshot-id", 1}, {"statistics-path", "/w/t/metadata/of_table"}}};
            document["partition-statistics"] = {
                {{"snapshot-id", 1}, {"statistics-path", "/w/t/metadata/of_partitions"}}};
        });
        overwrite_daily(2);
        wanted.earlier_metadata = read_metadata_text(fs, table().metadata_file());
        std::map<std::string, std::string> files;
        std::ranges::for_each(memory.paths(), [&](const std::string& path) { files[path] = read_file(fs, path); });
        for (const PlannedFile& file : expire({.drop_unused = true}).removed) {
            put(file.path, files.at(join_path(root, file.path)));
        }
    }

    [[nodiscard]] Reinstatement undo() const {
        return reinstate(load_table(fs, catalog, root), AnyClock(clock), wanted);
    }
};

}  // namespace

TEST_CASE("expiry drops the specs and schemas that nothing needs, when asked") {
    const Metadata metadata = Expired().table().metadata();
    CHECK((metadata.schemas.size() == 1 && metadata.schema(1) != nullptr));
    CHECK((metadata.specs.size() == 1 && metadata.spec(0) != nullptr));
}

TEST_CASE("a schema stays while an equality delete has a key that only it knows") {
    const Lake lake({.columns = {{"id", "long"}, {"key", "long"}}});
    lake.writer.commit({{{.content = Content::equality_deletes, .path = "data/keys", .equality_ids = {2}}}});
    lake.writer.edit([](Json& document) {
        document["schemas"].push_back(document["schemas"][0]);
        document["schemas"][1]["fields"].erase(1);
        document["schemas"][1]["schema-id"] = document["current-schema-id"] = 1;
    });
    lake.overwrite_daily(1);
    lake.expire({.drop_unused = true});
    CHECK((lake.snapshot_ids() == Ids{2} && lake.table().metadata().schemas.size() == 2));
}

TEST_CASE("a dropped column has its widest type, in whatever order its schemas are listed") {
    const Lake lake({.columns = {{"key", "long"}, {"price", "decimal(12, 2)"}}});
    lake.writer.edit([](Json& document) {
        Json narrow = document["schemas"][0];
        narrow["schema-id"] = 2;
        narrow["fields"][0]["type"] = "int";
        narrow["fields"][1]["type"] = "decimal(9,2)";
        document["schemas"].push_back({{"schema-id", 1}, {"type", "struct"}, {"fields", Json::array()}});
        document["schemas"].push_back(narrow);
        document["current-schema-id"] = 1;
    });
    const Metadata metadata = lake.table().metadata();
    CHECK((metadata.column(1)->type.name == "long" && metadata.column(2)->type.name == "decimal(12, 2)"));
}

TEST_CASE("expiry tells when Flink's last checkpoint goes") {
    const Lake lake;
    lake.writer.append({"data/f0"});
    lake.writer.edit([](Json& document) {
        document["snapshots"][0]["summary"].update({{"flink.job-id", "j"}, {"flink.max-committed-checkpoint-id", "4"}});
    });
    lake.overwrite_daily(1);
    CHECK(mentions(Json(lake.expiry_plan().notices).dump(), "Flink"));
    CHECK(!mentions(Json(lake.expiry_plan({.keep_last = 2}).notices).dump(), "Flink"));
}

TEST_CASE("reinstated snapshots have their refs, schemas and history, and later commits stay") {
    const Expired lake;
    lake.writer.append({"data/later"});
    CHECK(lake.undo().refs == Names{"old"});
    const Metadata now = lake.table().metadata();
    CHECK((lake.snapshot_ids() == Ids{1, 2, 3, 4} && lake.is_whole()));
    CHECK((now.current_snapshot_id == 4 && now.last_sequence_number == 4 && now.current_schema_id == 1));
    CHECK(base_names(tasks_of(lake.fs, lake.table(), {parse_filter("id = 1"), {.ref = "old"}})) == Names{"f0"});
    CHECK(choose_snapshot(now, {.as_of = parse_time("2025-06-01 12:00:00")}).snapshot->id == 2);

    const std::string file = lake.table().metadata_file();
    CHECK((lake.undo().snapshot_ids == Ids{1, 2} && lake.table().metadata_file() == file));
}

TEST_CASE("a snapshot that lacks a file stays out, and a ref that is in use again stays put") {
    const Expired lake;
    lake.erase("data/f0");
    lake.writer.set_ref("old", "tag", 3);
    const Reinstatement done = lake.undo();
    CHECK((lake.snapshot_ids() == Ids{2, 3} && mentions(done.failures.at(0), "f0 is gone")));
    CHECK((lake.table().metadata().refs.at("old").snapshot_id == 3 && done.notices.size() == 1));
}

TEST_CASE("a snapshot stays out for a manifest that only records removals, though no scan would open it") {
    const Expired lake;
    const Table earlier(parse_metadata(lake.wanted.earlier_metadata, lake.root), lake.root, "");
    const std::vector<Manifest> manifests = read_manifests(lake.fs, earlier, *earlier.metadata().snapshot(2));
    const auto of_removals = std::ranges::find(manifests, 0, [](const Manifest& each) { return each.files.live(); });
    REQUIRE(of_removals != manifests.end());
    const std::string name(dredge::detail::base_name(of_removals->path));
    lake.erase("metadata/" + name);
    const Reinstatement done = lake.undo();
    CHECK((lake.snapshot_ids() == Ids{1, 3} && mentions(done.failures.at(0), name + " is gone")));
}

TEST_CASE("a snapshot comes back with those of its statistics whose files are there") {
    for (const bool of_partitions : {false, true}) {
        const Expired lake;
        const std::string name = of_partitions ? "of_partitions" : "of_table";
        lake.erase("metadata/" + name);
        const Reinstatement done = lake.undo();
        const Metadata now = lake.table().metadata();
        CHECK((lake.snapshot_ids() == Ids{1, 2, 3} && done.failures.empty()));
        CHECK((done.notices.size() == 1 && mentions(done.notices.at(0), name + " is gone")));
        CHECK((now.statistics.empty() != of_partitions && now.partition_statistics.empty() == of_partitions));
    }
}

TEST_CASE("a reinstated snapshot keeps its own schema when its id was given to another") {
    const Expired lake;
    lake.writer.edit([](Json& document) {
        document["schemas"].push_back(document["schemas"][0]);
        document["schemas"][1]["schema-id"] = 0;
    });
    static_cast<void>(lake.undo());
    const Metadata now = lake.table().metadata();
    CHECK(choose_snapshot(now, {.id = 1}).schema->columns.at(0).name() == "id");
}

}  // namespace iceberg_tests
