#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/commit/update_json.hpp>

#include <string>
#include <string_view>
#include <unordered_set>
#include <variant>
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

/// The body of a commit's request.
class CommitRequest {
public:
    CommitRequest(const Commit& commit, int format_version) : format_version_(format_version) {
        for (const Requirement& requirement : commit.requirements) {
            std::visit([this](const auto& each) { this->add(each); }, requirement);
        }
        for (const Update& update : commit.updates) {
            std::visit([this](const auto& each) { this->add(each); }, update);
        }
    }

    [[nodiscard]] Json json() const { return {{"requirements", requirements_}, {"updates", updates_}}; }

private:
    void add(const RequireUuid& wanted) {
        requirements_.push_back({{"type", "assert-table-uuid"}, {"uuid", wanted.uuid}});
    }

    void add(const RequireRef& wanted) {
        requirements_.push_back({{"type", "assert-ref-snapshot-id"},
                                 {"ref", wanted.name},
                                 {"snapshot-id", wanted.snapshot_id ? Json(*wanted.snapshot_id) : Json()}});
    }

    void add(const RequireCurrentSchema& wanted) {
        requirements_.push_back({{"type", "assert-current-schema-id"}, {"current-schema-id", wanted.id}});
    }

    void add(const RequireDefaultSpec& wanted) {
        requirements_.push_back({{"type", "assert-default-spec-id"}, {"default-spec-id", wanted.id}});
    }

    void add(const RemoveUnused& update) {
        if (!update.specs.empty()) {
            updates_.push_back({{"action", "remove-partition-specs"}, {"spec-ids", update.specs}});
        }
        if (!update.schemas.empty()) {
            updates_.push_back({{"action", "remove-schemas"}, {"schema-ids", update.schemas}});
        }
    }

    static void add(const Reinstate& /*update*/) {
        throw Error(ErrorKind::unsupported, "", "the REST protocol has no safe way to put a snapshot back");
    }

    void add(const AddSnapshot& update) {
        updates_.push_back({{"action", "add-snapshot"}, {"snapshot", snapshot_json(update, format_version_)}});
    }

    void add(const SetRef& update) {
        updates_.push_back({{"action", "set-snapshot-ref"}, {"ref-name", update.name}});
        updates_.back().update(ref_json(update.ref));
    }

    void add(const RemoveRef& update) {
        updates_.push_back({{"action", "remove-snapshot-ref"}, {"ref-name", update.name}});
    }

    /// The protocol allows a list, but servers built on older Iceberg Java take exactly one id in each.
    void add(const RemoveSnapshots& update) {
        for (const std::int64_t id : update.ids) {
            updates_.push_back({{"action", "remove-snapshots"}, {"snapshot-ids", Json::array({id})}});
        }
    }

    void add(const RemoveStatistics& update) {
        updates_.push_back({{"action", update.of_partitions ? "remove-partition-statistics" : "remove-statistics"},
                            {"snapshot-id", update.snapshot_id}});
    }

    int format_version_;
    Json requirements_ = Json::array();
    Json updates_ = Json::array();
};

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
