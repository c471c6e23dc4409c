#pragma once

#include <dredge/tier/detail/orphans.hpp>
#include <dredge/tier/detail/planner.hpp>
#include <dredge/tier/detail/transfers.hpp>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

/// Plans one compaction when it is made, and can then carry it out.
template <class S>
class Compaction {
public:
    Compaction(const S& storage, const CompactionOptions& options) : storage_(&storage), options_(options) {
        if (options.min_object_age < Duration{0}) {
            reject("the minimum object age cannot be negative");
        }
        orphans_ = OrphanSearch(storage, Place::tier).run();
        storage.marks().require_writable();
        const Time now = storage.clock.now();
        storage.index.read([&](Sql& sql) {
            settings_ = read_settings(sql);
            deletions_ = sql.number("SELECT deletions FROM volume");
            queued_ = retired_packs(sql, Place::tier, max_plan_objects);
            choice_ = ObjectChooser(settings_.threshold_percent, options).choose(sql, now);
        });
        recalled_by_ = options.force_recall_expiry ? Time::max() : time_before(now, settings_.recall_expiry);
    }

    [[nodiscard]] CompactionPlan plan() const {
        CompactionPlan plan;
        static_cast<Findings&>(plan) = findings();
        plan.stages = stages();
        plan.needs_guard = true;
        CompactionFigures& figures = plan.figures;
        RewriteCost cost;
        storage_->index.read([&](Sql& sql) {
            cost = rewrite_cost(sql, choice_.partly_dead, storage_->identity.object_bytes,
                                storage_->best_read_bytes(Place::tier));
            figures.purged_bytes = static_cast<std::uint64_t>(
                sql.number("SELECT sum(live) FROM extents WHERE recalled <= ?", recalled_by_));
        });
        figures.objects_deleted = plan.stages[0].size();
        figures.objects_rewritten = plan.stages[1].size();
        figures.objects_written = cost.new_object_bytes.size();
        std::uint64_t written = 0;
        for (const std::uint64_t bytes : cost.new_object_bytes) {
            figures.moved_bytes += bytes;
            written += storage_->stored_bytes(bytes);
        }
        figures.freed_bytes = plan.bytes() - std::min(plan.bytes(), written);
        // At each site, a new object is written and read back, and each batch of them ends in one delete.
        const std::uint64_t deletes = ((figures.objects_deleted + 999) / 1000) + ((figures.objects_written + 15) / 16);
        plan.requests = cost.reads + (figures.objects_rewritten * (storage_->tier.scheme().data - 1)) +
                        (((2 * figures.objects_written) + deletes) * storage_->tier.sites().size());
        return plan;
    }

    /// The caller holds the job lock. A failure ends its own phase, and is listed in the receipt.
    CompactionReceipt run(const JobOptions& job) && {
        static_cast<Findings&>(receipt_) = findings();
        for (Stage& stage : stages()) {
            for (PlannedFile& file : stage) {
                reasons_.emplace(std::move(file.path), Reason{file.code, std::move(file.reason)});
            }
        }
        // Whatever frees space goes before whatever needs some.
        attempt([&] { purge_local_data(job); });
        attempt([&] {
            delete_whole_objects(job);
            coalesce(job);
        });
        attempt([&] {
            check_stop(job.stop);
            Recorder(*storage_).tidy();
        });
        attempt([&] {
            const bool wants_all = options_.force_recall_expiry || settings_.threshold_percent == 0;
            if (!tidy_segments(*storage_, wants_all ? 0 : segment_waste_percent, job)) {
                receipt_.notices.emplace_back(
                    "Some local segments keep their waste, because the disk has no room to rewrite them. An offload "
                    "frees them.");
            }
            drain_segments_or_throw(*storage_, Drain::now);
        });
        if (receipt_.ok() && !choice_.is_partial) {
            attempt([&] {
                storage_->index.write(
                    [&](Sql& sql) { sql.run("UPDATE volume SET deletions_compacted = ?", deletions_); });
            });
        }
        report_retention();
        receipt_.figures.freed_bytes =
            receipt_.is_still_stored ? 0 : receipt_.bytes() - std::min(receipt_.bytes(), written_bytes_);
        return std::move(receipt_);
    }

private:
    void report_retention() {
        for (const auto& site : storage_->tier.sites()) {
            std::string notice = receipt_.removed.empty() ? "" : dredge::why_not_freed(site.fs, site.path);
            if (!notice.empty() && std::ranges::count(receipt_.notices, notice) == 0) {
                receipt_.is_still_stored = true;
                receipt_.notices.push_back(std::move(notice));
            }
        }
    }

