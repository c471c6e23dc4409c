#include <dredge/fs/stores.hpp>
#include <dredge/lake/jobs/rewrites.hpp>
#include <dredge/lake/json.hpp>

#include "lake/flags.hpp"
#include "lake/rewriting.hpp"
#include "plans.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace dredge::cli {

namespace {

void show_groups(const Console& console, const Json& groups) {
    constexpr std::size_t most_groups = 20;
    Rows rows;
    std::size_t shown = 0;
    for (const Json& group : groups) {
        if (++shown > most_groups && !console.verbose) {
            rows.push_back({fmt::format("and {} more; see --verbose", groups.size() - most_groups)});
            break;
        }
        const auto partition = group["partition"].get<std::string>();
        rows.push_back({partition.empty() ? "(whole table)" : partition, format_count(group["files_in"], "file"),
                        format_bytes(group["bytes_in"]), "->", format_count(group["files_out"], "file"),
                        format_bytes(group["bytes_out"]), group["reason"]});
        for (const Json& path : console.verbose ? group["inputs"] : Json::array()) {
            rows.push_back({"  " + path.get<std::string>()});
        }
    }
    Console::table(rows, "lrrlrr");
}

void show_conflicts(const Json& conflicts) {
    Rows rows;
    for (const Json& conflict : conflicts) {
        rows.push_back({conflict["path"], conflict["reason"]});
    }
    if (!rows.empty()) {
        Console::heading("Dropped " + format_count(rows.size(), "group") +
                         " because of other writers; run again for them");
        Console::table(rows);
    }
}

void show_rewrite(Console& console, const lake::JobOutcome& outcome) {
    const Findings& findings =
        outcome.receipt ? static_cast<const Findings&>(outcome.receipt->receipt) : outcome.plan->plan;
    const lake::Change& change = (outcome.receipt ? outcome.receipt->change : outcome.plan->change).value();
    std::ranges::for_each(findings.notices, Console::notice);
    console.exit_status = !outcome.receipt || outcome.receipt->receipt.ok() ? console.exit_status : 1;
    if (console.json) {
        Console::print(as_json(outcome));
        return;
    }
    Console::heading(findings.root);
    show_groups(console, change.fields.value("groups", Json::array()));
    Console::heading(change.summary);
    show_conflicts(change.fields.value("conflicts", Json::array()));
    show_held(console, findings);
    if (outcome.receipt) {
        show_ending(console, outcome.receipt->receipt);
    } else if (change.is_needed) {
        Console::line("Nothing was changed. Add --apply to carry this out.");
    }
}

template <class Job>
struct RewriteCommand {
    Job job{};
    TableFlags target{};
    lake::JobRequest request{};

    /// Comes after the job's own flags.
    void add_to(Command& command) {
        if constexpr (Job::format == RootKind::iceberg) {
            target.add_to(command, job.options.ignore_totals);
        } else {
            command.argument("TABLE", target.table, "A path or a URL");
        }
        if constexpr (requires { job.options.conditional_writers; }) {
            command
                .flag("--conditional-writers", job.options.conditional_writers,
                      "Your word that every writer of this table creates commits only if they are absent")
                .flag("--no-writers", job.options.no_writers, "Your word that no writer runs meanwhile");
        }
        command.flag("--apply", request.intent.apply, "Carry the plan out, instead of showing it")
            .option("--save-plan", request.intent.save_plan, "Write the plan to this file, for 'dredge apply'")
            .run([this](Console& console) {
                prepare_for_rewrites(!is_local(target.table) || target.catalog.url);
                request.on_start = [&] { return console.apply_options("Rewriting"); };
                show_rewrite(console, spelt(target.start(console).run(job, target.table, request)));
            });
    }
};

template <class Options>
void add_budget_flags(Command& command, Options& options) {
    command
        .size_option("--memory", options.memory,
                     "What a sort, a merge or a set of deleted keys may use; the default is 1GiB")
        .option("--spill-folder", options.spill_folder,
                "Where they spill; the default is the system's temporary folder")
        .size_option("--max-rewrite", options.max_rewrite, "Rewrite at most this much")
        .flag("--no-verify", options.no_verify, "Do not read the new files back");
}

template <class Options>
void add_compaction_flags(Command& command, Options& options, const std::string& usual_size) {
    command.alias("optimize")
        .size_option("--target-size", options.target_size, "Of new files; the default is " + usual_size)
        .option("--min-files", options.min_files,
                "The fewest small files worth merging in a partition; the default is 2")
        .option("--where", options.where, "Take only files that may hold such a row; it never chooses rows")
        .flag("--purge", options.purge, "Also rewrite every file that holds a deleted row or a dropped column")
        .option("--sort-by", options.sort_by, "Sort each partition by these columns")
        .option("--zorder-by", options.zorder_by,
                "Order each partition so that filters on any of these columns skip files");
    add_budget_flags(command, options);
}

}  // namespace

