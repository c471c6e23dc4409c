#pragma once

#include <dredge/iceberg/detail/commit/earlier_entries.hpp>
#include <dredge/iceberg/detail/commit/update_json.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_set>
#include <utility>
#include <variant>

namespace dredge::iceberg::detail {

/// Applies a commit to the JSON of a metadata file, in place, so that keys which Dredge does not know survive.
class MetadataEdit {
public:
    /// `document` is that of `base`. `logged_as` names it in the metadata log; by default it is a path table's.
    MetadataEdit(JsonDocument document, const Table& base, std::string logged_as = {})
        : document_(std::move(document)), base_(&base), logged_as_(std::move(logged_as)) {}

    /// The next metadata file. Throws `conflict`, or `invalid_argument` for a commit that would break the table.
    JsonDocument apply(const Commit& commit) && {
        const Metadata& metadata = base_->metadata();
        if (const std::string cause = unmet_requirement(commit, metadata); !cause.empty()) {
            throw Error(ErrorKind::conflict, base_->root(), cause);
        }
        // Java rejects logs that step back in time, as they would if this machine's clock were behind.
        time_ = std::max({commit.time, metadata.last_updated,
                          metadata.history.empty() ? commit.time : metadata.history.back().timestamp});
        for (const Update& update : commit.updates) {
            std::visit([this](const auto& each) { edit(each); }, update);
        }
        log_previous_file();
        document_["last-updated-ms"] = time_.time_since_epoch().count();
        return std::move(document_);
    }

private:
    static std::int64_t id_of(const Json& entry) { return entry.at("snapshot-id").get<std::int64_t>(); }

    Json::array_t& list(const char* key) {
        return document_.contains(key) && document_[key].is_array() ? document_[key].get_ref<Json::array_t&>()
                                                                    : absent_;
    }

    [[nodiscard]] std::int64_t number(const char* key, std::int64_t usual) const {
        return Fields(document_, base_->metadata_file()).optional_integer(key).value_or(usual);
    }

    bool has_snapshot(std::int64_t id) { return std::ranges::count(list("snapshots"), id, id_of) != 0; }

    [[noreturn]] void reject(const std::string& cause) const {
        throw Error(ErrorKind::invalid_argument, base_->root(), cause);
    }

    void edit(const AddSnapshot& update) {
        const Snapshot& snapshot = update.snapshot;
        const int format_version = base_->metadata().format_version;
        Json json = snapshot_json(update, format_version);
        if (has_snapshot(snapshot.id)) {
            reject("the table already has a snapshot " + std::to_string(snapshot.id));
        }
        if ((format_version >= 2 && snapshot.sequence_number <= number("last-sequence-number", 0)) ||
            (update.first_row_id && *update.first_row_id < number("next-row-id", 0))) {
            throw Error(ErrorKind::conflict, base_->root(),
                        "another writer has taken the snapshot's sequence number or row ids");
        }
        document_["snapshots"].push_back(std::move(json));
        if (format_version >= 2) {
            document_["last-sequence-number"] = snapshot.sequence_number;
        }
        if (update.first_row_id) {
            document_["next-row-id"] = wrapping_add(*update.first_row_id, update.added_rows);
        }
        time_ = std::max(time_, snapshot.timestamp);
    }

    void edit(const SetRef& update) {
        const std::int64_t id = update.ref.snapshot_id;
        if (!has_snapshot(id) || (update.name == "main" && !update.ref.is_branch)) {
            reject(in_quotes(update.name) + " must point at one of the table's snapshots, and main must be a branch");
        }
        document_["refs"][update.name] = ref_json(update.ref);
        if (update.name == "main" && number("current-snapshot-id", -1) != id) {
            document_["current-snapshot-id"] = id;
            document_["snapshot-log"].push_back(
                {{"timestamp-ms", time_.time_since_epoch().count()}, {"snapshot-id", id}});
        }
    }

    void edit(const RemoveRef& update) {
        if (document_.contains("refs") && document_["refs"].is_object()) {
            document_["refs"].erase(update.name);
        }
        if (update.name == "main") {
            document_["current-snapshot-id"] = -1;
        }
    }

    void edit(const RemoveSnapshots& update) {
        const std::unordered_set<std::int64_t> ids(update.ids.begin(), update.ids.end());
        const auto is_removed = [&](const Json& entry) { return ids.contains(id_of(entry)); };
        const Json refs = document_.value("refs", Json());
        if (ids.contains(number("current-snapshot-id", -1)) || std::any_of(refs.begin(), refs.end(), is_removed)) {
            reject("a snapshot cannot be removed while a branch or a tag points at it");
        }
        std::erase_if(list("snapshots"), is_removed);
        // Time travel would silently bridge a gap in the history, so all before the last gap goes.
        std::unordered_set<std::int64_t> kept;
        for (const Json& snapshot : list("snapshots")) {
            kept.insert(id_of(snapshot));
        }
        Json::array_t& history = list("snapshot-log");
        const auto gap = std::find_if(history.rbegin(), history.rend(),
                                      [&](const Json& entry) { return !kept.contains(id_of(entry)); });
        history.erase(history.begin(), gap.base());
    }

    void edit(const RemoveStatistics& update) {
        std::erase_if(list(update.of_partitions ? "partition-statistics" : "statistics"),
                      [&](const Json& entry) { return id_of(entry) == update.snapshot_id; });
    }

    void edit(const RemoveUnused& update) {
        const Metadata& metadata = base_->metadata();
        if (std::ranges::count(update.specs, metadata.default_spec_id) != 0 ||
            std::ranges::count(update.schemas, metadata.current_schema_id) != 0) {
            reject("the default spec and the current schema cannot be removed");
        }
        const auto remove = [&](const char* key, const char* id_key, std::span<const std::int32_t> ids) {
            std::erase_if(list(key),
                          [&](const Json& entry) { return std::ranges::count(ids, entry.value(id_key, 0)) != 0; });
        };
        // Without it, a writer takes the highest id in the specs for the last that was given out.
        for (const PartitionSpec& spec : metadata.specs) {
            for (const PartitionField& field : spec.fields) {
                document_["last-partition-id"] = std::max<std::int64_t>(number("last-partition-id", 0), field.id);
            }
        }
        remove("partition-specs", "spec-id", update.specs);
        remove("schemas", "schema-id", update.schemas);
    }

    void edit(const Reinstate& update) { EarlierEntries(update, document_, base_->metadata_file()).copy(); }

    void log_previous_file() {
        const Metadata& metadata = base_->metadata();
        const std::string& home = base_->is_apart() ? base_->root() : metadata.location;
        const std::string path = logged_as_.empty()
                                     ? join_path(join_path(home, iceberg_mark), base_name(base_->metadata_file()))
                                     : logged_as_;
        Json& log = document_["metadata-log"];
        log.push_back({{"timestamp-ms", metadata.last_updated.time_since_epoch().count()}, {"metadata-file", path}});
        log.erase(log.begin(), log.begin() + static_cast<std::ptrdiff_t>(log_entries_dropped(*base_)));
    }

    JsonDocument document_;
    const Table* base_;
    std::string logged_as_;
    Time time_{};
    Json::array_t absent_;
};

}  // namespace dredge::iceberg::detail
