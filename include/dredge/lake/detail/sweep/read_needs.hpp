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

/// False, with nothing collected, if the table is still in `known_state`.
inline bool collect(const OpenTable& table, std::string_view known_state, Time now, NeedsCollector& needs) {
    const auto has_changed = [&](const auto& opened) {
        return known_state.empty() || opened.fingerprint() != known_state;
    };
    if (table.entry().format == RootKind::delta) {
        if (!has_changed(table.as_delta())) {
            return false;
        }
        delta::declare_needs(table.as_delta(), now, needs);
    } else if (table.entry().format == RootKind::iceberg) {
        if (!has_changed(table.as_iceberg())) {
            return false;
        }
        iceberg::declare_needs(table.as_iceberg(), now, table.threads(), needs);
    } else {
        hudi::declare_needs(table.fs(), table.path(), table.threads(), needs);
    }
    return true;
}

/// Never throws: a table that cannot be read has a `problem`. `earlier` may be null.
inline Needs read_needs(const OpenTable& opened, NeedsCollector needs, const Needs* earlier, Time now) {
    const Table& table = opened.entry();
    std::optional<Error> error;
    bool has_changed = true;
    contain(error, table.path,
            [&] { has_changed = collect(opened, earlier != nullptr ? earlier->state : "", now, needs); });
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
