#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/trace.hpp>
#include <dredge/hudi/trace.hpp>
#include <dredge/iceberg/scan/trace.hpp>
#include <dredge/lake/detail/trace/remedies.hpp>
#include <dredge/lake/neighbourhood.hpp>
#include <dredge/lake/trace.hpp>
#include <dredge/table/detail/ownership.hpp>

#include <array>

namespace dredge::lake {

namespace detail {

/// A folder that is Delta's and Iceberg's is Delta's, with UniForm.
inline RootKind format_of_table(const Session& session, const std::string& table) {
    const bool is_name = session.options().catalog && table.find('/') == std::string::npos;
    if (is_name || iceberg::names_a_file(table)) {
        return RootKind::iceberg;
    }
    const auto [fs, path] = session.options().stores.open(table);
    constexpr std::array formats{RootKind::delta, RootKind::hudi, RootKind::iceberg};
    const std::vector<RootKind> found = probe_root(fs, path, formats, session.options().threads);
    if (found.empty()) {
        throw Error(ErrorKind::not_found, path,
                    "there is no Delta, Iceberg or Hudi table here; function `find_tables` lists those under a folder");
    }
    return found.front();
}

/// A cleaner that is told of the lake keeps what another table needs, so that table must be dealt with first.
inline void add_other_holders(const Session& session, const Table& table, const std::string& root,
                              trace::Report& report) {
    const Lake lake = session.find({.root = root});
    Table as_found = table;
    as_found.path = table.in_catalog ? table.path : session.options().stores.canonical(table.path);
    const Surroundings others = Neighbourhood(session.options().clock, lake, as_found, session.options().threads)
                                    .surroundings(JobTraits{.deletes_only_named_files = true});
    std::ranges::copy(others.notices, std::back_inserter(report.notices));
    for (trace::Finding& finding : report.found) {
        if (const Reason reason = finding.rows == 0 ? Reason{} : others.why_kept(finding.path); !reason.empty()) {
            finding.held_by += "; also " + reason.text;
        }
    }
}

}  // namespace detail

DREDGE_INLINE trace::Report trace_rows(const Session& session, const std::string& table, const TraceRequest& request) {
    std::vector<std::string> places = request.data_locations;
    if (request.lake) {
        places.push_back(*request.lake);
    }
    const trace::Options options{sql::parse_filter(request.where), session.options().stores.spellings_of(places),
                                 session.options().threads, request.progress};
    const Table entry = session.table(table, detail::format_of_table(session, table));
    const OpenTable opened(entry, options.threads);
    trace::Report report;
    switch (entry.format) {
        case RootKind::delta: report = delta::trace_rows(opened.fs(), entry.path, options); break;
        case RootKind::iceberg: report = iceberg::trace_rows(opened.as_iceberg(), options); break;
        default: report = hudi::trace_rows(opened.fs(), entry.path, options);
    }
    if (request.lake && !report.found.empty()) {
        detail::add_other_holders(session, entry, *request.lake, report);
    }
    detail::add_remedies(report, entry.in_catalog ? entry.name : "", request);
    return report;
}

DREDGE_INLINE JsonValue as_json(const trace::Report& report) {
    JsonValue json{{"path", report.path},
                   {"format", to_string(report.format)},
                   {"clean", report.is_clean()},
                   {"files_examined", report.files_examined},
                   {"bytes_examined", report.bytes_examined},
                   {"found", JsonValue::array()},
                   {"unexamined", JsonValue::array()},
                   {"steps", report.steps}};
    for (const trace::Finding& finding : report.found) {
        json["found"].push_back({{"path", finding.path},
                                 {"rows", finding.rows},
                                 {"kind", to_string(finding.kind)},
                                 {"held_by", finding.held_by},
                                 {"remedy", finding.remedy}});
    }
    for (const trace::Gap& gap : report.unexamined) {
        json["unexamined"].push_back({{"path", gap.path}, {"reason", gap.reason}, {"remedy", gap.remedy}});
    }
    return json;
}

}  // namespace dredge::lake
