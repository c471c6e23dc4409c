#pragma once

#include <dredge/hudi.hpp>

#include "hudi/table_builder.hpp"
#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

namespace dredge::test {

inline constexpr std::array hudi_versions{6, 8, 9};

/// A table in memory at "t", and ways to read it.
struct HudiFixture {
    AnyFs fs{MemoryFs{}};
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

}  // namespace dredge::test