/// A rewrite frees a batch of inputs and reads the next. Left alone, glibc would fault all of it in again each time.
/// A store is read by many threads in turn, and each would keep a heap of its own.
/// Arrow's own allocator keeps about as much again as is in use, which --memory cannot afford.
void prepare_for_rewrites([[maybe_unused]] bool is_on_store) {
    ::setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);  // NOLINT(concurrency-mt-unsafe): no thread has started yet.
#ifdef __GLIBC__
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe)
    ::mallopt(M_TRIM_THRESHOLD, 64 << 20);  // NOLINT(concurrency-mt-unsafe)
    if (is_on_store) {
        ::mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe)
    }
#endif
}

void add_iceberg_rewrites(Command& group) {
    static RewriteCommand<lake::CompactIceberg> compaction;
    Command compact =
        group.command("compact", "Merge small files, apply deletes, and tidy the delete files that are left",
                      "dredge iceberg compact sales.orders --catalog https://catalog.example.com --apply");
    add_compaction_flags(compact, compaction.job.options, "write.target-file-size-bytes, or 512MiB");
    compaction.add_to(compact);

    static RewriteCommand<lake::CompactManifests> merging;
    Command merge = group.command("compact-manifests", "Merge small manifests, in the order of their partitions",
                                  "dredge iceberg compact-manifests lake/orders --apply");
    merge
        .size_option("--target-size", merging.job.options.target_size,
                     "Of new manifests; the default is commit.manifest.target-size-bytes, or 8MiB")
        .option("--min-files", merging.job.options.min_files,
                "The fewest small manifests worth merging; the default is 2")
        .flag("--purge", merging.job.options.purge, "Also rewrite every manifest that still describes a removed file");
    merging.add_to(merge);
}

void add_hudi_rewrites(Command& group) {
    static RewriteCommand<lake::CompactHudi> compaction;
    lake::CompactHudi::Options& options = compaction.job.options;
    Command compact =
        group.command("compact", "Merge logs into new base files: run the scheduled compactions, or schedule one",
                      "dredge hudi compact s3://lake/trips --no-writers --apply");
    add_hudi_writer_flags(compact, options.no_writers, options.time_zone);
    compact
        .flag("--writers-only-schedule", options.writers_only_schedule,
              "Your word that live writers schedule compactions, but never run one")
        .flag("--drop-metadata-table", options.drop_metadata_table,
              "Delete Hudi's metadata table, which Dredge cannot update; the next writer builds it again")
        .option("--read-by", options.read_by, "Which Hudi reads a table of version 6: 0.x or 1.x");
    add_budget_flags(compact, options);
    compaction.add_to(compact);
}

void add_delta_rewrites(Command& group) {
    static RewriteCommand<lake::CompactDelta> compaction;
    Command compact = group.command("compact", "Merge small files, and check the new ones before they are committed",
                                    "dredge delta compact s3://lake/orders --where \"day >= '2025-03-01'\" --apply");
    add_compaction_flags(compact, compaction.job.options, "delta.targetFileSize, or 256MiB");
    compaction.add_to(compact);

    static RewriteCommand<lake::RestoreDelta> restoration;
    Command restore = group.command("restore", "Commit a new version that is as an older one was",
                                    "dredge delta restore lake/orders --to 41 --apply");
    restore.option("--to", restoration.job.options.to, "The version to go back to");
    restoration.add_to(restore);

    static RewriteCommand<lake::TouchDelta> touching;
    Command touch =
        group.command("touch", "Commit a version that changes nothing, so that a cleanup can take the one before",
                      "dredge delta touch lake/orders --apply");
    touching.add_to(touch);
}

std::vector<lake::AnyJob> rewrite_jobs() { return lake::rewrite_jobs(); }

std::vector<lake::AnyJob> saved_plan_jobs() { return lake::all_jobs(); }

}  // namespace dredge::cli
