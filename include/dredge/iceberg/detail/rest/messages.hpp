#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/catalog.hpp>

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

// The names and JSON bodies of the REST protocol.
namespace dredge::iceberg::detail {

/// Splits at dots. A part in backticks may hold dots, and doubled backticks.
inline std::vector<std::string> split_identifier(std::string_view name) {
    std::vector<std::string> parts(1);
    bool is_quoted = false;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (is_quoted && name.substr(i, 2) == "``") {
            parts.back() += name[i++];
        } else if (name[i] == '`') {
            is_quoted = !is_quoted;
        } else if (name[i] == '.' && !is_quoted) {
            parts.emplace_back();
        } else {
            parts.back() += name[i];
        }
    }
    const auto is_only_dots = [](const std::string& part) { return part.find_first_not_of('.') == std::string::npos; };
    if (is_quoted || std::ranges::any_of(parts, is_only_dots)) {
        throw Error(ErrorKind::invalid_argument, "", in_quotes(name) + " is not a name like NAMESPACE.TABLE");
    }
    return parts;
}

inline std::string join_identifier(std::vector<std::string> parts) {
    for (std::string& part : parts) {
        if (part.find_first_of(".`") != std::string::npos) {
            const auto pieces = split(part, '`');
            part = "`" + joined(std::vector<std::string>(pieces.begin(), pieces.end()), "``") + "`";
        }
    }
    return joined(parts, ".");
}

/// Java asserts no refs for an expiry. Asserting all of them makes a rollback or a moved tag a conflict.
inline Json commit_requirements(const Metadata& base) {
    Json requirements = Json::array();
    if (!base.uuid.empty()) {
        requirements.push_back({{"type", "assert-table-uuid"}, {"uuid", base.uuid}});
    }
    for (const auto& [name, ref] : base.refs) {
        requirements.push_back({{"type", "assert-ref-snapshot-id"}, {"ref", name}, {"snapshot-id", ref.snapshot_id}});
    }
    if (!base.refs.contains("main")) {
        requirements.push_back({{"type", "assert-ref-snapshot-id"}, {"ref", "main"}, {"snapshot-id", nullptr}});
    }
    return requirements;
}

inline Json commit_updates(const Metadata& base, const Expiry& expiry) {
    Json updates = Json::array();
    for (const std::string& ref : expiry.refs) {
        updates.push_back({{"action", "remove-snapshot-ref"}, {"ref-name", ref}});
    }
    const std::unordered_set<std::int64_t> expired(expiry.snapshot_ids.begin(), expiry.snapshot_ids.end());
    for (const auto& [action, files] : {std::pair{"remove-statistics", &base.statistics},
                                        std::pair{"remove-partition-statistics", &base.partition_statistics}}) {
        for (const StatisticsFile& file : *files) {
            if (expired.contains(file.snapshot_id)) {
                updates.push_back({{"action", action}, {"snapshot-id", file.snapshot_id}});
            }
        }
    }
    // The protocol allows a list, but servers built on older Iceberg Java take exactly one id in each.
    for (const std::int64_t id : expiry.snapshot_ids) {
        updates.push_back({{"action", "remove-snapshots"}, {"snapshot-ids", Json::array({id})}});
    }
    return updates;
}

/// The catalog's settings, overlaid with the table's, and then with the credential whose prefix is
/// the longest that fits the table's location.
inline Properties vended_properties(Properties settings, const Fields& reply) {
    const auto overlay = [&](Properties more) {
        more.merge(settings);
        settings = std::move(more);
    };
    overlay(reply.properties("config"));
    const std::string location = spelled(parse_uri(reply.child(reply.at("metadata")).text("location"))) + "/";
    std::optional<Fields> best;
    for (const Json& node : reply.list("storage-credentials")) {
        const Fields credential = reply.child(node);
        const std::string prefix = credential.text("prefix");
        const bool fits = location.starts_with(scheme_of(prefix).empty() ? prefix : spelled(parse_uri(prefix)));
        if (fits && (!best || prefix.size() > best->text("prefix").size())) {
            best = credential;
        }
    }
    if (best) {
        overlay(best->properties("config"));
    }
    return settings;
}

}  // namespace dredge::iceberg::detail
