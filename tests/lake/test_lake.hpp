#pragma once

#include <dredge/lake.hpp>
#include <dredge/testing/faulty_fs.hpp>
#include <dredge/testing/iceberg_table.hpp>

#include "delta/test_table.hpp"
#include "support/support.hpp"

#include <map>

namespace dredge::test {

using Paths = std::vector<std::string>;
using Contents = std::map<std::string, std::pair<std::string, Time>>;

/// "/lake/t" is a Delta table and "/lake/ice" an Iceberg one. Each has 40-day-old history and an orphan.
struct TestLake {
    DeltaTable delta;
    const ManualClock& clock = delta.clock;
    const AnyFs& fs = delta.fs;
    testing::IcebergTableWriter<AnyFs> iceberg{fs, clock, "/lake/ice"};

    explicit TestLake(const nlohmann::json& delta_properties = nlohmann::json::object()) : delta(delta_properties) {
        delta.append();
        delta.overwrite();
        delta.checkpoint();
        delta.append();
        delta.put("orphan.parquet");
        iceberg.append({"data/old.parquet"});
        iceberg.append({"data/new.parquet"}, {"data/old.parquet"});
        write_file(fs, "/lake/ice/data/orphan.parquet", "orphan");
        clock.advance(days{40});
    }

    [[nodiscard]] std::vector<lake::Table> tables() const { return lake::find_tables(fs, "/lake").tables; }

    [[nodiscard]] std::vector<lake::TableReceipt> sweep(const lake::SweepOptions& options = {}) const {
        return sweep_on(fs, options);
    }

    [[nodiscard]] std::vector<lake::TableReceipt> sweep_on(const AnyFs& storage,
                                                           const lake::SweepOptions& options) const {
        const auto found = lake::find_tables(storage, "/lake").tables;
        return lake::apply_sweep(clock, found, lake::plan_sweep(clock, found, options), options);
    }

    [[nodiscard]] Contents contents() const { return contents_of(delta.memory); }

    static Contents contents_of(const MemoryFs& memory) {
        Contents files;
        for (const std::string& path : memory.paths()) {
            files[path] = {read_file(memory, path), memory.stat(path)->modified};
        }
        return files;
    }

    /// Copies the Delta table to another folder.
    void copy_delta_to(const std::string& folder) const {
        for (const auto& [path, file] : contents()) {
            if (path.starts_with("/lake/t/")) {
                delta.memory.put(folder + path.substr(7), file.first, file.second);
            }
        }
    }
};

inline const Paths both_tables{"/lake/ice", "/lake/t"};

template <class Outcomes>
std::uint64_t total_bytes(const Outcomes& outcomes) {
    std::uint64_t bytes = 0;
    for (const auto& outcome : outcomes) {
        bytes += outcome.bytes();
    }
    return bytes;
}

}  // namespace dredge::test
