#include <dredge/delta/read.hpp>
#include <dredge/iceberg/scan/rows.hpp>

#include "lake/delta_flags.hpp"
#include "lake/iceberg_flags.hpp"
#include "lake/rewriting.hpp"
#include "lake/rows.hpp"

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::cli {

namespace {

struct RowFlags {
    std::vector<std::string> columns;
    std::optional<std::string> output_name;

    /// `open` gives the rows.
    void add_to(Command& command, std::optional<std::string>& where, std::function<BatchStream(Console&)> open) {
        command.option("--where", where, "Only rows for which this is true")
            .option("--columns", columns, "Only these columns")
            .option("-o,--output", output_name, "Write the rows to this .parquet or .jsonl file")
            .run([this, open = std::move(open)](Console& console) {
                const std::optional<lake::RowOutput> output = open_output(output_name);
                deliver_rows(console, open(console), output);
            });
    }
};

}  // namespace

void add_delta_rows(Command& group) {
    static DeltaReadingFlags flags;
    static RowFlags rows;
    Command read = group.command("read", "Show or export a table's rows",
                                 "dredge delta read lake/orders --where \"status = 'open'\" -o open.parquet");
    flags.add_to(read);
    rows.add_to(read, flags.where, [](Console& console) {
        return delta::read_rows(flags.open_table(console), {flags.scan_options(), rows.columns});
    });
}

void add_iceberg_rows(Command& group) {
    static IcebergReadingFlags flags;
    static RowFlags rows;
    static std::optional<std::uint64_t> memory;
    Command read = group.command("read", "Show or export a table's rows, without the deleted ones",
                                 "dredge iceberg read lake/orders --where \"status = 'open'\" -o open.parquet");
    flags.add_to(read);
    read.size_option("--memory", memory, "Equality deletes take a quarter of this at a time; the default is 1GiB");
    rows.add_to(read, flags.where, [](Console& console) {
        iceberg::RowOptions options{flags.filter(), flags.snapshot, rows.columns};
        options.memory_bytes = memory.value_or(options.memory_bytes);
        options.uuids_as_text = !rows.output_name.value_or("").ends_with(".parquet");
        options.read = flags.read_options(console);
        const iceberg::TableHandle table = flags.open(console);
        return iceberg::read_rows(table.fs(), table.state(), options);
    });
}

}  // namespace dredge::cli
