#include "hudi/fixture.hpp"

namespace dredge::test {
namespace {

TEST_CASE("every corpus table gives Spark's rows") {
    const ScratchFolder folder;
    if (!unpack_corpus("hudi", folder)) {
        return;
    }
    const PosixFs fs;
    const auto corpus = nlohmann::json::parse(read_file(fs, *corpus_file("hudi.json")));
    for (const auto& item : corpus["tables"].items()) {
        CAPTURE(item.key());
        const hudi::Table table = hudi::open_table(fs, folder / item.key());
        Lines expected;
        std::ranges::transform(item.value()["rows"], std::back_inserter(expected),
                               [](const auto& row) { return row.dump(); });
        CHECK(sorted_rows_of(hudi::read(fs, table, {.columns = item.value()["columns"].get<Lines>()})) == expected);
        CHECK(rows_of(hudi::read(fs, table)).size() == expected.size());
        CHECK(table.notices.empty());
    }
}

}  // namespace
}  // namespace dredge::test
