#pragma once

#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/core/apply.hpp>
#include <dredge/hudi/compact.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include "hudi/fixture.hpp"

#include <functional>
#include <set>
#include <string>

namespace dredge::test {

inline constexpr const char* metadata_table_on = "hoodie.table.metadata.partitions=column_stats,files\n";
inline constexpr const char* hudi_lock_path = "t/.hoodie/.locks/table_lock.json";
inline const hudi::Writers no_writers{.are_stopped = true};
inline const hudi::Writers scheduling_writers{.only_schedule = true};

/// A table whose timeline is in UTC, and its services.
struct ServicedHudi : HudiFixture {
    explicit ServicedHudi(int version = 8, const std::string& properties = "")
        : HudiFixture(version, "hoodie.table.timeline.timezone=UTC\n" + properties) {}

    /// Bases of the row "a" at 1, 3, 5 and so on, and a log after each.
    void write_slices(int count) {
        for (int time = 1; time < 2 * count; time += 2) {
            table.base(time, {{"a", time, std::to_string(time)}}).commit(time, "commit");
            table.log(time + 1, avro_block(time + 1, {{"a", time + 1, std::to_string(time + 1)}})).commit(time + 1);
        }
    }

    void add_lock(const std::string& owner = "writer", Duration held_for = Duration{-1000}) const {
        const nlohmann::json lease{
            {"owner", owner}, {"validUntil", (clock.now() + held_for).time_since_epoch().count()}, {"expired", false}};
        write_file(fs, hudi_lock_path, lease.dump());
    }

    [[nodiscard]] Plan plan(const hudi::CleanOptions& options) const {
        return hudi::plan_clean(fs, clock, "t", options);
    }

    Receipt clean(hudi::CleanOptions options, const ApplyOptions& how = {}) const {  // NOLINT(modernize-use-nodiscard)
        options.writers.are_stopped = true;
        clock.advance(std::chrono::seconds{1});
        return hudi::clean(fs, clock, "t", options, how);
    }

    hudi::CompactionReport compact(hudi::CompactOptions options = {}) const {  // NOLINT(modernize-use-nodiscard)
        options.writers.are_stopped = true;
        clock.advance(std::chrono::seconds{1});
        return hudi::compact(fs, clock, "t", options);
    }

    /// The storage, on which `racer` acts once, just before the first file with this in its path is created.
    [[nodiscard]] AnyFs racing_at(const std::string& part, std::function<void()> racer) const {
        const testing::FaultyFs faulty(memory);
        faulty.script().on_each([part, racer = std::make_shared<std::function<void()>>(std::move(racer))](
                                    testing::Operation operation, std::string_view path) {
            if (operation == testing::Operation::create && mentions(path, part) && *racer) {
                std::exchange(*racer, nullptr)();
            }
            return testing::Fault::none;
        });
        return AnyFs(faulty);
    }

    /// Like "clean inflight", for each instant that is not a write of the builder's.
    [[nodiscard]] Lines services() const {
        Lines lines;
        for (const hudi::Instant& instant : open().timeline) {
            if (instant.time > hudi_time(3599) || instant.state != hudi::InstantState::completed) {
                lines.push_back(instant.action + " " + std::string(to_string(instant.state)));
            }
        }
        return lines;
    }

    /// The numbers of the builder's bases that are stored, like "3 5".
    [[nodiscard]] std::string bases() const {
        std::string text;
        for (const std::string& path : memory.paths()) {
            if (path.ends_with("000.parquet") && mentions(path, "_2025010100")) {
                text += (text.empty() ? "" : " ") + std::to_string(std::stoi(path.substr(path.size() - 13, 2)));
            }
        }
        return text;
    }

    [[nodiscard]] Lines paths_with(std::string_view part) const {
        Lines paths = memory.paths();
        std::erase_if(paths, [&](const std::string& path) { return !mentions(path, part); });
        return paths;
    }

    [[nodiscard]] nlohmann::json record(std::string_view ending) const {
        Lines paths = memory.paths();
        std::erase_if(paths, [&](const std::string& path) { return !path.ends_with(ending); });
        REQUIRE(!paths.empty());
        return hudi::detail::read_metadata(fs, paths.back());
    }

    /// All but the file's name, which a compaction changes.
    Lines lasting_columns(bool read_optimized = false) {
        Lines columns = hudi::read(fs, open()).schema()->field_names();
        std::erase(columns, "_hoodie_file_name");
        return rows({.columns = columns, .read_optimized = read_optimized});
    }
};

inline std::set<std::string_view> codes_of(const std::vector<Held>& held) {
    std::set<std::string_view> codes;
    for (const Held& each : held) {
        codes.insert(each.code.name());
    }
    return codes;
}

}  // namespace dredge::test
