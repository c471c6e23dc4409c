#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/owners.hpp>
#include <dredge/delta/needs.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

namespace dredge::delta {

namespace detail {

/// A retention that cannot be read keeps everything.
inline Time retention_cutoff_of(std::string_view table, const Metadata& metadata, Time now) {
    Time cutoff = Time::min();
    attempt([&] { cutoff = retention_cutoff(now, Properties(table, metadata).file_retention().length); });
    return cutoff;
}

inline void add_needed(const PlacedPath& file, NeedsCollector& needs) {
    if (file.place == Place::inside) {
        needs.add_inside(file.path);
    } else {
        needs.add(file.path);
    }
}

}  // namespace detail

DREDGE_INLINE void declare_needs(const Table& table, Time now, NeedsCollector& needs) {
    // The replay with files gives the metadata too.
    const Time cutoff = detail::retention_cutoff_of(table.path(), table.state().latest_for_history().metadata(), now);
    const auto declare = [&](detail::LoggedFiles& files) {
        files.index().for_each([&](const detail::LoggedFile& file) {
            if (file.is_needed(cutoff)) {
                detail::add_needed(file.location, needs);
            }
        });
        needs.set_state(table.fingerprint());
        if (files.unreadable_pending_commit()) {
            needs.fail(files.unreadable_pending_commit()->what());
        } else if (detail::is_catalog_managed(table.protocol())) {
            needs.fail("it is catalog-managed, so its newest commits may not be in the log");
        }
    };
    // Files outside its folder have only this table's word for them, so that word is the whole log's.
    const auto declare_if_inside = [&](detail::LoggedFiles& files) {
        bool is_inside = true;
        files.index().for_each([&](const detail::LoggedFile& file) {
            is_inside = is_inside && file.location.place == detail::Place::inside;
        });
        if (is_inside) {
            declare(files);
        }
        return is_inside;
    };
    if (!table.state().try_recent_files(now, cutoff, declare_if_inside)) {
        table.state().with_logged_files(now, declare);
    }
}

DREDGE_INLINE void salvage_needs(const AnyFs& fs, const std::string& table, std::size_t threads,
                                 NeedsCollector& needs) {
    const detail::Log log(fs, table, threads);
    const auto add_batch = [&](const detail::ActionBatch& batch) {
        detail::TablePaths paths(table);
        for (const detail::FileAction& file : batch.files) {
            detail::add_needed(paths.of_data(file.path), needs);
        }
    };
    const auto add_lines = [&](const std::string& content) {
        for (const std::string_view line : detail::split(content, '\n')) {
            detail::attempt([&] { add_batch(detail::parse_json_actions(line, table)); });
        }
    };
    for (const detail::LogFile* commit : log.commits()) {
        detail::attempt([&] { add_lines(read_file(fs, log.path_of(commit->name))); });
    }
    for (const detail::Checkpoint& checkpoint : log.checkpoints()) {
        detail::attempt(
            [&] { std::ranges::for_each(log.read_checkpoint(checkpoint, detail::Reading::files).batches, add_batch); });
    }
}

DREDGE_INLINE Plan empty_plan(const Table& table) {
    detail::TableState& state = table.state();
    const detail::Replay& latest = state.latest(detail::Reading::table_only);
    Plan plan = detail::start_plan(state.log(), latest, {});
    if (!state.is_alone()) {
        const detail::View view = detail::view_of(table.path(), latest);
        detail::require_alone(view, detail::probe_sharers(state.log().fs(), view, state.log().threads()));
    }
    return plan;
}

DREDGE_INLINE NeedsTest needs_test(const Table& table, Time now) {
    const auto files =
        std::make_shared<detail::LoggedFiles>(table.state().log(), table.state().latest_for_history(), now);
    if (files->unreadable_pending_commit()) {
        throw Error(*files->unreadable_pending_commit());
    }
    std::unordered_set<std::string_view> names_elsewhere;
    files->index().for_each([&](const detail::LoggedFile& file) {
        if (file.is_live && file.location.place != detail::Place::inside) {
            names_elsewhere.insert(detail::base_name(file.location.path));
        }
    });
    const Time tables_cutoff = detail::retention_cutoff_of(table.path(), table.metadata(), now);
    // `files` points into the table.
    return [table, files, names_elsewhere = std::move(names_elsewhere), tables_cutoff, now](const SetAsideFile& file) {
        // A run without a retention shows only that removals before it were accounted for.
        const Time cutoff = file.retention ? time_before(now, *file.retention)
                                           : std::max(tables_cutoff, file.time.value_or(Time::min()));
        const detail::LoggedFile* logged = files->index().find(file.path);
        return (logged != nullptr && logged->is_needed(cutoff)) ||
               names_elsewhere.contains(detail::base_name(file.path));
    };
}

}  // namespace dredge::delta
