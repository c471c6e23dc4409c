#pragma once

#include <dredge/iceberg/catalogs/pointer.hpp>

#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <utility>

// What Hive Metastore and Glue, which follows it, have in common.
namespace dredge::iceberg::detail {

/// The parts of an entry that say what it is and where.
struct MetastoreEntry {
    Identifier name{};
    Properties parameters{};
    std::string location{};
    std::string input_format{};
    Properties serde_parameters{};

    [[nodiscard]] bool is_iceberg() const {
        return word("table_type") == "iceberg" && !value_in(parameters, "metadata_location").empty();
    }

    /// Throws `not_found` for a view or another kind of table.
    [[nodiscard]] std::string metadata_location() const {
        if (!is_iceberg()) {
            throw Error(ErrorKind::not_found, name.text(), "the catalog's entry of this name is no Iceberg table");
        }
        return parameters.at("metadata_location");
    }

    void require_expected(const PointerSwap& swap) const {
        if (metadata_location() != swap.expected) {
            throw Error(ErrorKind::conflict, name.text(), "another writer has committed");
        }
    }

    void add_to(CatalogListing& listing) const {
        // Spark puts a placeholder in the location of a table that Hive cannot read.
        const std::string path = value_in(serde_parameters, "path");
        if (is_iceberg()) {
            listing.tables.push_back(name.text());
        } else if (says("delta") || says("hudi")) {
            listing.others.push_back(
                {name.text(), says("delta") ? RootKind::delta : RootKind::hudi, path.empty() ? location : path});
        }
    }

    /// The parameters that a swap sets. Iceberg's writers mirror the head in some, and those that are there follow.
    [[nodiscard]] Properties changes_for(const PointerSwap& swap) const {
        Properties changes{{"snapshot-count", std::to_string(swap.metadata.snapshots.size())}};
        if (const auto id = swap.metadata.current_snapshot_id; id && swap.metadata.snapshot(*id) != nullptr) {
            changes.merge(mirror_of(*swap.metadata.snapshot(*id)));
        }
        std::erase_if(changes, [&](const auto& change) { return !parameters.contains(change.first); });
        changes.insert({{"metadata_location", swap.next}, {"previous_metadata_location", swap.expected}});
        return changes;
    }

private:
    static std::string value_in(const Properties& properties, std::string_view key) {
        const auto found = properties.find(key);
        return found == properties.end() ? "" : found->second;
    }

    [[nodiscard]] std::string word(std::string_view key) const { return lower_case(value_in(parameters, key)); }

    [[nodiscard]] bool says(const std::string& format) const {
        const auto is_class_of = [&](const std::string& type) {
            return type.find("." + format + ".") != std::string::npos;
        };
        return word("spark.sql.sources.provider") == format || word("table_type") == format ||
               word("classification") == format || is_class_of(input_format) || is_class_of(word("storage_handler"));
    }

    static Properties mirror_of(const Snapshot& head) {
        constexpr std::size_t longest_summary = 4000;  // What the metastore's oldest schemas take.
        const std::string summary = nlohmann::json(head.summary).dump();
        Properties mirror{{"current-snapshot-id", std::to_string(head.id)},
                          {"current-snapshot-timestamp-ms", std::to_string(head.timestamp.time_since_epoch().count())},
                          {"current-snapshot-summary", summary.size() <= longest_summary ? summary : "{}"}};
        for (const auto& [parameter, total] : {std::pair{"numFiles", "total-data-files"},
                                               {"numRows", "total-records"},
                                               {"totalSize", "total-files-size"}}) {
            if (head.summary.contains(total)) {
                mirror[parameter] = head.summary.at(total);
            }
        }
        return mirror;
    }
};

/// Throws `invalid_argument` unless the namespace has one level.
inline const std::string& database_of(const Identifier& name) {
    if (name.levels.size() != 1) {
        throw Error(ErrorKind::invalid_argument, "",
                    in_quotes(name.text()) + " has too many parts for this catalog; write DATABASE.TABLE");
    }
    return name.levels.front();
}

}  // namespace dredge::iceberg::detail
