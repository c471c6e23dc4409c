#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/detail/filter/extent.hpp>
#include <dredge/iceberg/metadata.hpp>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace dredge::iceberg::detail {

inline StatisticsView statistics_of(const ContentFile& file, std::int32_t column_id) {
    const auto column = std::ranges::find(file.columns, column_id, &ColumnStatistics::column_id);
    if (column == file.columns.end()) {
        return {};
    }
    return {column->values.value_or(-1), column->nulls.value_or(-1), column->nans.value_or(-1), column->lower,
            column->upper};
}

/// Finds the delete files that apply to a data file.
class DeleteIndex {
public:
    using Shared = std::shared_ptr<const ContentFile>;

    explicit DeleteIndex(const Metadata& metadata) : metadata_(&metadata) {}

    /// `file` has its statistics. The columns that `deletes_for` will need are added to `wanted`.
    Shared add(ContentFile file, WantedColumns& wanted) {
        Shared shared = std::make_shared<const ContentFile>(std::move(file));
        Delete entry{shared};
        const ContentFile& added = *shared;
        if (added.content == Content::deletion_vector) {
            if (added.referenced_file.empty() || !vectors_.emplace(added.referenced_file, entry.file).second) {
                throw Error(ErrorKind::corrupt, added.path,
                            "a deletion vector has no data file, or shares it with another");
            }
            by_path_[path_key(added.referenced_file)].push_back(std::move(entry));
        } else if (added.content == Content::equality_deletes) {
            entry.keys = keys_of(added, wanted);
            const bool is_global = !metadata_->spec(added.spec_id)->is_partitioned();
            (is_global ? global_ : by_partition_[partition_key(added)]).push_back(std::move(entry));
        } else if (const std::string_view target = only_target(added); !target.empty()) {
            by_path_[path_key(target)].push_back(std::move(entry));
        } else {
            by_partition_[partition_key(added)].push_back(std::move(entry));
        }
        return shared;
    }

    /// `reader` stands at `data`'s entry.
    [[nodiscard]] std::vector<Shared> deletes_for(const ContentFile& data, const EntryReader& reader) const {
        std::vector<Shared> found;
        const auto vector = vectors_.find(data.recorded_path);
        const bool has_vector = vector != vectors_.end() && vector->second->sequence_number >= data.sequence_number;
        const auto collect = [&](const std::vector<Delete>& candidates) {
            for (const Delete& candidate : candidates) {
                const bool applies =
                    candidate.file->content == Content::equality_deletes
                        ? candidate.file->sequence_number > data.sequence_number && may_hit(candidate, reader)
                        : candidate.file->sequence_number >= data.sequence_number && !has_vector;
                if (applies) {
                    found.push_back(candidate.file);
                }
            }
        };
        collect(global_);
        if (!by_partition_.empty()) {
            collect(group(by_partition_, partition_key(data)));
        }
        if (!by_path_.empty()) {
            collect(group(by_path_, path_key(data.recorded_path)));
        }
        if (has_vector) {
            found.push_back(vector->second);
        }
        return found;
    }

    /// The one data file that a position delete file is about, or nothing.
    static std::string_view only_target(const ContentFile& file) {
        const StatisticsView paths = statistics_of(file, file_path_column);
        if (!file.referenced_file.empty()) {
            return file.referenced_file;
        }
        return paths.lower && paths.lower == paths.upper ? *paths.lower : "";
    }

    /// Some writers add a scheme and host that the manifests lack. Readers match the rows themselves,
    /// so one delete file too many is harmless.
    static std::string path_key(std::string_view path) { return parse_uri(path).path; }

private:
    struct Key {
        const Column* column;
        Extent deleted;
    };

    struct Delete {
        Shared file;
        std::vector<Key> keys{};
    };

    using Groups = std::unordered_map<std::string, std::vector<Delete>>;

    static const std::vector<Delete>& group(const Groups& groups, const std::string& key) {
        static const std::vector<Delete> none;
        const auto found = groups.find(key);
        return found == groups.end() ? none : found->second;
    }

    [[nodiscard]] std::string partition_key(const ContentFile& file) const {
        const PartitionSpec& spec = *metadata_->spec(file.spec_id);
        if (spec.is_partitioned() && file.partition.empty()) {
            throw Error(ErrorKind::corrupt, file.path, "its manifest gives no partition, so its deletes are unknown");
        }
        std::string key;
        write_partition_key(key, file.spec_id, spec.is_partitioned() ? file.partition : std::span<const Value>{});
        return key;
    }

    static Extent key_extent(const StatisticsView& statistics, const Column& column) {
        Extent extent = extent_of(statistics, column.type);
        extent.may_have_null = extent.may_have_null && !column.required;
        return extent;
    }

    std::vector<Key> keys_of(const ContentFile& file, WantedColumns& wanted) const {
        std::vector<Key> keys;
        for (const std::int32_t id : file.equality_ids) {
            if (const Column* column = metadata_->column(id);
                column != nullptr && column->type.kind != TypeKind::other) {
                keys.push_back({column, key_extent(statistics_of(file, id), *column)});
                wanted.add(id);
            }
        }
        return keys;
    }

    static bool may_hit(const Delete& candidate, const EntryReader& data) {
        return std::ranges::all_of(candidate.keys, [&](const Key& key) {
            return may_overlap(key.deleted, key_extent(data.statistics(key.column->id), *key.column));
        });
    }

    const Metadata* metadata_;
    std::vector<Delete> global_;
    Groups by_partition_;
    Groups by_path_;
    std::unordered_map<std::string, Shared> vectors_;
};

}  // namespace dredge::iceberg::detail
