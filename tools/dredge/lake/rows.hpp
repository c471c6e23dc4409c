#pragma once

#include <dredge/codec/json_lines.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/lake/json.hpp>
#include <dredge/table/outputs.hpp>

#include "console.hpp"
#include "storage.hpp"

#include <optional>
#include <string>

// The output of the commands that give rows.
namespace dredge::cli {

/// Checks the name before any work is done.
inline std::optional<Location> open_output(const std::optional<std::string>& name) {
    if (!name) {
        return std::nullopt;
    }
    if (!name->ends_with(".parquet") && !name->ends_with(".jsonl")) {
        throw Error(ErrorKind::invalid_argument, *name, "the output's name must end in .parquet or .jsonl");
    }
    Location output = open(*name);
    require_outside_tables(output.fs, output.path);
    return output;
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

/// Writes the rows to `output`, or shows the first of them if there is none. `name` is as the user gave it.
inline void deliver_rows(Console& console, const BatchStream& batches, const std::optional<Location>& output,
                         const std::optional<std::string>& name) {
    if (!output) {
        show_rows(console, batches);
        return;
    }
    const BatchStream stoppable(batches.name(), batches.schema(), [&, stop = Console::stop_on_signal()] {
        if (stop.stop_requested()) {
            throw Error(ErrorKind::cancelled, output->path, "stopped; nothing was written");
        }
        return batches.next();
    });
    const std::uint64_t rows = name->ends_with(".jsonl")
                                   ? write_json_lines(output->fs, output->path, stoppable, console.threads)
                                   : write_parquet(output->fs, output->path, stoppable, console.threads);
    if (console.json) {
        Console::print(
            lake::as_json(RowReport{.rows = rows, .columns = batches.schema()->field_names(), .output = output->path}));
    } else {
        Console::line("Wrote " + format_count(rows, "row") + " to " + output->path);
    }
}

}  // namespace dredge::cli
