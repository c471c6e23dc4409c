#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/reach/owners.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/table/commit.hpp>
#include <dredge/table/detail/properties.hpp>
#include <dredge/table/surroundings.hpp>

#include <optional>
#include <string>

// Table properties that cleaners obey. One that cannot be understood is refused, never defaulted.
namespace dredge::iceberg::detail {

inline constexpr const char* delete_old_metadata_key = "write.metadata.delete-after-commit.enabled";

/// It lasts as long as the table.
inline PropertyReader properties_of(const Table& table) { return {table.metadata().properties, table.metadata_file()}; }

inline std::optional<std::uint64_t> positive_property(const Table& table, std::string_view name) {
    const auto number = properties_of(table).count(name);
    if (number == 0) {
        properties_of(table).refuse(name, "it is 0");
    }
    return std::optional<std::uint64_t>(number);
}

/// Of new data files.
inline std::string format_of(const Table& table) {
    return properties_of(table).word("write.format.default").value_or("parquet");
}

/// How many of the oldest entries leave the metadata log when the next commit adds one.
inline std::size_t log_entries_dropped(const Table& table) {
    const std::int64_t most = properties_of(table).count("write.metadata.previous-versions-max").value_or(100);
    const std::int64_t excess = std::ssize(table.metadata().previous_files) + 1 - std::max<std::int64_t>(most, 1);
    return static_cast<std::size_t>(std::max<std::int64_t>(excess, 0));
}

inline RetryRules retry_rules_of(const Table& table, RetryRules usual) {
    const PropertyReader properties = properties_of(table);
    usual.retries = properties.count("commit.retry.num-retries").value_or(usual.retries);
    usual.backoff.first = Duration{properties.count("commit.retry.min-wait-ms").value_or(usual.backoff.first.count())};
    return usual;
}

inline bool is_gc_enabled(const Table& table) { return properties_of(table).flag("gc.enabled").value_or(true); }

inline void require_gc_enabled(const Table& table) {
    if (!is_gc_enabled(table)) {
        throw Error(ErrorKind::refused, table.root(),
                    "the table property gc.enabled is false, which says that other tables may share its files");
    }
}

inline void require_deletes_allowed(const Table& table) { table.bans().require_deletes_allowed(table.root()); }

inline void require_certain(const Table& table) {
    if (table.is_guess()) {
        throw Error(ErrorKind::refused, table.root(), "Dredge changes nothing on a guess: " + table.doubt());
    }
}

/// Makes `table` the state that the plan starts from.
inline void base_plan_on(const Table& table, Plan& plan) {
    plan.version = table.metadata().current_snapshot_id;
    plan.base = {.table_id = table.metadata().uuid, .metadata_file = table.metadata_file()};
    plan.settings.resize(std::max<std::size_t>(plan.settings.size(), 1));
    plan.settings.front() = {"metadata file", table.metadata_file(), table.is_guess() ? "guess" : "current"};
}

/// A plan with no files yet. Throws `refused` unless the table's files are its own to delete.
inline Plan start_plan(const TableHandle& handle, const Surroundings& surroundings, std::size_t threads) {
    const Table& table = handle.state();
    Plan plan;
    plan.notices = require_ours(handle, threads);
    require_gc_enabled(table);
    for (const std::vector<std::string>& more : {table.notices(), surroundings.notices}) {
        plan.notices.insert(plan.notices.end(), more.begin(), more.end());
    }

    plan.root = table.root();
    plan.kind = RootKind::iceberg;
    base_plan_on(table, plan);
    plan.is_guess = table.is_guess();
    plan.needs_guard = true;
    return plan;
}

}  // namespace dredge::iceberg::detail
