#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/core/size.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/lake/detail/find/patterns.hpp>
#include <dredge/lake/detail/shell_word.hpp>
#include <dredge/lake/detail/stored_json.hpp>
#include <dredge/lake/health.hpp>
#include <dredge/lake/tables.hpp>

#include <string>
#include <vector>

namespace dredge::lake::detail {

/// What a suggested command must be told, to do what the sweep would.
struct AdviceContext {
    std::vector<std::string> catalog_arguments{};
    std::string lake_root{};
    /// Other tables may need this one's files, or it has files outside its folder.
    bool depends_on_lake = false;
    std::vector<std::string> trash_places{};
    std::string policy_file{};
};

class Adviser {
public:
    Adviser(const Table& table, const AdviceContext& context, Health& health)
        : table_(&table), context_(&context), health_(&health) {}

    void advise() const {
        const Health& health = *health_;
        const TablePlan& plan = health.plan;
        if (health.missing_files != 0) {
            add("the latest version needs " + counted(health.missing_files, "missing file"),
                command(table_->format == RootKind::delta ? "versions" : "inspect"));
        }
        for (const JobPlan& job : plan.jobs) {
            if (job.plan.file_count() != 0) {
                add(std::string(job.name()) + " frees " + format_bytes(job.plan.bytes()) + " in " +
                        counted(job.plan.file_count(), "file"),
                    job_command(job.name()));
            } else if (job.job == Job::checkpoint && std::ranges::count(plan.jobs, "compact", &JobPlan::name) == 0) {
                add("the latest version has no checkpoint, so its log cannot expire",
                    command("checkpoint", " --apply"));
            }
        }
        if (table_->format == RootKind::hudi && plan.skip_code == "no_job"_code) {
            advise_on_hudi();
        } else if (!plan.skip_reason.empty()) {
            add("a sweep skips it: " + plan.skip_reason, "");
        }
        advise_on_trash();
        advise_on_small_files();
        if (const std::uint64_t bytes = health.account.of(BytePart::leftovers); bytes != 0) {
            add("crashed or running writes have staged " + format_bytes(bytes), cleaner_command("leftovers"));
        }
    }

private:
    void add(std::string finding, std::string line) const {
        health_->advice.push_back({std::move(finding), std::move(line)});
    }

    /// Its commands are previews, because applying them needs the operator's word about the writers.
    void advise_on_hudi() const {
        const std::string commits = std::to_string(hudi::usual_commits_kept);
        const std::string lake = context_->depends_on_lake && !context_->lake_root.empty()
                                     ? " --lake " + shell_word(context_->lake_root)
                                     : "";
        if (health_->history_bytes != 0) {
            add("old file slices hold " + format_bytes(health_->history_bytes) + "; keeping Hudi's default of " +
                    commits + " commits, a clean frees " + format_bytes(health_->cleanable_bytes),
                command("clean", " --keep-commits " + commits + lake));
        }
        if (health_->unmerged_bytes != 0) {
            add("each read merges " + format_bytes(health_->unmerged_bytes) + " of logs", command("compact"));
        }
    }

    void advise_on_small_files() const {
        constexpr std::uint64_t many_files = 100;
        const std::uint64_t small = health_->sizes.small_files();
        if (small < many_files || small * 2 <= health_->live_files) {
            return;
        }
        std::string finding = counted(small, "live file") + " are under 8 MiB";
        if (const std::optional<Rewriting>& gain = health_->compaction) {
            finding += "; a compaction would make about " + std::to_string(gain->files_out) + " of " +
                       std::to_string(gain->files_in);
        }
        if (table_->format == RootKind::hudi) {
            add(finding + "; cluster them with Hudi", "");
        } else {
            add(finding, context_->policy_file.empty() ? command("compact", " --apply") : job_command("compact"));
        }
    }

    /// Only a sweep knows what a policy says.
    [[nodiscard]] std::string job_command(std::string_view job) const {
        if (context_->policy_file.empty()) {
            return cleaner_command(job);
        }
        const std::string root = context_->lake_root.empty() ? "" : " " + shell_word(context_->lake_root);
        return "dredge sweep" + root + catalog_flags(true) + " --policy " + shell_word(context_->policy_file) + " " +
               shell_word("--include=" + literal_pattern(table_->in_catalog ? table_->name : table_->path)) +
               " --jobs " + std::string(job) + " --apply";
    }

    void advise_on_trash() const {
        const std::string finding = "the trash holds " + format_bytes(health_->trash_bytes);
        const std::string age = format_duration(settled_trash_age);
        const auto days = std::chrono::floor<std::chrono::days>(settled_trash_age).count();
        if (health_->old_trash_bytes != 0) {
            std::string line =
                "dredge trash empty " + shell_word(trash_scope()) + " --older-than " + std::to_string(days) + "d";
            for (const std::string& place : context_->trash_places) {
                line += " --data-location " + shell_word(place);
            }
            add(finding + ", of which " + format_bytes(health_->old_trash_bytes) + " is over " + age + " old",
                line + " --apply");
        } else if (health_->trash_bytes != 0) {
            add(finding + ", none of it known to be " + age + " old; keep it, in case a run must be undone", "");
        }
    }

    /// Emptying sees only the tables under the folder that it is given.
    [[nodiscard]] const std::string& trash_scope() const {
        return context_->depends_on_lake && !context_->lake_root.empty() ? context_->lake_root : table_->path;
    }

    [[nodiscard]] std::string cleaner_command(std::string_view job) const {
        if (!context_->depends_on_lake) {
            return command(job, " --apply");
        }
        if (!context_->lake_root.empty()) {
            return command(job, " --lake " + shell_word(context_->lake_root) + " --apply");
        }
        // Without a root, only a sweep sees the other tables.
        return table_->in_catalog ? "dredge sweep" + catalog_flags() + " " + shell_word("--include=" + table_->name) +
                                        (job == "leftovers" ? " --jobs leftovers" : "") + " --apply"
                                  : "";
    }

    [[nodiscard]] std::string catalog_flags(bool for_any_table = false) const {
        std::string flags;
        for (const std::string& argument : context_->catalog_arguments) {
            flags += " " + shell_word(argument);
        }
        return table_->in_catalog || for_any_table ? flags : "";
    }

    [[nodiscard]] std::string command(std::string_view verb, const std::string& more_flags = "") const {
        const std::string line = "dredge " + std::string(to_string(table_->format)) + " " + std::string(verb);
        const std::string flags = catalog_flags() + more_flags;
        const std::string& target = table_->in_catalog ? table_->name : table_->path;
        return target.starts_with('-') ? line + flags + " -- " + shell_word(target)
                                       : line + " " + shell_word(target) + flags;
    }

    const Table* table_;
    const AdviceContext* context_;
    Health* health_;
};

}  // namespace dredge::lake::detail
