#pragma once

#include <dredge/hudi.hpp>
#include <dredge/hudi/detail/history.hpp>

#include "hudi/table_builder.hpp"
#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

namespace dredge::test {

inline constexpr std::array hudi_versions{6, 8, 9};

/// A table in memory at "t", and ways to read it.
struct HudiFixture {
    ManualClock clock{parse_time("2025-01-01T02:00")};  ///< After every `hudi_time`.
    MemoryFs memory{clock};
    AnyFs fs{memory};
    HudiBuilder table;
    Lines notices;

    explicit HudiFixture(int version = 8, const std::string& properties = "") : table(fs, "t", version, properties) {}

    [[nodiscard]] hudi::Table open(int as_of = 0) const {
        return hudi::open_table(fs, "t", {.as_of = as_of == 0 ? std::nullopt : std::optional(hudi_time(as_of))});
    }

    Lines rows(hudi::ReadOptions options, int as_of = 0) {
        notices.clear();
        options.on_notice = [&](const std::string& notice) { notices.push_back(notice); };
        return sorted_rows_of(hudi::read(fs, open(as_of), options));
    }

    /// Like "a=first b=second".
    std::string names(int as_of = 0, bool read_optimized = false) {
        std::string text;
        for (std::string row : rows({.columns = {"id", "name"}, .read_optimized = read_optimized}, as_of)) {
            std::erase_if(row, [](char letter) { return letter == '[' || letter == ']' || letter == '"'; });
            text += (text.empty() ? "" : " ") + row.replace(row.find(','), 1, "=");
        }
        return text;
    }

    Error failure(int as_of = 0) {
        return error_of([&] { rows({}, as_of); });
    }

    void remove(const std::string& path) const {
        const std::array<std::string_view, 1> names{std::string_view(path).substr(2)};
        REQUIRE(fs.remove("t", names)[0].outcome == Removal::Outcome::removed);
    }
};

/// Moves the completed instants before `end` into the history of a version 8 table.
inline void archive_before(HudiFixture& hudi, int end) {
    std::array<arrow::BinaryBuilder, 4> columns;
    for (const FileInfo& file : list_folder(hudi.fs, hudi.table.timeline())) {
        const auto instant = hudi::detail::parse_instant_name(file.name);
        if (instant && instant->time < hudi_time(end)) {
            const std::string path = join_path(hudi.table.timeline(), file.name);
            REQUIRE((columns[0].Append(instant->time) & columns[1].Append(instant->completion_time) &
                     columns[2].Append(instant->action) & columns[3].Append(read_file(hudi.fs, path)))
                        .ok());
            hudi.remove(path);
        }
    }
    const auto& bytes = arrow::binary();
    const auto schema =
        arrow::schema({{"instantTime", bytes}, {"completionTime", bytes}, {"action", bytes}, {"metadata", bytes}});
    const auto rows = arrow::Table::Make(
        schema, {*columns[0].Finish(), *columns[1].Finish(), *columns[2].Finish(), *columns[3].Finish()});
    hudi.table.instant("history/a.parquet", parquet_bytes(rows)).instant("history/unlisted.parquet", "half written");
    hudi.table.instant("history/manifest_1", R"({"files":[{"fileName":"a.parquet"}]})")
        .instant("history/_version_", "1");
}

}  // namespace dredge::test
