#include "nightly/night.hpp"

#include <regex>

namespace dredge::test {
namespace {

/// Like "30 days (p.toml, line 3)".
std::string shown_setting(const lake::TableSettings& table, std::string_view name) {
    const auto found = std::ranges::find(table.settings, name, &Setting::name);
    return found == table.settings.end() ? "absent" : found->value + " (" + found->origin + ")";
}

TEST_CASE("a mistake in a policy is an error with its line and a suggestion") {
    const std::vector<std::array<std::string, 3>> mistakes{
        {"[defaults]\nretension = '7d'", "line 3", "did you mean 'retention'"},
        {"[default]\n", "line 2", "did you mean 'defaults'"},
        {"retention = '7d'", "line 2", "belongs under [defaults]"},
        {"[defaults]\n\njobs = ['vacum']", "line 4", "did you mean 'vacuum'"},
        {"[defaults]\njobs = 'vacuum'", "line 3", "takes a list"},
        {"[defaults]\nretention = 7", "line 3", R"(retention = "7d")"},
        {"[defaults]\nretention = '7'", "line 3", R"(retention = "7d")"},
        {"[defaults]\nretention = 7d", "line 3", "in straight quotes"},
        {"[defaults]\ntarget_size = 'large'", "line 3", R"(target_size = "128MiB")"},
        {"[defaults]\ntarget_size = 0", "line 3", "at least 1"},
        {"[defaults]\npurge = 'yes'", "line 3", "purge = true"},
        {"[defaults]\nmin_files = 2.5", "line 3", "min_files = 5"},
        {"[defaults]\nsort_by = 'id'", "line 3", R"(sort_by = ["a", "b"])"},
        {"[defaults]\nwhere = 'id ='", "line 3", "in where"},
        {"[defaults]\nforce = true", "line 3", R"(force = ["retention"])"},
        {"[defaults]\nforce = ['orphans_age']", "line 3", "did you mean 'orphan_age'"},
        {"[defaults]\nkeep_commits = 1\nkeep_for = '1d'", "line 3", "cannot stand beside"},
        {"[defaults]\nmax_time = '1h'", "line 3", "belongs under [budget]"},
        {"[budget]\nmax_rewrites = '1GiB'", "line 3", "did you mean 'max_rewrite'"},
        {"[budget]\nmax_deleted_files = -1", "line 3", "a count"},
        {"[budget]\nmax_time = 2", "line 3", R"(like "2h")"},
        {"[defaults]\ngröße = 1", "line 3", "saw 'ö'"},
        {"[=]", "line 2", "saw '='"},
        {"[[ tables]]", "line 2", "needs a pattern"},
        {"[tables]\nmatch = 'a'", "line 2", "two brackets"},
        {"[[tables]]\nretention = '9d'", "line 2", "needs a pattern"},
        {"[[tables]]\nmatches = 'a'", "line 3", "did you mean 'match'"},
        {"[[tables]]\nmatch = ''", "line 3", "is empty"},
    };
    for (const auto& mistake : mistakes) {
        const Error error = error_of([&] { return policy_of(mistake[0]); });
        INFO(mistake[0], " gives: ", std::string(error.what()));
        CHECK(error.kind() == ErrorKind::invalid_argument);
        CHECK((mentions(error, "p.toml, " + mistake[1] + ":") && mentions(error, mistake[2])));
    }
    const auto parse = [](const char* text) {
        return error_of([&] { return lake::parse_policy(text, "p.toml", {}); });
    };
    CHECK(parse("format_version = 2\nnew_key = 1").kind() == ErrorKind::unsupported);
    CHECK(mentions(parse("[defaults]"), "format_version = 1"));
}

TEST_CASE("a later rule beats an earlier one, which beats the defaults, which beat the table") {
    const TestLake lake(nlohmann::json{{"delta.logRetentionDuration", "60 days"}, {"delta.targetFileSize", "1mb"}});
    const auto policy = policy_of(R"([[tables]]
match = "t"
retention = "10d"
sort_by = ["a"]
[[tables]]
match = ["nothing", "t*"]
retention = "20d"
zorder_by = ["b", "c"]
[defaults]
jobs = ["cleanup", "vacuum", "compact", "expire"]
retention = "9d"
)");
    const lake::PolicyCheck check = lake::check_policy(*policy, Night{lake.fs, lake.clock}.lake());
    const lake::TableSettings& delta = check.tables.at(1);
    CHECK(shown_setting(check.tables.at(0), "retention") == "9 days (p.toml, line 12)");
    CHECK(shown_setting(check.tables.at(0), "keep_last") == "1 (default)");
    CHECK(shown_setting(delta, "jobs") == "compact, vacuum, cleanup (p.toml, line 11)");
    CHECK(shown_setting(delta, "retention") == "20 days (p.toml, line 8)");
    CHECK(shown_setting(delta, "log_retention") == "60 days (table property delta.logRetentionDuration)");
    CHECK(shown_setting(delta, "target_size") == "1mb (table property delta.targetFileSize)");
    CHECK(shown_setting(delta, "zorder_by") == "b, c (p.toml, line 9)");
    CHECK(shown_setting(delta, "sort_by") == "absent");
    CHECK(check.notices == Paths{"The pattern 'nothing' (p.toml, line 7) matches no table."});
}

TEST_CASE("a policy lifts a minimum age only for the keys that it forces") {
    const std::string ages = "[defaults]\nretention = '1h'\nlog_retention = '1h'\norphan_age = '1h'\n";
    const TestLake lake;
    const Night night{lake.fs, lake.clock};
    const Contents before = lake.contents();
    const lake::SweepOutcome refused = night.sweep(ages, {});
    CHECK(refused.count(lake::Outcome::refused) == 2);
    CHECK(mentions(setback_of(refused.plans[0], "expire").reason.text, R"(force = ["retention"])"));
    CHECK(mentions(setback_of(refused.plans[0], "orphans").reason.text, R"(force = ["orphan_age"])"));

    const lake::SweepOutcome partly = night.sweep(ages + "force = ['retention']");
    CHECK(setback_of(partly.receipts[0], "orphans").outcome == lake::Outcome::refused);
    CHECK(setback_of(partly.receipts[1], "cleanup").outcome == lake::Outcome::refused);
    CHECK((lake.fs.stat("/lake/ice/data/orphan.parquet") && lake.delta.has(DeltaTable::log_path(0))));
    CHECK_FALSE((lake.fs.stat("/lake/ice/data/old.parquet") || lake.delta.has("f1.parquet")));
    const Setting& retention = partly.receipts[1].jobs.at(0).receipt.settings.at(0);
    CHECK((retention.value == "1 hour" && retention.origin == "p.toml, line 3"));

    CHECK(night.sweep(ages + "force = ['retention', 'log_retention', 'orphan_age']").outcome() == lake::Outcome::done);
    CHECK_FALSE((lake.fs.stat("/lake/ice/data/orphan.parquet") || lake.delta.has(DeltaTable::log_path(0))));
}

TEST_CASE("no table keeps less than the minimum retention, whatever it or its branches say") {
    const TestLake lake(
        nlohmann::json{{"delta.deletedFileRetentionDuration", "0 seconds"}, {"delta.logRetentionDuration", "1 day"}});
    lake.iceberg.edit([](auto& metadata) {
        metadata["refs"]["main"]["max-snapshot-age-ms"] = 1;
        metadata["refs"]["old"] = {{"type", "tag"}, {"snapshot-id", 1}, {"max-ref-age-ms", 1}};
    });
    const Night night{lake.fs, lake.clock};
    for (const char* rest : {"", "retention = '0s'\nforce = ['retention']"}) {
        CHECK(night.sweep(std::string("[defaults]\nmin_retention = '41d'\n") + rest).outcome() !=
              lake::Outcome::refused);
        CHECK(readable_versions(lake.fs, "/lake/t").size() == 4);
        CHECK((lake.iceberg.table().metadata().snapshots.size() == 2 &&
               lake.iceberg.table().metadata().refs.contains("old")));
    }
    night.sweep("[defaults]\nmin_retention = '39d'");
    CHECK((!lake.delta.has("f1.parquet") && lake.iceberg.table().metadata().snapshots.size() == 1));
}

TEST_CASE("a retention longer than the log's keeps the log too, so that the next vacuum is not refused") {
    const TestLake lake;
    const Night night{lake.fs, lake.clock};
    for (int day = 0; day < 3; ++day, lake.clock.advance(days{1})) {
        CHECK(night.sweep("[defaults]\nretention = '60d'").count(lake::Outcome::refused) == 0);
    }
    CHECK(readable_versions(lake.fs, "/lake/t").size() == 4);
}

TEST_CASE("a policy's retention for a clone keeps the files of its old versions in their own table") {
    const TestLake lake;
    DeltaTable clone(lake.clock, lake.delta.memory, "/lake/clone", nlohmann::json::object(), {});
    clone.commit({DeltaTable::add("/lake/t/f1.parquet")});
    clone.commit({clone.remove("/lake/t/f1.parquet")});
    lake.clock.advance(days{10});
    const Night night{lake.fs, lake.clock};
    night.sweep("[[tables]]\nmatch = 'clone'\nretention = '11d'");
    CHECK(lake.delta.has("f1.parquet"));
    night.sweep("[[tables]]\nmatch = 'clone'\nretention = '9d'");
    CHECK_FALSE(lake.delta.has("f1.parquet"));
}

TEST_CASE("jobs that are given for one run replace the defaults, and a table's own list still narrows them") {
    const TestLake lake;
    lake::Policy policy = *policy_of(
        "[defaults]\njobs = ['cleanup']\ntrash_retention = '1d'\n[[tables]]\nmatch = 'ice'\njobs = ['expire']");
    const auto jobs_of = [&](std::size_t table) {
        return lake::check_policy(policy, Night{lake.fs, lake.clock}.lake()).tables.at(table).settings.at(0).value;
    };
    CHECK((jobs_of(0) == "empty-trash, expire" && jobs_of(1) == "empty-trash, cleanup"));
    policy.only_jobs = {{"orphans", "checkpoint", "vacuum"}};
    CHECK((jobs_of(0) == "none" && jobs_of(1) == "vacuum, checkpoint"));
}

TEST_CASE("a drafted policy is valid, also with every setting switched on, whatever its tables are called") {
    const TestLake lake;
    for (const char* name : {"/lake/a [b]*\"c\"\nformat_version = 9", "/lake/caf\xE9"}) {
        lake.copy_delta_to(name);
    }
    const lake::Lake found = Night{lake.fs, lake.clock}.lake();
    const std::vector<lake::AnyJob> jobs = lake::sweep_jobs(lake::rewrite_jobs());
    const std::string draft = lake::draft_policy(found, jobs);
    CHECK(lake::parse_policy(draft, "", jobs).rules.size() == 1);
    const lake::Policy all =
        lake::parse_policy(std::regex_replace(draft, std::regex(R"(\n# (\[\[|[a-z_]+ = ))"), "\n$1"), "", jobs);
    const lake::PolicyCheck check = lake::check_policy(all, found);
    CHECK((all.rules.size() == 5 && check.notices.empty()));
    CHECK(std::ranges::none_of(check.tables, [](const lake::TableSettings& table) { return table.error.has_value(); }));
}

}  // namespace
}  // namespace dredge::test
