#pragma once

#include <dredge/hudi/table.hpp>
#include <dredge/lake/detail/delta_needs.hpp>
#include <dredge/lake/detail/iceberg_needs.hpp>
#include <dredge/lake/table.hpp>

#include <optional>
#include <string>

// What a table needs: the files of its latest version, of its refs, and of the versions inside its
// data retention.
namespace dredge::lake::detail {

/// A Hudi table keeps its files in its own folder.
inline void collect_hudi(const AnyFs& fs, const std::string& path, std::size_t threads, NeedsCollector& needs) {
    if (!needs.is_contested()) {
        return;
    }
    const auto add_slice = [&](const hudi::FileSlice& slice) {
        for (const hudi::DataFile& log : slice.logs) {
            needs.add_inside(log.path);
        }
        if (slice.base) {
            needs.add_inside(slice.base->path);
        }
    };
    for (const hudi::FileGroup& group : hudi::open_table(fs, path, {.threads = threads}).file_groups) {
        add_slice(group.current);
        std::ranges::for_each(group.superseded, add_slice);
    }
}

/// False, with nothing collected, if the table is still in `known_state`.
inline bool collect(const Table& table, std::string_view known_state, Time now, std::size_t threads,
                    NeedsCollector& needs) {
    const Access access = table.open();
    if (table.format == RootKind::delta) {
        const delta::detail::Log<AnyFs> log(access.fs, table.path, threads);
        if (!known_state.empty() && state_of(log) == known_state) {
            return false;
        }
        const delta::detail::Replay latest = delta::detail::replay_for_history(log);
        delta::detail::LoggedFiles files(log, latest, now);
        collect_delta(log, latest, files, now, needs);
    } else if (table.format == RootKind::iceberg) {
        const iceberg::Table state = access.catalog.load(access.name);
        if (state_of(state) == known_state) {
            return false;
        }
        collect_iceberg(access.fs, state, now, threads, needs);
    } else {
        collect_hudi(access.fs, table.path, threads, needs);
    }
    return true;
}

/// Never throws: a table that cannot be read has a `problem`. `earlier` may be null.
inline Needs read_needs(const Table& table, NeedsCollector needs, const Needs* earlier, Time now, std::size_t threads) {
    std::optional<Error> error;
    bool has_changed = true;
    contain(error, table.path,
            [&] { has_changed = collect(table, earlier != nullptr ? earlier->state : "", now, threads, needs); });
    if (!has_changed && earlier != nullptr) {
        return *earlier;
    }
    if (!error) {
        return std::move(needs).finish();
    }
    needs.fail(error->what());
    if (!table.path.empty() && table.format != RootKind::hudi) {
        const auto salvage = table.format == RootKind::delta ? salvage_delta : salvage_iceberg;
        attempt([&] { salvage(table.open().fs, table.path, threads, needs); });
    }
    Needs known = std::move(needs).finish();
    known.folders.insert(table.writes_to.begin(), table.writes_to.end());
    if (earlier != nullptr) {
        std::ranges::copy(earlier->paths, std::back_inserter(known.paths));
        std::ranges::copy(earlier->names, std::back_inserter(known.names));
        known.folders.insert(earlier->folders.begin(), earlier->folders.end());
    }
    return known;
}

}  // namespace dredge::lake::detail
