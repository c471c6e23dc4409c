#pragma once

#include <dredge/fs/vended_settings.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/commit/update_json.hpp>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The JSON bodies of the REST protocol.
namespace dredge::iceberg::detail {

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

/// `settings`, overlaid with the reply's `config`, and the reply's credentials.
inline Vended vended_in(const Fields& reply, const Properties& settings) {
    Vended vended{.settings = reply.properties("config")};
    vended.settings.insert(settings.begin(), settings.end());
    for (const Json& node : reply.list("storage-credentials")) {
        vended.add(reply.child(node).text("prefix"), reply.child(node).properties("config"));
    }
    return vended;
}

}  // namespace dredge::iceberg::detail
