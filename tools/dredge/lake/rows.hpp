#pragma once

#include <dredge/lake/frontend/rows.hpp>
#include <dredge/lake/json.hpp>

#include "console.hpp"
#include "storage.hpp"

#include <optional>
#include <string>

// The output of the commands that give rows.
namespace dredge::cli {

/// Checks the name before any work is done.
inline std::optional<lake::RowOutput> open_output(const std::optional<std::string>& name) {
    return name ? std::optional(lake::RowOutput(stores(), *name)) : std::nullopt;
}

inline std::string cell_text(const Json& value) {
    constexpr std::size_t longest = 48;
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (text.size() > longest) {
        std::size_t end = longest - 3;
        while ((static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) {
            --end;  // Not inside a character.
        }
        text = text.substr(0, end) + "...";
    }
    return text;
}

/// Shows the first rows, and counts them all.
inline void show_rows(const Console& console, const BatchStream& batches) {
    const RowReport report = sample_rows(batches, 20);
    const Json document = lake::as_json(report);
    if (console.json) {
        Console::print(document);
        return;
    }
    Rows table{report.columns};
    for (const Json& row : document["first_rows"]) {
        std::ranges::transform(row, std::back_inserter(table.emplace_back()), cell_text);
    }
    Console::table(table);
    Console::line(format_count(report.rows, "row") +
                  (report.rows > report.first_lines.size() ? "; write them all with -o FILE" : ""));
}

/// Writes the rows to `output`, or shows the first of them if there is none.
inline void deliver_rows(Console& console, const BatchStream& batches, const std::optional<lake::RowOutput>& output) {
    if (!output) {
        show_rows(console, batches);
        return;
    }
    const RowReport report = output->write(batches, console.threads, Console::stop_on_signal());
    if (console.json) {
        Console::print(lake::as_json(report));
    } else {
        Console::line("Wrote " + format_count(report.rows, "row") + " to " + report.output);
    }
}

}  // namespace dredge::cli
