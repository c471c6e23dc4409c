#pragma once

#include <dredge/delta/detail/log/log_name.hpp>

#include <parquet/schema.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The columns of a Parquet checkpoint. Reading and writing both go by this one table.
namespace dredge::delta::detail {

enum class LeafShape : std::uint8_t { single, list_item, map_key, map_value };

/// One column of values. `path` names the action and its fields, without the wrappers that Parquet
/// puts inside a list or a map. Every field is optional, apart from a map's key.
struct Leaf {
    std::vector<std::string> path{};
    parquet::Type::type type = parquet::Type::BYTE_ARRAY;
    LeafShape shape = LeafShape::single;
    std::shared_ptr<const parquet::LogicalType> annotation{};

    [[nodiscard]] const std::string& action() const { return path.front(); }
    [[nodiscard]] bool is_file_action() const { return action() == "add" || action() == "remove"; }
    [[nodiscard]] bool repeats() const { return shape != LeafShape::single; }

    /// The definition level of a field that is there, though as a list or a map it may be empty.
    [[nodiscard]] std::int16_t field_level() const { return static_cast<std::int16_t>(path.size()); }

    /// The definition level of a value that is not null.
    [[nodiscard]] std::int16_t value_level() const {
        const int wrappers = shape == LeafShape::map_key ? 1 : 2;
        return static_cast<std::int16_t>(field_level() + (repeats() ? wrappers : 0));
    }
};

/// Builds the table from "action.field" names.
class LeafTable {
public:
    using Names = std::initializer_list<std::string_view>;

    explicit LeafTable(std::vector<Leaf>& leaves, std::string prefix) : leaves_(&leaves), prefix_(std::move(prefix)) {}

    LeafTable& text(Names names) { return add(names, parquet::Type::BYTE_ARRAY); }
    LeafTable& int32(Names names) { return add(names, parquet::Type::INT32); }
    LeafTable& int64(Names names) { return add(names, parquet::Type::INT64); }
    LeafTable& flag(Names names) { return add(names, parquet::Type::BOOLEAN); }
    LeafTable& list(Names names) { return add(names, parquet::Type::BYTE_ARRAY, LeafShape::list_item); }

    LeafTable& map(std::string_view name) {
        return add({name}, parquet::Type::BYTE_ARRAY, LeafShape::map_key)
            .add({name}, parquet::Type::BYTE_ARRAY, LeafShape::map_value);
    }

    LeafTable& deletion_vector() {
        text({"deletionVector.storageType", "deletionVector.pathOrInlineDv"});
        return int32({"deletionVector.offset", "deletionVector.sizeInBytes"}).int64({"deletionVector.cardinality"});
    }

private:
    LeafTable& add(Names names, parquet::Type::type type, LeafShape shape = LeafShape::single) {
        for (const std::string_view name : names) {
            Leaf leaf{.path = {prefix_}, .type = type, .shape = shape};
            for (const std::string_view part : split(name, '.')) {
                leaf.path.emplace_back(part);
            }
            leaf.annotation = type == parquet::Type::BYTE_ARRAY ? parquet::LogicalType::String() : nullptr;
            leaves_->push_back(std::move(leaf));
        }
        return *this;
    }

    std::vector<Leaf>* leaves_;
    std::string prefix_;
};

/// Each action's leaves are adjacent, and a map's value follows its key.
inline const std::vector<Leaf>& checkpoint_leaves() {
    static const std::vector<Leaf> table = [] {
        std::vector<Leaf> leaves;
        LeafTable add(leaves, "add");
        add.text({"path"}).map("partitionValues").int64({"size", "modificationTime"}).flag({"dataChange"});
        add.map("tags").deletion_vector().int64({"baseRowId", "defaultRowCommitVersion"});
        add.text({"clusteringProvider", "stats"});

        LeafTable remove(leaves, "remove");
        remove.text({"path"}).int64({"deletionTimestamp"}).flag({"dataChange", "extendedFileMetadata"});
        remove.map("partitionValues").int64({"size"}).deletion_vector();
        remove.int64({"baseRowId", "defaultRowCommitVersion"});

        LeafTable metadata(leaves, "metaData");
        metadata.text({"id", "name", "description", "format.provider"}).map("format.options");
        metadata.text({"schemaString"}).list({"partitionColumns"}).map("configuration").int64({"createdTime"});

        LeafTable(leaves, "protocol")
            .int32({"minReaderVersion", "minWriterVersion"})
            .list({"readerFeatures", "writerFeatures"});
        LeafTable(leaves, "txn").text({"appId"}).int64({"version", "lastUpdated"});
        LeafTable(leaves, "domainMetadata").text({"domain", "configuration"}).flag({"removed"});
        LeafTable(leaves, "sidecar").text({"path"});
        LeafTable(leaves, "checkpointMetadata").int64({"version"});
        return leaves;
    }();
    return table;
}

/// The first leaf of a field, such as "add.size".
inline const Leaf& leaf_named(std::string_view dotted) {
    const auto path = split(dotted, '.');
    return *std::ranges::find_if(checkpoint_leaves(),
                                 [&](const Leaf& leaf) { return std::ranges::equal(leaf.path, path); });
}

}  // namespace dredge::delta::detail
