#pragma once

#include <dredge/iceberg/commit.hpp>
#include <dredge/iceberg/detail/metadata/json_fields.hpp>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>

namespace dredge::iceberg::detail {

/// Copies what an expiry removed from an earlier metadata document into a later one. It only adds.
class EarlierEntries {
public:
    EarlierEntries(const Reinstate& update, Json& document, std::string_view path)
        : update_(&update),
          text_(parse_json_document(update.earlier_metadata, path, "the earlier metadata")),
          earlier_(text_, path),
          document_(&document),
          now_(document, path),
          ids_(update.snapshot_ids.begin(), update.snapshot_ids.end()) {}

    void copy() && {
        copy_specs();
        copy_schemas();
        copy_snapshots();
        for (const std::string& name : update_->refs) {
            (*document_)["refs"].emplace(name, earlier_.members("refs").at(name));
        }
        for (const char* key : {"statistics", "partition-statistics"}) {
            for (const Json& entry : earlier_.list(key)) {
                if (ids_.contains(id_of(entry)) && !has_entry(key, "snapshot-id", entry)) {
                    (*document_)[key].push_back(entry);
                }
            }
        }
        copy_history();
    }

private:
    static std::int64_t id_of(const Json& entry) { return entry.at("snapshot-id").get<std::int64_t>(); }

    [[nodiscard]] bool has_entry(const char* list, const char* id_key, const Json& entry) const {
        return std::ranges::any_of(now_.list(list), [&](const Json& own) {
            return own.value(id_key, Json(0)) == entry.value(id_key, Json(0));
        });
    }

    void copy_specs() {
        for (const Json& spec : earlier_.list("partition-specs")) {
            if (!has_entry("partition-specs", "spec-id", spec)) {
                (*document_)["partition-specs"].push_back(spec);
            }
        }
    }

    /// The id of a schema that was dropped can be given to another. It then gets a new one.
    void copy_schemas() {
        std::int64_t highest = 0;
        for (const Fields* metadata : {&earlier_, &now_}) {
            for (const Json& schema : metadata->list("schemas")) {
                highest = std::max(highest, schema.value("schema-id", std::int64_t{0}));
            }
        }
        for (Json schema : earlier_.list("schemas")) {
            const std::span<const Json> own = now_.list("schemas");
            const std::int64_t id = schema.value("schema-id", std::int64_t{0});
            const auto is_alike = [&](const Json& other) { return same_columns(other, schema); };
            const auto has_id = [&](const Json& other) { return other.value("schema-id", std::int64_t{0}) == id; };
            const auto namesake = std::ranges::find_if(own, has_id);
            if (namesake == own.end()) {
                (*document_)["schemas"].push_back(std::move(schema));
            } else if (!is_alike(*namesake)) {
                schema["schema-id"] = new_schema_ids_[id] = ++highest;
                (*document_)["schemas"].push_back(std::move(schema));
            }
        }
    }

    /// Writers spell a schema in their own ways, such as a decimal with a space or without.
    static bool same_columns(const Json& left, const Json& right) {
        const auto plain = [](const Json& schema) { return replaced(schema.at("fields").dump(), " ", ""); };
        return plain(left) == plain(right);
    }

    void copy_snapshots() {
        Json& snapshots = (*document_)["snapshots"];
        for (const Json& snapshot : earlier_.list("snapshots")) {
            if (!ids_.contains(id_of(snapshot)) || has_entry("snapshots", "snapshot-id", snapshot)) {
                continue;
            }
            snapshots.push_back(snapshot);
            const auto schema_id = earlier_.child(snapshot).optional_integer("schema-id");
            if (schema_id && new_schema_ids_.contains(*schema_id)) {
                snapshots.back()["schema-id"] = new_schema_ids_.at(*schema_id);
            }
        }
        if (snapshots.is_array()) {
            std::ranges::stable_sort(snapshots.get_ref<Json::array_t&>(), {}, [&](const Json& snapshot) {
                const Fields fields = now_.child(snapshot);
                return std::pair(fields.optional_integer("sequence-number").value_or(0),
                                 fields.integer("timestamp-ms"));
            });
        }
    }

    /// Time travel would bridge a gap, so only entries that lead up to the present history without one come back.
    void copy_history() {
        const std::span<const Json> before = earlier_.list("snapshot-log");
        const std::span<const Json> history = now_.list("snapshot-log");
        const auto end = history.empty() ? before.end() : std::ranges::find(before, history.front());
        if (end == before.end()) {
            return;
        }
        std::unordered_set<std::int64_t> present;
        std::ranges::transform(now_.list("snapshots"), std::inserter(present, present.end()), id_of);
        auto first = end;
        while (first != before.begin() && present.contains(id_of(*std::prev(first)))) {
            --first;
        }
        auto& log = (*document_)["snapshot-log"].get_ref<Json::array_t&>();
        log.insert(log.begin(), first, end);
    }

    const Reinstate* update_;
    JsonDocument text_;
    Fields earlier_;
    Json* document_;
    Fields now_;
    std::unordered_set<std::int64_t> ids_;
    std::map<std::int64_t, std::int64_t> new_schema_ids_;
};

}  // namespace dredge::iceberg::detail
