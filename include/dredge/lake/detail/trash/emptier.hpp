#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/duration.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/lake/detail/sweep/lake_view.hpp>
#include <dredge/lake/detail/trash/needs.hpp>

#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::lake::detail {

/// Plans and empties the trash of many tables, a table at a time, each under a guard of its own.
class TrashEmptier {
public:
    struct Settings {
        std::string root;
        std::vector<std::string> data_locations;
        Duration older_than;
        Time now;
        std::size_t threads;
    };

    TrashEmptier(AnyFs fs, std::span<const std::string> paths, Settings settings)
        : fs_(std::move(fs)), settings_(std::move(settings)), parts_(paths.size()) {
        parallel_requests(fs_, settings_.root, paths.size(), settings_.threads, [&](std::size_t i) {
            parts_[i].runs = read_trash(fs_, paths.subspan(i, 1), "", settings_.threads);
            parts_[i].plan = start_plan();
        });
        if (std::ranges::any_of(parts_, [&](const Part& part) { return has_due_run(part); })) {
            read_tables(paths);
        }
        parallel_for(parts_.size(), settings_.threads, [&](std::size_t i) { plan_part(parts_[i]); });
    }

    /// For one table, whose folder is the root, in a lake that has been read already.
    TrashEmptier(const OpenTable& table, const Surroundings& surroundings, Settings settings)
        : fs_(table.fs()), settings_(std::move(settings)), parts_(1) {
        Part& part = parts_.front();
        part.runs = read_trash(fs_, {&table.path(), 1}, "", settings_.threads);
        part.plan = start_plan();
        part.surroundings = surroundings;
        if (has_due_run(part) && table.entry().format != RootKind::hudi) {
            part.table = table.entry();
        }
        plan_part(part);
    }

    Plan plan() && {
        Plan all = start_plan();
        for (Part& part : parts_) {
            for (std::size_t stage = 0; stage < all.stages.size(); ++stage) {
                std::ranges::move(part.plan.stages[stage], std::back_inserter(all.stages[stage]));
            }
            std::ranges::move(part.plan.places, std::back_inserter(all.places));
            add_findings(part.plan, all);
        }
        return all;
    }

    Receipt empty(const ApplyOptions& options) && {
        Receipt all = dredge::apply(fs_, start_plan(), options);
        std::size_t total = 0;
        std::size_t done = 0;
        for (const Part& part : parts_) {
            total += part.plan.file_count();
        }
        for (Part& part : parts_) {
            ApplyOptions guarded = options;
            guarded.guard = both_guards(options.guard, [&] { return newly_needed(part); });
            if (options.progress) {
                guarded.progress = [&](std::size_t handled, std::size_t) { options.progress(done + handled, total); };
            }
            const std::size_t planned = part.plan.file_count();
            add_receipt(dredge::apply(fs_, std::move(part.plan), guarded), all);
            done += planned;
            for (const RunContents& run : part.runs) {
                // A younger run may be making its folders right now.
                if (is_due(run)) {
                    prune_folders(fs_, run);
                }
            }
        }
        return all;
    }

private:
    /// One table's share of the work.
    struct Part {
        std::vector<RunContents> runs{};
        std::optional<Table> table{};  ///< Absent if the folder is no longer a table, or no run is due.
        Surroundings surroundings{};
        std::optional<TrashNeeds> needs{};
        Plan plan{};
    };

    [[nodiscard]] Plan start_plan() const {
        Plan plan;
        plan.root = settings_.root;
        plan.settings.push_back({"older than", format_duration(settings_.older_than),
                                 settings_.older_than == Duration{} ? "all runs" : "given for this run"});
        plan.stages.resize(2);  // A journal outlives its files.
        return plan;
    }

    [[nodiscard]] bool is_due(const RunContents& run) const {
        return settings_.older_than == Duration{} ||
               (run.time && *run.time <= time_before(settings_.now, settings_.older_than));
    }

    [[nodiscard]] bool has_due_run(const Part& part) const {
        return std::ranges::any_of(part.runs, [&](const RunContents& run) { return is_due(run); });
    }

    void read_tables(std::span<const std::string> paths) {
        parallel_requests(fs_, settings_.root, paths.size(), settings_.threads, [&](std::size_t i) {
            // Where both are found, the Iceberg one is UniForm's: no other shared root is ever cleaned.
            constexpr std::array formats{RootKind::delta, RootKind::iceberg};
            if (const auto found = probe_root(fs_, paths[i], formats, 1); !found.empty()) {
                const auto open = [fs = fs_, path = paths[i]] { return folder_access(fs, path); };
                parts_[i].table = Table{.path = paths[i], .format = found.front(), .open = open};
            }
        });
        std::vector<Table> tables;
        for (const Part& part : parts_) {
            if (part.table) {
                tables.push_back(*part.table);
            }
        }
        const LakeView view(tables);
        const auto claims = view.read_claims({}, nullptr, settings_.now, settings_.threads);
        std::size_t subject = 0;
        for (Part& part : parts_) {
            if (!part.table) {
                continue;
            }
            if (const Needs& needs = claims->tables()[view.position(subject)]; !needs.problem.empty()) {
                part.plan.notices.push_back(LakeView::notice_of(needs));
            }
            part.surroundings = view.surroundings(subject++, {.deletes_only_named_files = true}, claims);
        }
    }