    [[nodiscard]] Findings findings() const {
        Findings findings{.kind = RootKind::tier, .held = choice_.held};
        for (const auto& site : storage_->tier.sites()) {
            findings.root += (findings.root.empty() ? "" : ",") + site.path;
        }
        findings.settings.push_back(
            {"threshold", std::to_string(settings_.threshold_percent) + "%", "the volume's settings"});
        if (options_.force_recall_expiry) {
            findings.settings.push_back({"recall expiry", "at once", "forced"});
        } else {
            findings.settings.push_back(
                {"recall expiry", format_duration(settings_.recall_expiry), "the volume's settings"});
        }
        for (const Pack& pack : orphans_.doubtful) {
            dredge::detail::hold(
                findings.held,
                {"possible_missing_object"_code, "not in the index, but may be an object that is missing"},
                pack.stored);
        }
        note_doubt(orphans_, findings);
        if (choice_.is_partial) {
            findings.notices.emplace_back("One run takes at most 100,000 objects. Run it again for the rest.");
        }
        return findings;
    }

    static void note_doubt(const Orphans& orphans, Findings& findings) {
        if (!orphans.doubtful.empty()) {
            findings.notices.push_back("Files that the index lacks are kept, because " + orphans.missing +
                                       " is missing and may be one of them. Verify the volume.");
        }
    }

    static Reason queued_reason() { return {"queued"_code, "queued by an earlier run"}; }

    [[nodiscard]] std::vector<Stage> stages() const {
        std::vector<Stage> stages(2);
        const auto add = [&](Stage& stage, const Pack& pack, const Reason& reason) {
            stage.push_back({storage_->relative_path(Place::tier, pack.name), pack.stored, reason.text, reason.code});
        };
        for (const Pack& pack : queued_) {
            add(stages[0], pack, queued_reason());
        }
        for (const auto& [name, pack] : orphans_.files) {
            add(stages[0], pack, {"unfinished_job"_code, "left by a job that did not finish"});
        }
        for (const Pack& pack : choice_.dead) {
            add(stages[0], pack, {"dead_object"_code, "holds no live data"});
        }
        for (const Candidate& candidate : choice_.partly_dead) {
            add(stages[1], candidate.pack,
                {"coalesced_object"_code, "partly dead; its live data moves to a new object"});
        }
        return stages;
    }

