#include <dredge/delta/json.hpp>
#include <dredge/delta/read.hpp>
#include <dredge/hudi/json.hpp>
#include <dredge/hudi/read.hpp>
#include <dredge/iceberg/json.hpp>
#include <dredge/iceberg/scan/rows.hpp>
#include <dredge/lake/jobs/rewrites.hpp>
#include <dredge/lake/json.hpp>
#include <dredge/lake/trace.hpp>

#include "rows.hpp"

#include <optional>
#include <string>
#include <vector>

namespace dredge::python {

namespace {

using Text = std::optional<std::string>;
using Words = std::vector<std::string>;

std::string describe_jobs() {
    JsonValue jobs = JsonValue::array();
    for (const lake::AnyJob& job : lake::all_jobs()) {
        jobs.push_back({{"name", job.name()},
                        {"format", to_string(job.format())},
                        {"is_cleaner", job.is_cleaner()},
                        {"options", job.option_types()}});
    }
    return format_json(jobs);
}

/// `position` is in the list that `describe_jobs` gives.
Answer run_one_job(const Connection& through, std::size_t position, const std::string& options,
                   const std::string& table, const lake::Intent& intent, const Text& lake_root, const Words& places) {
    const lake::AnyJob job = lake::all_jobs().at(position).with_options(JsonValue::parse(options));
    ApplyOptions how{.stop = through.call.stop_token(),
                     .progress = through.call.reporter(job.is_cleaner() ? "deleting" : "rewriting")};
    lake::JobOutcome outcome = through.session.run(job, table, {intent, lake_root, places, [&] { return how; }});

    const auto& receipt = outcome.receipt;
    through.call.notices(receipt ? receipt->receipt.notices : outcome.plan.value().plan.notices);
    const lake::Change change = (receipt ? receipt->change : outcome.plan.value().change).value_or(lake::Change{});
    const bool ok = (!receipt || receipt->receipt.ok()) && !*through.has_missed_folders;
    Answer answer = Answer::of(std::move(outcome), ok, [](const auto& spelt) { return lake::as_json(spelt); });
    answer.summary = change.summary;
    answer.has_work = change.is_needed;
    return std::move(answer).of_run(intent.apply);
}

Answer trace_table(const Connection& through, const std::string& table, const std::string& where, const Text& lake_root,
                   const Words& places) {
    const trace::Report report =
        lake::trace_rows(through.session, table,
                         {where, lake_root, places, through.catalog_arguments, through.call.reporter("tracing")});
    through.call.notices(report.notices);
    return Answer::of(lake::as_json(report), report.is_clean() && !*through.has_missed_folders);
}

std::optional<Time> time_of(const Text& text) { return text ? std::optional(parse_time(*text)) : std::nullopt; }

sql::Filter filter_of(const Text& where) { return where ? sql::parse_filter(*where) : sql::Filter(); }

delta::Table open_delta(const Connection& through, const std::string& table) {
    const Location place = through.stores().open(table);
    return {place.fs, place.path, {through.threads()}};
}

Answer inspect_delta(const Connection& through, const std::string& table, std::optional<std::int64_t> version,
                     const Text& as_of) {
    const delta::Snapshot snapshot = delta::load_snapshot(open_delta(through, table), {version, time_of(as_of)});
    through.call.notices(snapshot.notices);
    return Answer::of(delta::as_json(snapshot));
}

Rows read_delta(const Connection& through, const std::string& table, std::optional<std::int64_t> version,
                const Text& as_of, const Text& where, const Words& columns) {
    const delta::ReadOptions options{{.snapshot = {version, time_of(as_of)}, .filter = filter_of(where)}, columns};
    return {through, {[opened = open_delta(through, table), options](bool /*as_text*/) {
                return delta::read_rows(opened, options);
            }}};
}

iceberg::TableHandle open_iceberg(const Connection& through, const std::string& table) {
    iceberg::TableHandle opened = through.session.open_iceberg(table);
    through.call.notices(opened.state().notices());
    return opened;
}

Answer inspect_iceberg(const Connection& through, const std::string& table, std::optional<std::int64_t> snapshot,
                       const Text& ref, const Text& as_of) {
    const iceberg::TableHandle opened = open_iceberg(through, table);
    return Answer::of(iceberg::inspection_json(opened.fs(), opened.state(), {snapshot, ref, time_of(as_of)},
                                               {.threads = through.threads()}));
}

Rows read_iceberg(const Connection& through, const std::string& table, std::optional<std::int64_t> snapshot,
                  const Text& ref, const Text& as_of, const Text& where, const Words& columns) {
    const iceberg::RowOptions options{.filter = filter_of(where),
                                      .snapshot = {snapshot, ref, time_of(as_of)},
                                      .columns = columns,
                                      .read = {.threads = through.threads()}};
    return {through, {[opened = open_iceberg(through, table), options](bool as_text) {
                iceberg::RowOptions wanted = options;
                wanted.uuids_as_text = as_text;
                return iceberg::read_rows(opened.fs(), opened.state(), wanted);
            }}};
}

Answer inspect_hudi(const Connection& through, const std::string& table, const Text& as_of) {
    const Location place = through.stores().open(table);
    hudi::Table opened = hudi::open_table(place.fs, place.path, {as_of, through.threads()});
    std::ranges::stable_sort(opened.file_groups, hudi::needs_compaction_more);
    through.call.notices(opened.notices);
    return Answer::of(hudi::as_json(opened));
}

Rows read_hudi(const Connection& through, const std::string& table, const Text& as_of, const Words& columns,
               bool read_optimized, const std::string& read_by) {
    const Location place = through.stores().open(table);
    const hudi::ReadOptions options{.columns = columns,
                                    .read_optimized = read_optimized,
                                    .keep_order = true,
                                    .on_notice = [call = through.call](const std::string& text) { call.notice(text); },
                                    .threads = through.threads(),
                                    .read_by = hudi::parse_release(read_by)};
    const auto open = [fs = place.fs, opened = hudi::open_table(place.fs, place.path, {as_of, through.threads()}),
                       options](bool /*as_text*/) { return hudi::read(fs, opened, options); };
    const auto check_output = [](const Location& output) { hudi::require_not_in_table(output.fs, output.path); };
    return {through, {.open = open, .check_output = check_output}};
}

}  // namespace

void bind_tables(nb::module_& module) {
    nb::class_<lake::Intent>(module, "Intent").def(nb::init<bool, bool, Text>());
    module.def("describe_jobs", &describe_jobs);
    def_call(module, "run_job", &run_one_job);
    def_call(module, "trace", &trace_table);
    def_call(module, "inspect_delta", &inspect_delta);
    def_call(module, "inspect_iceberg", &inspect_iceberg);
    def_call(module, "inspect_hudi", &inspect_hudi);
    def_call(module, "read_delta", &read_delta);
    def_call(module, "read_iceberg", &read_iceberg);
    def_call(module, "read_hudi", &read_hudi);
}

}  // namespace dredge::python
