#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/metadata/discovery.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/table/detail/ownership.hpp>

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

// What shows that an Iceberg table is another system's view of its own files.
namespace dredge::iceberg::detail {

/// Iceberg's writers count from 1. Snowflake and BigQuery number their exports by the clock, and
/// BigQuery starts with an empty version 0.
inline std::string export_evidence(std::string_view metadata_name) {
    constexpr std::uint64_t first_clock_reading = 1'000'000'000;
    const std::string_view stem = metadata_stem(metadata_name);
    const auto version = path_version(metadata_name);
    const bool is_beyond_64_bits =
        !version && stem.size() > 1 && stem.starts_with('v') && std::ranges::all_of(stem.substr(1), is_digit);
    if (is_beyond_64_bits || version.value_or(catalog_serial(metadata_name).value_or(1)) >= first_clock_reading) {
        return "the version of " + in_quotes(metadata_name) + " is a clock reading, so another system exported it";
    }
    return version == 0 ? "Iceberg's writers make no " + in_quotes(metadata_name) + ", so another system exported it"
                        : "";
}

inline std::string derivation_of(const Table& table) {
    const Metadata& metadata = table.metadata();
    const Snapshot* current = metadata.current_snapshot_id ? metadata.snapshot(*metadata.current_snapshot_id) : nullptr;
    for (const Properties* keys : {&metadata.properties, current != nullptr ? &current->summary : nullptr}) {
        if (keys == nullptr) {
            continue;
        }
        if (keys->contains(uniform_key)) {
            return "its metadata carries " + std::string(uniform_key) + ", so it is UniForm's view of a Delta table";
        }
        if (std::string evidence = xtable_evidence(*keys); !evidence.empty()) {
            return evidence;
        }
    }
    return export_evidence(base_name(table.metadata_file()));
}

inline View view_of(const Table& table) {
    return {.root = table.root(),
            .format = RootKind::iceberg,
            .derivation = derivation_of(table),
            .recorded_root = table.is_moved() || table.is_apart() ? table.metadata().location : ""};
}

/// Throws `NotOurs` if another system owns or shares the table's folder. Returns notices.
[[nodiscard]] inline std::vector<std::string> require_ours(const TableHandle& table, std::size_t threads) {
    Memo& memo = table.memo();
    const std::scoped_lock lock(memo.mutex);
    if (!memo.ownership_notices) {
        const View view = view_of(table.state());
        std::vector<std::string> notices = require_original(table.fs(), view, threads);
        const auto denial = unless_denied([&] { require_alone(view, probe_sharers(table.fs(), view, threads)); });
        // A catalog may vend credentials for just the folders that its writers use.
        if (denial && (table.state().is_guess() || path_version(base_name(table.state().metadata_file())))) {
            throw Error(*denial);
        }
        if (denial && table.state().bans().listing.empty()) {
            notices.push_back("Access to " + in_quotes(denial->path()) +
                              " is denied, so Dredge could not check that no other table shares this one's folder.");
        }
        memo.ownership_notices = std::move(notices);
    }
    return *memo.ownership_notices;
}

}  // namespace dredge::iceberg::detail
