#pragma once

#include <dredge/hudi/table.hpp>
#include <dredge/lake/detail/survey.hpp>

#include <string>

namespace dredge::lake::detail {

/// An instant is "yyyyMMddHHmmss" and milliseconds, in a zone that the table does not record. It is taken as UTC.
inline std::optional<Time> instant_as_time(const std::string& instant) {
    if (instant.size() < 14) {
        return std::nullopt;
    }
    try {
        return parse_time(instant.substr(0, 4) + "-" + instant.substr(4, 2) + "-" + instant.substr(6, 2) + "T" +
                          instant.substr(8, 2) + ":" + instant.substr(10, 2) + ":" + instant.substr(12, 2));
    } catch (const Error&) {
        return std::nullopt;
    }
}

inline void survey_hudi(const AnyFs& fs, const std::string& path, std::size_t threads, Health& health) {
    StoredFiles unclaimed = list_stored_files(fs, path, hudi_mark, threads, health);
    const hudi::Table table = hudi::open_table(fs, path, {.threads = threads});
    const auto claim = [&](const hudi::FileSlice& slice, auto count) {
        std::vector<hudi::DataFile> files = slice.logs;
        if (slice.base) {
            files.push_back(*slice.base);
        }
        for (const hudi::DataFile& file : files) {
            unclaimed.erase(file.path);
            count(file.bytes);
        }
    };
    for (const hudi::FileGroup& group : table.file_groups) {
        claim(group.current, [&](std::uint64_t bytes) { add_live_file(health, bytes); });
        for (const hudi::FileSlice& slice : group.superseded) {
            claim(slice, [&](std::uint64_t bytes) { health.history_bytes += bytes; });
        }
        health.missing_files += group.missing_paths.size();
    }
    for (const auto& [name, bytes] : unclaimed) {
        const bool is_data =
            name.ends_with(".parquet") || (name.find(".log.") != std::string::npos && !name.ends_with(".crc"));
        health.orphan_bytes += is_data && !is_under(name, hudi_mark) ? bytes : 0;
    }
    for (const hudi::Instant& instant : table.timeline) {
        const auto time = instant_as_time(instant.time);
        if (time && instant.state == hudi::InstantState::completed && instant.action.ends_with("commit")) {
            health.history.push_back({*time, instant.time >= table.history->earliest_retained});
        }
    }
    if (health.missing_files != 0 && !health.history.empty()) {
        health.history.back().readable = false;
    }
}

}  // namespace dredge::lake::detail
