#pragma once

// Written by record_api.py.
#include "models.hpp"

// clang-format off
namespace pin::in_hudi {
using namespace dredge::hudi;
PIN_TYPE(hudi::Writers);
PIN_FIELDS(hudi::Writers, FIELD(are_stopped, bool), FIELD(only_schedule, bool), FIELD(time_zone, std::optional<std::string>), FIELD(table_url, std::optional<std::string>));
PIN_TYPE(hudi::CleanOptions);
PIN_FIELDS(hudi::CleanOptions, FIELD(keep_commits, std::optional<int64_t>), FIELD(keep_versions, std::optional<int64_t>), FIELD(keep_for, std::optional<Duration>), FIELD(writers, hudi::Writers), FIELD(surroundings, Surroundings), FIELD(threads, std::size_t), FIELD(min_retention, Duration));
PIN_CALL((dredge::hudi::plan_clean(an<const AnyFs &>(), an<std::string_view>(), an<Time>(), an<const hudi::CleanOptions &>())), Plan);
PIN_CALL((dredge::hudi::clean(an<const AnyFs &>(), an<const AnyClock &>(), an<std::string_view>(), an<const hudi::CleanOptions &>())), Receipt);
PIN_CALL((dredge::hudi::clean(an<const AnyFs &>(), an<const AnyClock &>(), an<std::string_view>(), an<const hudi::CleanOptions &>(), an<const ApplyOptions &>())), Receipt);
PIN_CALL((dredge::hudi::plan_clean(an<const OwnReadableFs &>(), an<const OwnClock &>(), an<std::string_view>(), an<const hudi::CleanOptions &>())), Plan);
PIN_CALL((dredge::hudi::clean(an<const OwnFs &>(), an<const OwnClock &>(), an<std::string_view>(), an<const hudi::CleanOptions &>())), Receipt);
PIN_CALL((dredge::hudi::clean(an<const OwnFs &>(), an<const OwnClock &>(), an<std::string_view>(), an<const hudi::CleanOptions &>(), an<const ApplyOptions &>())), Receipt);
PIN_FIELDS(hudi::FileSlice, FIELD(base, std::optional<hudi::DataFile>), FIELD(logs, std::vector<hudi::DataFile>), FIELD(change_logs, std::vector<hudi::DataFile>));
PIN_CALL((dredge::hudi::open_table(an<const AnyFs &>(), an<std::string_view>())), hudi::Table);
PIN_CALL((dredge::hudi::open_table(an<const AnyFs &>(), an<std::string_view>(), an<const hudi::OpenOptions &>())), hudi::Table);
PIN_CALL((dredge::hudi::open_table(an<const OwnReadableFs &>(), an<std::string_view>())), hudi::Table);
PIN_CALL((dredge::hudi::open_table(an<const OwnReadableFs &>(), an<std::string_view>(), an<const hudi::OpenOptions &>())), hudi::Table);
PIN_CALL((dredge::hudi::require_not_in_table(an<const AnyFs &>(), an<std::string_view>())), void);
PIN_CALL((dredge::hudi::as_json(an<const hudi::FileGroup &>())), JsonValue);
PIN_CALL((dredge::hudi::as_json(an<const hudi::Table &>())), JsonValue);
PIN_ENUMERATOR(hudi::Release::zero, 0);
PIN_ENUMERATOR(hudi::Release::one, 1);
PIN_CALL((dredge::hudi::parse_release(an<std::string_view>())), hudi::Release);
PIN_FIELDS(hudi::ReadOptions, FIELD(columns, std::vector<std::string>), FIELD(read_optimized, bool), FIELD(keep_order, bool), FIELD(on_notice, std::function<void (const std::string &)>), FIELD(threads, std::size_t), FIELD(read_by, hudi::Release), FIELD(memory_bytes, uint64_t), FIELD(spill_folder, std::string));
PIN_CALL((dredge::hudi::read(an<const OwnReadableFs &>(), an<const hudi::Table &>())), BatchStream);
PIN_CALL((dredge::hudi::read(an<const OwnReadableFs &>(), an<const hudi::Table &>(), an<const hudi::ReadOptions &>())), BatchStream);
PIN_TYPE(decltype(dredge::hudi::usual_commits_kept));
PIN_CALL((dredge::hudi::survey(an<const AnyFs &>(), an<const std::string &>())), Inventory);
PIN_CALL((dredge::hudi::survey(an<const AnyFs &>(), an<const std::string &>(), an<std::size_t>())), Inventory);
PIN_CALL((dredge::hudi::declare_needs(an<const AnyFs &>(), an<const std::string &>(), an<std::size_t>(), an<NeedsCollector &>())), void);
PIN_TYPE(hudi::CompactOptions);
PIN_FIELDS(hudi::CompactOptions, FIELD(writers, hudi::Writers), FIELD(drop_metadata_table, bool), FIELD(read_by, std::optional<hudi::Release>), FIELD(max_rewrite, std::optional<uint64_t>), FIELD(only_groups, std::optional<std::vector<std::string>>), FIELD(memory_bytes, uint64_t), FIELD(spill_folder, std::string), FIELD(verify, bool), FIELD(threads, std::size_t), FIELD(stop, std::stop_token), FIELD(progress, std::function<void (std::size_t, std::size_t)>));
PIN_TYPE(hudi::CompactionReport);
PIN_DERIVED_FIELDS(hudi::CompactionReport, rewrite::Report, FIELD(instants, std::vector<std::string>), FIELD(file_groups, std::vector<std::string>));
PIN_CALL((dredge::hudi::plan_compaction(an<const AnyFs &>(), an<std::string_view>(), an<Time>())), hudi::CompactionReport);
PIN_CALL((dredge::hudi::plan_compaction(an<const AnyFs &>(), an<std::string_view>(), an<Time>(), an<const hudi::CompactOptions &>())), hudi::CompactionReport);
PIN_CALL((dredge::hudi::compact(an<const OwnFs &>(), an<const OwnClock &>(), an<std::string_view>())), hudi::CompactionReport);
PIN_CALL((dredge::hudi::compact(an<const OwnFs &>(), an<const OwnClock &>(), an<std::string_view>(), an<const hudi::CompactOptions &>())), hudi::CompactionReport);
PIN_NAME(hudi::compact);
PIN_CALL((dredge::hudi::plan_compaction(an<const OwnReadableFs &>(), an<const OwnClock &>(), an<std::string_view>())), hudi::CompactionReport);
PIN_CALL((dredge::hudi::plan_compaction(an<const OwnReadableFs &>(), an<const OwnClock &>(), an<std::string_view>(), an<const hudi::CompactOptions &>())), hudi::CompactionReport);
PIN_CALL((dredge::hudi::trace_rows(an<const AnyFs &>(), an<const std::string &>(), an<const trace::Options &>())), trace::Report);
}
