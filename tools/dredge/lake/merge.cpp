#include <dredge/merge/files.hpp>

#include "command.hpp"
#include "lake/groups.hpp"
#include "lake/rows.hpp"

#include <memory>

namespace dredge::cli {
namespace {

struct MergeArguments {
    std::vector<std::string> inputs;
    MergeOptions options;
    std::vector<std::string> deleted_when;
    std::optional<std::string> delimiter;
    std::optional<std::uint64_t> memory;
    std::optional<std::string> spill_folder;
    std::optional<std::string> output;
};

DeletedWhen parse_marker(const std::string& text) {
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos || sign == 0 || sign + 1 == text.size()) {
        throw Error(ErrorKind::invalid_argument, "", "--deleted-when takes a column and a value, like op=D");
    }
    return {text.substr(0, sign), text.substr(sign + 1)};
}

char parse_delimiter(const std::string& text) {
    if (text == "tab" || text == "\\t") {
        return '\t';
    }
    if (text.size() != 1 || text == "\"" || text == "\n" || text == "\r") {
        throw Error(ErrorKind::invalid_argument, "", "--delimiter takes one character, or the word tab");
    }
    return text.front();
}

void run_merge(Console& console, const MergeArguments& arguments) {
    MergeOptions options = arguments.options;
    options.threads = console.threads;
    options.memory_budget_bytes = arguments.memory.value_or(options.memory_budget_bytes);
    options.spill_folder = arguments.spill_folder.value_or("");
    std::ranges::transform(arguments.deleted_when, std::back_inserter(options.deleted_when), parse_marker);
    if (options.key.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "name the key columns with --key");
    }
    const std::optional<lake::RowOutput> output = open_output(arguments.output);

    FileMerge merge(
        {.merge = options,
         .delimiter = arguments.delimiter ? std::optional(parse_delimiter(*arguments.delimiter)) : std::nullopt,
         .progress = Console::progress_bar("Merging"),
         .stop = Console::stop_on_signal()});
    for (const std::string& input : arguments.inputs) {
        const Location location = open(input);
        merge.add(location.fs, location.path);
    }
    if (output) {
        merge.require_outside_inputs(output->place().path);
    }
    deliver_rows(console, merge.rows(), output);
}

}  // namespace

void add_merge(Command& root) {
    const auto arguments = std::make_shared<MergeArguments>();
    MergeOptions& options = arguments->options;
    root.command("merge", "Apply change files to a base: Parquet, CSV, JSON Lines or folders of them",
                 "dredge merge orders.parquet monday.parquet tuesday.parquet --key id --order-by ts -o new.parquet")
        .arguments("IN", arguments->inputs, "The base, whose keys are unique, then the changes, oldest first")
        .option("--key", options.key, "The columns that identify a row")
        .option("--order-by", options.order_by, "The event-time columns; without them the latest change wins")
        .flag("--partial", options.partial, "Keep the stored value of a column that a change file lacks")
        .option("--deleted-column", options.deleted_column, "A boolean column that marks deletes")
        .option("--deleted-when", arguments->deleted_when,
                "A column and the value that marks a delete in it, like op=D")
        .option("--delimiter", arguments->delimiter, "Of CSV: one character, or tab (default a comma)")
        .option("-o,--output", arguments->output, "A .parquet or .jsonl file; without it the first rows are shown")
        .size_option("--memory", arguments->memory, "Spill changes to disk past this size (default 2GiB)")
        .option("--spill-folder", arguments->spill_folder, "Where to spill (default TMPDIR)")
        .run([arguments](Console& console) { run_merge(console, *arguments); });
}

}  // namespace dredge::cli
