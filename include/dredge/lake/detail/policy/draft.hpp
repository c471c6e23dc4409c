#pragma once

#include <dredge/lake/detail/find/patterns.hpp>
#include <dredge/lake/detail/policy/keys.hpp>
#include <dredge/lake/detail/stored_json.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake::detail {

/// In quotes, as TOML reads it and safe in a comment. JSON's escapes are TOML's too.
inline std::string toml_text(std::string_view text) { return replaced(format_json(text), "\x7F", "\\u007F"); }

inline std::string draft_defaults(std::span<const AnyJob> jobs) {
    std::vector<std::string> names;
    for (const std::string& name : names_of(jobs)) {
        if (name != "leftovers" && name != "empty-trash" && name != "clean") {
            names.push_back(toml_text(name));
        }
    }
    return R"toml(# Preview with: dredge sweep ROOT --policy THIS_FILE
# A later [[tables]] beats an earlier one, which beats [defaults], which beats a table's properties.
format_version = 1

[defaults]
# They run in a safe order. "leftovers" also removes what crashed writers staged, such as _temporary/.
jobs = [)toml" +
           joined(names, ", ") + R"toml(]
# min_retention = "3d"    # No table keeps less, whatever it says.
# retention = "30d"       # For vacuum and expiry. Shorter than a table's own needs force = ["retention"].
# log_retention = "30d"   # For Delta's log.
# orphan_age = "3d"       # For Iceberg's orphans.
# trash_retention = "7d"  # Older trash is emptied.
# target_size = "256MiB"
# min_files = 5           # The fewest small files worth merging in a partition.

[budget]
# What a budget leaves is reported, and the next run goes on from there.
# max_rewrite = "500GiB"
# max_deleted_files = 1000000
# max_time = "2h"
)toml";
}

/// A section for one table, in comments. A byte that is not UTF-8 is matched by a wildcard.
inline std::string draft_section(const TableSettings& table) {
    const std::string literal = literal_pattern(table.name);
    const std::string pattern = as_utf8(literal) == literal ? literal : replaced(as_utf8(literal), "\xEF\xBF\xBD", "*");
    std::string text =
        "\n# [[tables]]\n# match = " + toml_text(pattern) + "  # " + std::string(to_string(table.format)) + "\n";
    if (table.format == RootKind::hudi) {
        return text + R"toml(# jobs = ["compact", "clean"]
# keep_commits = 10  # The table does not record its writers' setting. Or keep_versions, or keep_for.
# no_writers = true  # Your word that none runs meanwhile. It is needed without Hudi's storage lock.
)toml";
    }
    for (const Setting& setting : table.settings) {
        if (setting.name == "retention" || setting.name == "log_retention") {
            text += "# " + setting.name + " = " + toml_text(setting.value) + "  # now: " + setting.origin + "\n";
        }
    }
    return text + (table.error ? "# # It cannot be read: " + toml_text(table.error->message()) + "\n" : "");
}

}  // namespace dredge::lake::detail
