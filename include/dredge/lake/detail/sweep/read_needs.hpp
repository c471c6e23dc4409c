#pragma once

#include <dredge/delta/needs.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/iceberg/needs.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/jobs/open_table.hpp>

#include <algorithm>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>

// What a table needs: the files of its latest version, of its refs, and of the versions inside its
// data retention.
namespace dredge::lake::detail {

/// A table needs its versions of the last `least_retention`, even if its own retention is shorter.
struct NeedsAsOf {
    Time now{};
    Duration least_retention{};

    /// The time at which a retention of `own` reached that far back.
    [[nodiscard]] Time time_for(Duration own) const {
        return least_retention > own ? std::max(time_before(now, least_retention - own), Time{}) : now;
    }
};

/// False, with nothing collected, if the table is still in `known_state`.
inline bool collect(const OpenTable& table, std::string_view known_state, const NeedsAsOf& as_of,
                    NeedsCollector& needs) {
    const auto has_changed = [&](const auto& opened) {
        return known_state.empty() || opened.fingerprint() != known_state;
    };
    if (table.entry().format == RootKind::delta) {
        if (!has_changed(table.as_delta())) {
            return false;
        }
        const bool has_floor = as_of.least_retention != Duration{};
        delta::declare_needs(table.as_delta(),
                             has_floor ? as_of.time_for(table.as_delta().file_retention().length) : as_of.now, needs);
    } else if (table.entry().format == RootKind::iceberg) {
        if (!has_changed(table.as_iceberg())) {
            return false;
        }
        // A branch may have a shorter retention than its table.
        iceberg::declare_needs(table.as_iceberg(), as_of.time_for({}), table.threads(), needs);
    } else {
        hudi::declare_needs(table.fs(), table.path(), table.threads(), needs);
    }
    return true;
}

/// Never throws: a table that cannot be read has a `problem`. `earlier` may be null.
inline Needs read_needs(const OpenTable& opened, NeedsCollector needs, const Needs* earlier, const NeedsAsOf& as_of) {
    const Table& table = opened.entry();
    std::optional<Error> error;
    bool has_changed = true;
    contain(error, table.path,
            [&] { has_changed = collect(opened, earlier != nullptr ? earlier->state : "", as_of, needs); });
    if (!has_changed && earlier != nullptr) {
        return *earlier;
    }
    if (!error) {
        return std::move(needs).finish();
    }
    needs.fail(error->what());
    if (!table.path.empty() && table.format != RootKind::hudi) {
        const auto salvage = table.format == RootKind::delta ? delta::salvage_needs : iceberg::salvage_needs;
        attempt([&] { salvage(opened.fs(), table.path, opened.threads(), needs); });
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
