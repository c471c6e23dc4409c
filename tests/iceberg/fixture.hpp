#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/testing/iceberg_catalog.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include "support/support.hpp"

#include <set>

namespace iceberg_tests {

using namespace dredge;
using namespace dredge::iceberg;
using namespace std::chrono_literals;
using std::chrono::days;
using test::error_of;
using test::mentions;
using Json = nlohmann::json;
using Names = std::vector<std::string>;
using Ids = std::vector<std::int64_t>;
using Writer = testing::IcebergTableWriter<AnyFs>;
using Mock = testing::MockCatalog<AnyFs>;

inline std::vector<ScanTask> tasks_of(const AnyFs& fs, const Table& table, const ScanOptions& options) {
    std::vector<ScanTask> tasks;
    plan_scan(fs, table, options, [&](ScanTask&& task) { tasks.push_back(std::move(task)); });
    return tasks;
}

inline Names sorted(Names names) {
    std::ranges::sort(names);
    return names;
}

inline Names base_names(const std::vector<ScanTask>& tasks) {
    Names names;
    for (const ScanTask& task : tasks) {
        names.emplace_back(dredge::detail::base_name(task.file.path));
    }
    return sorted(names);
}

inline Names paths_of(const Plan& plan) {
    Names paths;
    for (const Stage& stage : plan.stages) {
        std::ranges::transform(stage, std::back_inserter(paths), &PlannedFile::path);
    }
    return sorted(paths);
}

inline std::uint64_t files_held(const Findings& findings, std::string_view reason) {
    const auto held =
        std::ranges::find_if(findings.held, [&](const Held& each) { return mentions(each.reason, reason); });
    return held == findings.held.end() ? 0 : held->files;
}

/// A path table at /w/t in memory, on a clock that stands still.
struct Lake {
    static constexpr const char* root = "/w/t";

    ManualClock clock{parse_time("2025-06-01")};
    MemoryFs memory{clock};
    AnyFs fs{memory};
    Mock catalog{fs};
    Writer writer;

    explicit Lake(testing::IcebergTableSpec spec = {}) : writer(fs, clock, root, without_waits(std::move(spec))) {}

    static testing::IcebergTableSpec without_waits(testing::IcebergTableSpec spec) {
        spec.properties["commit.retry.min-wait-ms"] = "0";
        return spec;
    }

    [[nodiscard]] Table table() const { return writer.table(); }
    [[nodiscard]] bool has(std::string_view path) const { return fs.stat(join_path(root, path)).has_value(); }
    void put(std::string_view path, std::string_view content = "x") const {
        write_file(fs, join_path(root, path), content);
    }
    void erase(std::string_view path) const {
        REQUIRE(fs.remove(root, {&path, 1})[0].outcome == Removal::Outcome::removed);
    }

    void set_property(const std::string& key, const std::string& value) const {
        writer.edit([&](Json& document) { document["properties"][key] = value; });
    }

    [[nodiscard]] Names kept_by(std::string_view sql) const {
        return base_names(tasks_of(fs, table(), {.filter = parse_filter(sql)}));
    }

    [[nodiscard]] Names data_files() const {
        Names names;
        for (const FileInfo& file : list_folder(fs, join_path(root, "data"))) {
            names.push_back(file.name);
        }
        return names;
    }

    [[nodiscard]] Ids snapshot_ids() const {
        Ids ids;
        std::ranges::transform(table().metadata().snapshots, std::back_inserter(ids), &Snapshot::id);
        return ids;
    }

    /// Every snapshot plans, and all of its files are there.
    [[nodiscard]] bool is_whole() const {
        const Table now = table();
        bool whole = true;
        for (const Snapshot& snapshot : now.metadata().snapshots) {
            for_each_file(fs, now, read_manifests(fs, now, snapshot),
                          [&](ContentFile&& file) { whole = whole && fs.stat(file.path); }, {.threads = 1});
        }
        return whole;
    }

    /// Snapshots 1 to `count`, a day apart, each replacing the file of the one before. Then ten days pass.
    void overwrite_daily(int count) const {
        for (int i = 1; i <= count; ++i) {
            writer.append({"data/f" + std::to_string(i)}, {"data/f" + std::to_string(i - 1)});
            clock.advance(days{1});
        }
        clock.advance(days{10});
    }

    Receipt expire(const ExpiryOptions& options = {}, const ApplyOptions& apply_options = {}) const {
        return expire_snapshots(fs, clock, catalog, root, options, apply_options);
    }
    [[nodiscard]] Plan expiry_plan(const ExpiryOptions& options = {}) const {
        return plan_expiry(fs, clock, catalog, root, options);
    }
    [[nodiscard]] Plan orphan_plan(const OrphanOptions& options = {}) const {
        return plan_orphan_removal(fs, clock, catalog, root, options);
    }
};

}  // namespace iceberg_tests
