#include "iceberg/fixture.hpp"

namespace iceberg_tests {

static_assert(!std::is_constructible_v<sql::Literal, std::nullptr_t>);

TEST_CASE("a task's residual is what its partition leaves undecided") {
    const Lake lake({.columns = {{"id", "long"}, {"name", "string"}}, .partitioning = {{"truncate[10]", 1}}});
    for (const std::int64_t start : {0, 10, 20}) {
        lake.writer.commit({{{.path = "data/" + std::to_string(start), .partition = {start}, .records = 1}}});
    }
    const auto residuals = [&](const Filter& filter) {
        std::map<std::string, std::string> found;
        for (const ScanTask& task : tasks_of(lake.fs, lake.table(), {.filter = filter})) {
            found[std::string(dredge::detail::base_name(task.file.path))] = task.residual->sql();
        }
        return Json(found);
    };
    const auto sql = [](const char* text) { return parse_filter(text).sql(); };
    CHECK(residuals(parse_filter("id >= 5 and id < 20")) == Json{{"0", sql("id >= 5")}, {"10", sql("true")}});
    CHECK(residuals(parse_filter("id < 10 or name = 'it''s'")) ==
          Json{{"0", sql("true")}, {"10", sql("name = 'it''s'")}, {"20", sql("name = 'it''s'")}});
    CHECK(residuals(column("id") == Value(std::int64_t{12})).size() == 1);
}

TEST_CASE("a scan that is stopped gives no further task") {
    const Lake lake;
    for (int i = 0; i < 40; ++i) {
        lake.writer.append({"data/a" + std::to_string(i), "data/b" + std::to_string(i)});
    }
    const std::stop_source source;
    int tasks = 0;
    const ScanReport report = plan_scan(lake.fs, lake.table(), {.read = {.threads = 1}, .stop = source.get_token()},
                                        [&, stopper = source](const ScanTask& /*task*/) {
                                            ++tasks;
                                            std::stop_source(stopper).request_stop();
                                        });
    CHECK((tasks == 1 && report.is_stopped && report.manifests_read < 3));
}

TEST_CASE("filters take dates, decimals, stored values and ranges") {
    const Lake lake(
        {.columns = {{"day", "date"}, {"price", "decimal(9,2)"}}, .partitioning = {{"identity", 1}, {"identity", 2}}});
    lake.writer.commit({{{.path = "data/a", .partition = {std::int64_t{1}, Decimal{150}}, .records = 1},
                         {.path = "data/b", .partition = {std::int64_t{2}, Decimal{-5}}, .records = 1}}});
    const auto kept = [&](const Filter& filter) { return base_names(tasks_of(lake.fs, lake.table(), {filter})); };
    CHECK(kept(column("day") == std::chrono::year{1970} / 1 / 3) == Names{"b"});
    CHECK(kept(column("price") == Decimal{150}) == Names{"a"});
    CHECK(kept(column("day") > Value(std::int64_t{1})) == Names{"b"});
    CHECK(kept(column("price").in(std::set<std::string>{"-0.05", "7"})) == Names{"b"});
    CHECK(error_of([] { return column("day") == Value(); }).kind() == ErrorKind::invalid_argument);
}

}  // namespace iceberg_tests
