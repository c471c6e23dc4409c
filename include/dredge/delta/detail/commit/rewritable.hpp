#pragma once

#include <dredge/delta/detail/commit/used_features.hpp>
#include <dredge/delta/detail/owners.hpp>
#include <dredge/delta/snapshot.hpp>

#include <string>
#include <vector>

namespace dredge::delta::detail {

/// What `load_snapshot` made it from, without the files.
inline const Replay& replay_behind(const Snapshot& snapshot) {
    return *static_cast<const Replay*>(snapshot.storage.get());
}

/// Throws unless Dredge may commit a change of the table's files. Returns notices.
[[nodiscard]] inline std::vector<std::string> require_rewritable(const Log& log, const Replay& latest) {
    std::vector<std::string> notices = require_changeable(log, latest, Capability::rewrite);
    const Properties properties(log.table(), latest.metadata());
    if (uses_feature(log.table(), latest.metadata(), "columnMapping") &&
        (!supports_feature(latest.protocol(), "columnMapping") || latest.protocol().min_reader_version < 2)) {
        throw Error(ErrorKind::refused, log.table(),
                    "the table sets delta.columnMapping.mode under a protocol without column mapping, so engines "
                    "differ on which columns of a file are the table's");
    }
    const auto refuse_mirror = [&](const std::string& property) {
        throw Error(
            ErrorKind::refused, log.table(),
            "the table sets " + property + ", and that view would go on naming files which a vacuum then deletes");
    };
    if (const char* name = "delta.universalFormat.enabledFormats"; !properties.word(name).value_or("").empty()) {
        refuse_mirror(name);
    }
    if (const char* name = "delta.compatibility.symlinkFormatManifest.enabled"; properties.flag(name).value_or(false)) {
        refuse_mirror(name);
    }
    for (const auto& [name, value] : latest.metadata().properties) {
        const std::string lowered = lower_case(name);
        const bool is_for_iceberg =
            lowered.starts_with("delta.enableicebergcompat") || lowered.starts_with("delta.enableicebergwritercompat");
        if (is_for_iceberg && properties.flag(name).value_or(false)) {
            throw Error(ErrorKind::unsupported, log.table(),
                        "the table sets " + name + ", which Dredge cannot honour in this job");
        }
    }
    const auto view = view_of(log.table(), latest);
    require_alone(view, probe_sharers(log.fs(), view, log.threads()));
    return notices;
}

}  // namespace dredge::delta::detail
