#include "delta/helpers.hpp"

namespace dredge::test {
namespace {

void check_figures(const AnyFs& fs, const std::string& table, const Json& expected) {
    const delta::Snapshot snapshot = delta::load_snapshot(fs, table);
    const Json& replayed = expected.at("from_replay_only");
    CHECK(snapshot.version == expected.at("version"));
    CHECK(snapshot.files.size() == expected.at("live_files"));
    CHECK(snapshot.bytes() == expected.at("live_bytes"));
    CHECK(std::ranges::count_if(snapshot.files, &delta::DataFile::deletion_vector) ==
          replayed.at("live_files_with_deletion_vector"));
    CHECK(snapshot.protocol.min_writer_version == replayed.at("min_writer_version"));
    CHECK(delta::check_versions(fs, table).versions.back().missing_files == replayed.at("live_files_absent_from_disk"));
}

}  // namespace

TEST_CASE("every corpus table gives its figures, before and after full maintenance") {
    const ScratchFolder scratch;
    if (!unpack_corpus("delta", scratch)) {
        return;
    }
    const AnyFs fs(PosixFs{});
    const ManualClock later(SystemClock::now() + days{400});
    const Json corpus = Json::parse(read_file(fs, *corpus_file("delta.json")));
    REQUIRE(corpus.size() > 20);
    for (const auto& entry : corpus.items()) {
        CAPTURE(entry.key());
        const std::string table = scratch / entry.key();
        check_figures(fs, table, entry.value());
        if (entry.key() == "catalog-owned-preview") {
            CHECK(mentions(error_of([&] { return delta::plan_cleanup(fs, later, table); }), "catalog-managed"));
            continue;
        }
        for (const bool checkpoint_first : {false, true}) {
            if (checkpoint_first) {
                delta::write_checkpoint(fs, later, table);
            }
            const Numbers before = readable_versions(fs, table);
            const Receipt vacuumed = delta::apply_vacuum(fs, delta::plan_vacuum(fs, later, table));
            CHECK(vacuumed.ok());
            Numbers expected;
            std::ranges::set_difference(before, vacuumed.versions_lost, std::back_inserter(expected));
            CHECK(readable_versions(fs, table) == expected);

            CHECK(dredge::apply(fs, delta::plan_cleanup(fs, later, table)).ok());
            CHECK(delta::plan_cleanup(fs, later, table).file_count() == 0);
            check_figures(fs, table, entry.value());
        }
        CHECK(delta::check_versions(fs, table).versions.size() == 1);
    }
}

}  // namespace dredge::test
