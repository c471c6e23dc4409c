#pragma once

#include <dredge/iceberg/detail/filter/extent.hpp>
#include <dredge/iceberg/detail/filter/projection.hpp>
#include <dredge/iceberg/detail/scan/delete_index.hpp>

#include <map>
#include <span>

namespace dredge::iceberg::detail {

/// The three questions of scan planning, for one filter on one table. "False" is always a proof.
class Pruner {
public:
    Pruner(const Expression& filter, const Metadata& metadata, const Schema& schema)
        : rows_(bind_filter(filter, schema, has_computed_part_)) {
        for (const PartitionSpec& spec : metadata.specs) {
            partitions_.emplace(spec.id, project(rows_, spec));
        }
    }

    [[nodiscard]] bool has_computed_part() const { return has_computed_part_; }

    [[nodiscard]] WantedColumns columns() const {
        WantedColumns wanted;
        rows_.for_each_test([&](const Predicate& test) { wanted.add(test.subject); });
        return wanted;
    }

    [[nodiscard]] bool keeps_manifest(const Manifest& manifest, const PartitionSpec& spec) const {
        const bool has_summaries = manifest.partitions.size() == spec.fields.size();
        return may_match_where(partitions_.at(spec.id), [&](const Predicate& test) {
            const auto position = static_cast<std::size_t>(test.subject);
            return has_summaries ? extent_of(manifest.partitions[position], spec.fields[position]) : Extent{};
        });
    }

    [[nodiscard]] bool keeps_partition(std::span<const Value> partition, const PartitionSpec& spec) const {
        return may_match_partition(partitions_.at(spec.id), partition, spec);
    }

    [[nodiscard]] bool keeps_statistics(const EntryReader& reader) const {
        return reader.entry().records != 0 && may_match_where(rows_, [&](const Predicate& test) {
                   return extent_of(reader.statistics(test.subject), test.type);
               });
    }

    /// Only a delete file's keys say which rows it removes; its other columns may hold anything.
    [[nodiscard]] bool keeps_delete(const ContentFile& file) const {
        return file.records != 0 && may_match_where(rows_, [&](const Predicate& test) {
                   const bool is_key = std::ranges::count(file.equality_ids, test.subject) != 0;
                   return is_key ? extent_of(statistics_of(file, test.subject), test.type) : Extent{};
               });
    }

private:
    bool has_computed_part_ = false;
    Predicate rows_;
    std::map<std::int32_t, Predicate> partitions_;
};

}  // namespace dredge::iceberg::detail
