#pragma once

#include <dredge/lake.hpp>

#include "core_models.hpp"

namespace pin {

PIN_FIELDS(lake::Access, FIELD(fs, AnyFs), FIELD(catalog, iceberg::AnyCatalog), FIELD(name, std::string));
PIN_FIELDS(lake::Table, FIELD(path, std::string), FIELD(format, RootKind), FIELD(name, std::string),
           FIELD(in_catalog, bool), FIELD(open, std::function<lake::Access()>), FIELD(nested_in, std::string),
           FIELD(shared_with, Names), FIELD(writes_to, Names), FIELD(error, std::optional<Error>));
PIN_FIELDS(lake::Lake, FIELD(tables, std::vector<lake::Table>), FIELD(unlisted, std::vector<Failure>),
           FIELD(unused_excludes, Names));
PIN_FIELDS(lake::FindOptions, FIELD(include, Names), FIELD(exclude, Names), FIELD(threads, std::size_t));
PIN_FIELDS(lake::CatalogSource, FIELD(names, Names), FIELD(open, std::function<lake::Access(const std::string&)>));
PIN_FIELDS(lake::JobSettings, FIELD(retention, std::optional<Duration>), FIELD(keep_last, std::optional<std::int64_t>),
           FIELD(snapshot_ids, std::vector<std::int64_t>), FIELD(force, bool), FIELD(log_only, bool));
PIN_FIELDS(lake::JobPlan, FIELD(job, lake::Job), FIELD(settings, lake::JobSettings), FIELD(plan, Plan));
PIN_FIELDS(lake::JobReceipt, FIELD(job, lake::Job), FIELD(receipt, Receipt));
PIN_FIELDS(lake::TableOutcome, FIELD(path, std::string), FIELD(format, RootKind), FIELD(catalog_name, std::string),
           FIELD(skip_reason, std::string), FIELD(notices, Names), FIELD(error, std::optional<Error>));
PIN_DERIVED_FIELDS(lake::TablePlan, lake::TableOutcome, FIELD(jobs, std::vector<lake::JobPlan>));
PIN_DERIVED_FIELDS(lake::TableReceipt, lake::TableOutcome, FIELD(jobs, std::vector<lake::JobReceipt>));
PIN_FIELDS(lake::SweepOptions, FIELD(max_files, std::optional<std::uint64_t>),
           FIELD(max_bytes, std::optional<std::uint64_t>), FIELD(trash_run, std::string), FIELD(threads, std::size_t),
           FIELD(stop, std::stop_token), FIELD(progress, Progress));
PIN_FIELDS(lake::SavedPlan, FIELD(created, Time), FIELD(trash, bool), FIELD(tables, std::vector<lake::TablePlan>));
PIN_FIELDS(lake::Advice, FIELD(finding, std::string), FIELD(command, std::string));
PIN_FIELDS(lake::HistoryPoint, FIELD(time, Time), FIELD(readable, bool));
PIN_FIELDS(lake::Health, FIELD(name, std::string), FIELD(plan, lake::TablePlan), FIELD(live_files, std::uint64_t),
           FIELD(live_bytes, std::uint64_t), FIELD(history_bytes, std::uint64_t), FIELD(orphan_bytes, std::uint64_t),
           FIELD(trash_bytes, std::uint64_t), FIELD(missing_files, std::uint64_t), FIELD(sizes, SizeSpread),
           FIELD(log_files, std::uint64_t), FIELD(log_bytes, std::uint64_t),
           FIELD(history, std::vector<lake::HistoryPoint>), FIELD(advice, std::vector<lake::Advice>));
PIN_FIELDS(lake::DoctorOptions, FIELD(catalog_arguments, Names), FIELD(threads, std::size_t),
           FIELD(progress, Progress));

inline void lake_tables(const AnyFs& any, const lake::CatalogSource& source, const lake::FindOptions& options) {
    returns<lake::Access>(lake::folder_access(any, text));
    returns<lake::Lake>(lake::find_tables(any, text));
    returns<lake::Lake>(lake::find_tables(any, text, options));
    returns<lake::Lake>(lake::find_tables(source));
    returns<lake::Lake>(lake::find_tables(source, options));
    returns<lake::Lake>(lake::find_tables(any, text, source));
    returns<lake::Lake>(lake::find_tables(any, text, source, options));
}

inline void lake_jobs(const lake::TablePlan& plan, const lake::TableReceipt& receipt) {
    using enum lake::Job;
    enumerators({vacuum, checkpoint, cleanup, expire, orphans});
    static_assert(lake::to_string(orphans) == "orphans");
    static_assert(lake::format_of(cleanup) == RootKind::delta && lake::format_of(expire) == RootKind::iceberg);

    returns<std::uint64_t>(plan.bytes());
    returns<std::size_t>(plan.file_count());
    returns<bool>(receipt.ok());
    returns<std::uint64_t>(receipt.bytes());

    returns<std::string>(lake::format_saved_plan(given<lake::SavedPlan>()));
    returns<lake::SavedPlan>(lake::parse_saved_plan(text));
    returns<lake::SavedPlan>(lake::parse_saved_plan(text, text));
}

inline void lake_sweeps(std::span<const lake::Table> tables, std::span<const lake::TablePlan> plans,
                        const lake::SweepOptions& options) {
    returns<std::vector<lake::TablePlan>>(lake::plan_sweep(clock, tables));
    returns<std::vector<lake::TablePlan>>(lake::plan_sweep(clock, tables, options));
    lake::check_limits(plans, options);
    returns<std::vector<lake::TableReceipt>>(lake::apply_sweep(clock, tables, plans));
    returns<std::vector<lake::TableReceipt>>(lake::apply_sweep(clock, tables, plans, options));
    returns<std::string>(lake::sweep_metrics(plans, given<std::span<const lake::TableReceipt>>(), flag, given<Time>()));
}

inline void lake_health(std::span<const lake::Table> tables, const lake::Health& health) {
    returns<std::vector<lake::Health>>(lake::examine(clock, tables));
    returns<std::vector<lake::Health>>(lake::examine(clock, tables, given<lake::DoctorOptions>()));
    returns<std::optional<Time>>(health.readable_since());
    returns<std::uint64_t>(health.log_bytes_per_day());
    returns<std::string>(lake::html_report(given<std::span<const lake::Health>>(), text, given<Time>()));
}

}  // namespace pin
