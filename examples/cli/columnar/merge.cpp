#include <dredge/merge/columnar.hpp>

#include "columnar/rows.hpp"
#include "command.hpp"

#include <memory>

namespace dredge::cli {
namespace {

struct MergeArguments {
    std::vector<std::string> inputs;
    MergeOptions options;
    std::optional<std::uint64_t> memory;
    std::optional<std::string> spill_folder;
    std::optional<std::string> output;
};

void run_merge(Console& console, const MergeArguments& arguments) {
    MergeOptions options = arguments.options;
    options.threads = console.threads;
    options.memory_budget_bytes = arguments.memory.value_or(options.memory_budget_bytes);
    options.spill_folder = arguments.spill_folder.value_or("");
    if (options.key.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "name the key columns with --key");
    }
    const std::optional<Location> output = open_output(arguments.output);

    std::vector<BatchStream> changes;
    for (const std::string& input : arguments.inputs) {
        const Location file = open(input);
        changes.push_back(read_parquet(file.fs, file.path, console.threads));
    }
    const BatchStream base = changes.front();
    changes.erase(changes.begin());
    deliver_rows(console,
                 options.order_by.empty() ? merge_batches(Merger<CommitTime>{}, base, changes, options)
                                          : merge_batches(Merger<EventTime<>>{}, base, changes, options),
                 output, arguments.output);
}

void add_merge(Command& root) {
    const auto arguments = std::make_shared<MergeArguments>();
    MergeOptions& options = arguments->options;
    root.command("merge", "Apply Parquet change files to a Parquet base",
                 "dredge merge orders.parquet monday.parquet tuesday.parquet --key id --order-by ts -o new.parquet")
        .arguments("IN", arguments->inputs, "The base, whose keys are unique, then the changes, oldest first")
        .option("--key", options.key, "The columns that identify a row")
        .option("--order-by", options.order_by, "The event-time columns; without them the latest change wins")
        .flag("--partial", options.partial, "Keep the stored value of a column that a change file lacks")
        .option("--deleted-column", options.deleted_column, "A boolean column that marks deletes")
        .option("-o,--output", arguments->output, "A .parquet or .jsonl file; without it the first rows are shown")
        .size_option("--memory", arguments->memory, "Spill changes to disk past this size (default 2GiB)")
        .option("--spill-folder", arguments->spill_folder, "Where to spill (default TMPDIR)")
        .run([arguments](Console& console) { run_merge(console, *arguments); });
}

const CommandSet merge_commands{"merge", add_merge};

}  // namespace
}  // namespace dredge::cli
