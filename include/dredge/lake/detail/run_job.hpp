#pragma once

#include <dredge/delta/checkpoint.hpp>
#include <dredge/delta/cleanup.hpp>
#include <dredge/delta/vacuum.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/expire.hpp>
#include <dredge/iceberg/orphans.hpp>
#include <dredge/lake/jobs.hpp>
#include <dredge/lake/open_trash.hpp>
#include <dredge/lake/table.hpp>

#include <functional>
#include <string>

namespace dredge::lake::detail {

using SurroundingsFor = std::function<Surroundings(Job)>;

/// Runs single jobs on one table.
class JobRunner {
public:
    JobRunner(Access access, std::string path, Surroundings surroundings, AnyClock clock, std::size_t threads)
        : access_(std::move(access)),
          path_(std::move(path)),
          surroundings_(std::move(surroundings)),
          clock_(std::move(clock)),
          threads_(threads) {}

    /// Plans again, and deletes what is also in `approved`. With a `trash_run`, it moves instead.
    [[nodiscard]] Receipt run(const JobPlan& approved, const std::string& trash_run, ApplyOptions options) const {
        options.threads = threads_;
        options.approved = &approved.plan;
        const JobSettings& settings = approved.settings;
        if (approved.job == Job::checkpoint) {
            const auto report = delta::write_checkpoint(access_.fs, clock_, path_, {threads_});
            return {{.root = path_, .version = report.version, .notices = report.notices}};
        }
        if (format_of(approved.job) == RootKind::delta) {
            Plan fresh = approved.job == Job::vacuum
                             ? delta::plan_vacuum(access_.fs, clock_, path_, vacuum_options(settings))
                             : delta::plan_cleanup(access_.fs, clock_, path_, cleanup_options(settings));
            keep_only_approved(fresh, approved.plan);
            const AnyFs fs = deleting_through(fresh, trash_run);
            return approved.job == Job::vacuum ? delta::apply_vacuum(fs, std::move(fresh), options)
                                               : dredge::apply(fs, std::move(fresh), options);
        }
        const iceberg::Table table = access_.catalog.load(access_.name);
        if (parse_uri(table.root()) != parse_uri(path_)) {
            throw Error(ErrorKind::refused, path_,
                        "the table has moved to " + in_quotes(table.root()) + " since the plan");
        }
        require_approval_for(path_, table.metadata().uuid, approved.plan);
        Plan journalled = approved.plan;
        journalled.base.metadata_file = table.metadata_file();
        const AnyFs fs = table.is_guess() ? access_.fs : deleting_through(journalled, trash_run);
        if (approved.job == Job::expire) {
            return iceberg::expire_snapshots(fs, clock_, access_.catalog, access_.name, expiry_options(settings),
                                             options);
        }
        return iceberg::remove_orphans(fs, clock_, access_.catalog, access_.name, orphan_options(settings), options);
    }

private:
    [[nodiscard]] AnyFs deleting_through(const Plan& plan, const std::string& trash_run) const {
        return trash_run.empty() ? access_.fs : open_trash(access_.fs, plan, trash_run, clock_.now());
    }

    [[nodiscard]] delta::VacuumOptions vacuum_options(const JobSettings& settings) const {
        return {.retention = settings.retention,
                .force = settings.force,
                .log_only = settings.log_only,
                .threads = threads_,
                .unknown_files = settings.unknown_files,
                .surroundings = surroundings_};
    }

    [[nodiscard]] delta::CleanupOptions cleanup_options(const JobSettings& settings) const {
        return {.retention = settings.retention,
                .threads = threads_,
                .force = settings.force,
                .surroundings = surroundings_};
    }

    [[nodiscard]] iceberg::ExpiryOptions expiry_options(const JobSettings& settings) const {
        return {.older_than = settings.retention,
                .keep_last = settings.keep_last,
                .snapshot_ids = settings.snapshot_ids,
                .read = {.threads = threads_},
                .surroundings = surroundings_};
    }

    [[nodiscard]] iceberg::OrphanOptions orphan_options(const JobSettings& settings) const {
        return {.older_than = settings.retention,
                .force = settings.force,
                .read = {.threads = threads_},
                .unknown_files = settings.unknown_files,
                .surroundings = surroundings_};
    }

    Access access_;
    std::string path_;
    Surroundings surroundings_;
    AnyClock clock_;
    std::size_t threads_;
};

}  // namespace dredge::lake::detail
