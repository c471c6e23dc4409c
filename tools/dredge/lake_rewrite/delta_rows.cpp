#include <dredge/delta/read.hpp>

#include "lake/delta_flags.hpp"
#include "lake/rewriting.hpp"
#include "lake/rows.hpp"

#include <optional>
#include <string>
#include <vector>

namespace dredge::cli {

void add_delta_rows(Command& group) {
    static DeltaReadingFlags flags;
    static std::vector<std::string> columns;
    static std::optional<std::string> output_name;

    Command read = group.command("read", "Show or export a table's rows",
                                 "dredge delta read lake/orders --where \"status = 'open'\" -o open.parquet");
    flags.add_to(read);
    read.option("--where", flags.where, "Only rows for which this is true")
        .option("--columns", columns, "Only these columns")
        .option("-o,--output", output_name, "Write the rows to this .parquet or .jsonl file")
        .run([](Console& console) {
            const std::optional<Location> output = open_output(output_name);
            deliver_rows(console, delta::read_rows(flags.open_table(console), {flags.scan_options(), columns}), output,
                         output_name);
        });
}

}  // namespace dredge::cli