    template <class Phase>
    void attempt(Phase phase) {
        try {
            phase();
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::cancelled) {
                receipt_.cancelled = true;
            } else {
                receipt_.failed.push_back({"", error.what()});
            }
        }
    }

    void purge_local_data(const JobOptions& job) {
        check_stop(job.stop);
        discard_unfinished_writes();
        Purger purger(*storage_, recalled_by_);
        const std::string query =
            select_extents(", e.recalled", "extents e",
                           "(e.recalled, e.id) > (?, ?) AND e.recalled <= ? ORDER BY e.recalled, e.id LIMIT 4096");
        std::pair<Time, std::int64_t> after{Time::min(), 0};
        while (true) {
            std::vector<Extent> page;
            storage_->index.read([&](Sql& sql) {
                for (auto rows = sql.query(query, after.first, after.second, recalled_by_); rows.next();) {
                    const std::pair position{rows.time(extent_columns), page.emplace_back(read_extent(sql, rows)).id};
                    require_ascending(sql, std::exchange(after, position) < position);
                }
            });
            if (page.empty()) {
                break;
            }
            purger.purge(std::move(page));
            receipt_.figures.purged_bytes = purger.purged_bytes;
        }
        if (purger.kept_bytes != 0) {
            receipt_.notices.emplace_back(
                "Some recalled data stays local, because its objects are missing from the tier. Verify with repair.");
        }
        drain_segments_or_throw(*storage_, Drain::now);
    }

    /// The hidden files and the segments of writers that died.
    void discard_unfinished_writes() {
        const Orphans segments = OrphanSearch(*storage_, Place::local).run();
        note_doubt(segments, receipt_);
        std::vector<std::int64_t> writers;
        storage_->index.read([&](Sql& sql) {
            for (auto rows = sql.query("SELECT DISTINCT -snapshot FROM files WHERE snapshot < 0"); rows.next();) {
                writers.push_back(rows.integer(0));
                require_sound(sql, writers.back() > 0, "a finished file is listed as unfinished");
            }
        });
        std::erase_if(writers, [&](std::int64_t token) { return storage_->index.is_locked(token); });
        if (segments.files.empty() && writers.empty()) {
            return;
        }
        storage_->index.write([&](Sql& sql) {
            for (const std::int64_t token : writers) {
                erase_hidden_files(sql, token);
            }
            for (const auto& [name, pack] : segments.files) {
                retire_orphan(sql, Place::local, pack);
            }
        });
    }

    void delete_whole_objects(const JobOptions& job) {
        check_stop(job.stop);
        if (queued_.empty() && orphans_.files.empty() && choice_.dead.empty()) {
            return;
        }
        const Transaction enqueue = [&](Sql& sql) {
            for (const auto& [name, pack] : orphans_.files) {
                retire_orphan(sql, Place::tier, pack);
            }
            for (const Pack& pack : choice_.dead) {
                retire_if_empty(sql, pack.id);
            }
        };
        try {
            Recorder(*storage_).commit(enqueue);
        } catch (const Error&) {
            // A full tier has no room even for a mark, until what is committed to the queue has gone.
            // The guard on deleting still stops a copy of the volume.
            storage_->marks().require_writable();
            storage_->index.write(enqueue);
            delete_queued(job, Drain::now, receipt_.figures.objects_deleted);
            for (const PlannedFile& file : receipt_.removed) {
                orphans_.files.erase(std::string(dredge::detail::base_name(file.path)));
            }
            Recorder(*storage_).commit(enqueue);
        }
        if (!stuck_) {
            delete_queued(job, Drain::now, receipt_.figures.objects_deleted);
        }
    }

    void coalesce(const JobOptions& job) {
        if (choice_.partly_dead.empty() || stuck_) {
            return;
        }
        std::uint64_t total_bytes = 0;
        for (const Candidate& candidate : choice_.partly_dead) {
            total_bytes += candidate.live;
        }
        Mover<S> mover(*storage_, Move::coalesce, job, total_bytes, [&] {
            receipt_.figures.objects_written = mover.totals().packs_written;
            receipt_.figures.moved_bytes = mover.totals().bytes;
            written_bytes_ = mover.totals().stored_bytes;
            delete_queued(job, Drain::when_worthwhile, receipt_.figures.objects_rewritten);
            if (stuck_) {
                throw Error(ErrorKind::io, "", "coalescing stopped, because old objects cannot be deleted");
            }
        });
        for (const Candidate& candidate : choice_.partly_dead) {
            mover.add(storage_->query([&](Sql& sql) { return extents_in_pack(sql, Place::tier, candidate.pack.id); }));
        }
        mover.finish();
        delete_queued(job, Drain::now, receipt_.figures.objects_rewritten);
    }

    void delete_queued(const JobOptions& job, Drain when, std::uint64_t& count) {
        Receipt done = storage_->drain(Place::tier, when, job.threads);
        count += done.removed.size();
        for (PlannedFile& file : done.removed) {
            const Reason& reason = reasons_.try_emplace(file.path, queued_reason()).first->second;
            receipt_.removed.push_back({std::move(file.path), file.bytes, reason.text, reason.code});
        }
        stuck_ = !done.failed.empty();
        receipt_.failed.insert(receipt_.failed.end(), done.failed.begin(), done.failed.end());
    }

    const S* storage_;
    CompactionOptions options_;
    Settings settings_;
    std::int64_t deletions_ = 0;
    Time recalled_by_{};
    Orphans orphans_;
    std::vector<Pack> queued_;
    Choice choice_;
    std::unordered_map<std::string, Reason> reasons_;
    CompactionReceipt receipt_;
    std::uint64_t written_bytes_ = 0;
    bool stuck_ = false;
};

}  // namespace dredge::tier::detail
