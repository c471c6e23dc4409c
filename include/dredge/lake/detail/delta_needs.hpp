#pragma once

#include <dredge/delta/detail/log/logged_files.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/lake/detail/contain.hpp>
#include <dredge/table/detail/needs.hpp>

#include <string>
#include <string_view>

// Which files a Delta table needs.
namespace dredge::lake::detail {

inline std::string state_of(const delta::detail::LogListing& log) {
    // A pending commit is not in the listing, so a log that has any never counts as unchanged.
    const bool may_have_pending = std::ranges::count(log.files(), delta::detail::pending_folder, &FileInfo::name) != 0;
    const delta::detail::LogFile* last = log.commit(log.latest_version());
    return may_have_pending ? ""
                            : std::to_string(log.latest_version()) + " " +
                                  std::to_string(last == nullptr ? 0 : last->modified.time_since_epoch().count());
}

/// A retention that cannot be read keeps everything.
inline Time retention_cutoff_of(std::string_view table, const delta::Metadata& metadata, Time now) {
    Time cutoff = Time::min();
    attempt([&] {
        cutoff =
            delta::detail::retention_cutoff(now, delta::detail::Properties(table, metadata).file_retention().length);
    });
    return cutoff;
}

inline void add_delta_file(const delta::detail::PlacedPath& file, NeedsCollector& needs) {
    if (file.place == delta::detail::Place::inside) {
        needs.add_inside(file.path);
    } else {
        needs.add(file.path);
    }
}

inline void collect_delta(const delta::detail::LogListing& log, const delta::detail::Replay& latest,
                          delta::detail::LoggedFiles& files, Time now, NeedsCollector& needs) {
    const Time cutoff = retention_cutoff_of(log.table(), latest.metadata(), now);
    files.index().for_each([&](const delta::detail::LoggedFile& file) {
        if (file.is_needed(cutoff)) {
            add_delta_file(file.location, needs);
        }
    });
    needs.set_state(state_of(log));
    if (files.unreadable_pending_commit()) {
        needs.fail(files.unreadable_pending_commit()->what());
    } else if (delta::detail::is_catalog_managed(latest.protocol())) {
        needs.fail("it is catalog-managed, so its newest commits may not be in the log");
    }
}

/// Every file that any line or checkpoint of a damaged log still names.
inline void salvage_delta(const AnyFs& fs, const std::string& table, std::size_t threads, NeedsCollector& needs) {
    namespace internals = delta::detail;
    const internals::Log<AnyFs> log(fs, table, threads);
    const auto add_batch = [&](const internals::ActionBatch& batch) {
        internals::TablePaths paths(table);
        for (const internals::FileAction& file : batch.files) {
            add_delta_file(paths.of_data(file.path), needs);
        }
    };
    const auto add_lines = [&](const std::string& content) {
        for (const std::string_view line : split(content, '\n')) {
            attempt([&] { add_batch(internals::read_json_actions(std::string(line), table)); });
        }
    };
    for (const internals::LogFile* commit : log.commits()) {
        attempt([&] { add_lines(read_file(fs, log.path_of(commit->name))); });
    }
    for (const internals::Checkpoint& checkpoint : log.checkpoints()) {
        attempt([&] {
            std::ranges::for_each(log.read_checkpoint(checkpoint, internals::Reading::files).batches, add_batch);
        });
    }
}

}  // namespace dredge::lake::detail