    void plan_part(Part& part) const {
        std::unordered_set<const PlannedFile*> needed;
        std::optional<Error> error;
        if (part.table && !part.runs.empty()) {
            contain(error, part.table->path, [&] {
                for (const auto& [run, file] :
                     part.needs.emplace(*part.table, part.runs, settings_.now, settings_.threads).read()) {
                    needed.insert(file);
                }
            });
        }
        if (error) {
            part.plan.notices.push_back("The trash of " + in_quotes(part.table->path) +
                                        " is kept, because the table cannot be read: " + error->what());
        }
        for (const RunContents& run : part.runs) {
            plan_run(run, part.plan, [&](const PlannedFile& file) -> Reason {
                if (error) {
                    return {"unreadable_table"_code, "their table cannot be read, and may need them"};
                }
                return needed.contains(&file) ? Reason{"needed_by_table"_code, "their table needs them"}
                                              : part.surroundings.why_kept(file.path);
            });
        }
    }

    template <class WhyNeeded>
    void plan_run(const RunContents& run, Plan& plan, WhyNeeded why_needed) const {
        std::size_t needed = 0;
        const std::size_t planned_before = plan.stages[0].size();
        for (const PlannedFile& file : run.files) {
            const TrashedFile trashed = run.locate(file.path);
            if (!is_due(run)) {
                hold(plan.held,
                     {"too_young"_code, "not known to be older than " + format_duration(settings_.older_than)},
                     file.bytes);
            } else if (const Reason reason = why_needed(file); !reason.empty()) {
                hold(plan.held, reason, file.bytes);
                ++needed;
            } else if (const auto path = as_planned(trashed.root, trashed.in_trash)) {
                plan.stages[0].push_back({*path, file.bytes, "trashed by run " + run.run, "trashed"_code});
            } else {
                hold(plan.held,
                     {"outside_named_places"_code,
                      "in " + in_quotes(trashed.root) + "; name that folder with option `data_locations`"},
                     file.bytes);
            }
        }
        for (const TrashPlace& place : run.places) {
            plan.places.push_back(place.folder);
        }
        if (needed != 0) {
            plan.notices.push_back("Run " + run.run + " took " + counted(needed, "file") + " from " +
                                   in_quotes(run.table) +
                                   " that may be needed. To put a run back, use function `undo`.");
        }
        if (is_due(run) && plan.stages[0].size() - planned_before == run.files.size()) {
            for (const PlannedFile& journal : run.journals) {
                plan.stages[1].push_back({below_root(join_path(run.table, journal.path)), journal.bytes,
                                          "trash journal", "trash_journal"_code});
            }
        }
    }

    /// A run's journals stay with its files.
    [[nodiscard]] std::vector<std::string> newly_needed(Part& part) const {
        std::vector<std::string> paths;
        const RunContents* last_run = nullptr;
        for (const auto& [run, file] : part.needs ? part.needs->read() : std::vector<TrashNeeds::File>{}) {
            const TrashedFile trashed = run->locate(file->path);
            paths.push_back(as_planned(trashed.root, trashed.in_trash).value_or(""));
            for (const PlannedFile& journal : std::exchange(last_run, run) == run ? Stage{} : run->journals) {
                paths.push_back(below_root(join_path(run->table, journal.path)));
            }
        }
        return paths;
    }

    [[nodiscard]] std::string below_root(const std::string& path) const {
        const std::string_view root = without_final_slashes(settings_.root);
        if (!is_under(path, root)) {
            throw Error(ErrorKind::invalid_argument, path, "the table is not under " + in_quotes(root));
        }
        return std::string(path_from(root, path));
    }

    /// Nothing for a file in no place that the user named.
    [[nodiscard]] std::optional<std::string> as_planned(std::string_view folder, std::string_view path) const {
        const std::string whole = join_path(folder, path);
        if (is_under(whole, without_final_slashes(settings_.root))) {
            return below_root(whole);
        }
        const auto holds_it = [&](const std::string& place) { return is_under(whole, normal_location(place)); };
        return std::ranges::any_of(settings_.data_locations, holds_it) ? std::optional(whole) : std::nullopt;
    }

    static void add_findings(const Findings& part, Findings& all) {
        hold_each(all.held, part.held);
        std::ranges::copy_if(part.notices, std::back_inserter(all.notices),
                             [&](const std::string& notice) { return std::ranges::count(all.notices, notice) == 0; });
    }

    static void add_receipt(Receipt part, Receipt& all) {
        add_findings(part, all);
        std::ranges::move(part.removed, std::back_inserter(all.removed));
        std::ranges::move(part.failed, std::back_inserter(all.failed));
        std::ranges::move(part.lost, std::back_inserter(all.lost));
        std::ranges::move(part.places, std::back_inserter(all.places));
        all.cancelled = all.cancelled || part.cancelled;
        all.is_still_stored = all.is_still_stored || part.is_still_stored;
    }

    AnyFs fs_;
    Settings settings_;
    std::vector<Part> parts_;
};

}  // namespace dredge::lake::detail
