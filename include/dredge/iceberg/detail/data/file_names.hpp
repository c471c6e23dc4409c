#pragma once

#include <dredge/core/detail/hash.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/iceberg/detail/writing/places.hpp>
#include <dredge/iceberg/files.hpp>

#include <bitset>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Such as "day=2025-03-01/city=K%C3%B6ln". It is for people: nothing reads a partition back from it.
inline std::string partition_name(const ContentFile& file, const Metadata& metadata) {
    constexpr std::size_t longest = 100;
    std::vector<std::string> parts;
    for (const Value& value : file.partition) {
        const PartitionField& field = metadata.spec(file.spec_id)->fields[parts.size()];
        parts.push_back(percent_encode(field.name).substr(0, longest) + "=" +
                        percent_encode(format_value(field, value)).substr(0, longest));
    }
    return joined(parts, "/");
}

/// A manifest has no tags, so what a later compaction must know of a file stands in its name.
struct NameTags {
    std::string kind{};
    std::string order{};  ///< A `short_name`.
    std::string sorted_with{};

    static std::string short_name(std::string_view order) { return to_hex(to_little_endian(hash_bytes(order))); }

    static NameTags in(std::string_view path) {
        std::string_view name = base_name(path);
        const bool is_ours = take_prefix(name, "dredge-") && take_suffix(name, ".parquet");
        const std::vector<std::string_view> parts = split(is_ours ? name : "", '_');
        return parts.size() == 4 ? NameTags{std::string(parts[1]), std::string(parts[2]), std::string(parts[3])}
                                 : NameTags{};
    }

    [[nodiscard]] std::string new_name() const {
        const bool has_any = !kind.empty() || !order.empty();
        return "dredge-" + random_uuid() + (has_any ? "_" + kind + "_" + order + "_" + sorted_with : "") + ".parquet";
    }
};

/// Places new data and delete files as Java's two location providers do.
class DataPlaces {
public:
    /// `table` must outlive it.
    DataPlaces(const Table& table, NewPlace folder)
        : metadata_(&table.metadata()),
          folder_(std::move(folder)),
          is_hashed_(properties_of(table).flag("write.object-storage.enabled").value_or(false)),
          has_partitions_(!is_hashed_ ||
                          properties_of(table).flag("write.object-storage.partitioned-paths").value_or(true)) {
        const std::string location = normal_location(metadata_->location);
        if (is_hashed_ && !is_at_or_under(normal_location(folder_.recorded), location)) {
            table_mark_ = join_path(base_name(parent_path(location)), base_name(location));
        }
    }

    /// In the partition of `neighbour`.
    [[nodiscard]] NewPlace beside(const ContentFile& neighbour, const std::string& name) const {
        const std::string path = join_path(has_partitions_ ? partition_name(neighbour, *metadata_) : "", name);
        if (!is_hashed_) {
            return folder_ / path;
        }
        const std::string bits = std::bitset<20>(murmur3(path)).to_string();
        const std::string prefix =
            bits.substr(0, 4) + "/" + bits.substr(4, 4) + "/" + bits.substr(8, 4) + "/" + bits.substr(12);
        return has_partitions_ || !table_mark_.empty() ? folder_ / prefix / table_mark_ / path
                                                       : folder_ / (prefix + "-" + path);
    }

    /// For a path that `beside` gave.
    [[nodiscard]] std::string recorded(std::string_view path) const {
        return join_path(folder_.recorded, path_from(folder_.path, path));
    }

private:
    const Metadata* metadata_;
    NewPlace folder_;
    bool is_hashed_;
    bool has_partitions_;
    std::string table_mark_;
};

}  // namespace dredge::iceberg::detail
