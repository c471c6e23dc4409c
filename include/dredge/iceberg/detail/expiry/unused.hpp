#pragma once

#include <dredge/core/detail/in_order.hpp>
#include <dredge/iceberg/detail/expiry/retention.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

/// Finds the partition specs and the schemas that no kept snapshot needs.
class UnusedSearch {
public:
    UnusedSearch(const AnyFs& fs, const Table& table, const ReadOptions& options)
        : metadata_(&table.metadata()),
          source_(fs, table, options.check_totals),
          pace_(pace_of(fs.traits(), table.root(), options.threads)),
          specs_{metadata_->default_spec_id},
          schemas_{metadata_->current_schema_id} {}

    void add_to(Retention& retention) && {
        read_snapshots(retention.kept);
        for (const PartitionSpec& spec : metadata_->specs) {
            if (!specs_.contains(spec.id)) {
                retention.unused.specs.push_back(spec.id);
                retention.settings.push_back({"unused spec", std::to_string(spec.id), "no kept snapshot has it"});
                continue;
            }
            std::ranges::for_each(spec.fields, [&](const PartitionField& field) { columns_.insert(field.source_id); });
        }
        std::ranges::for_each(columns_, [&](std::int32_t column) { keep_schema_for(column); });
        for (const Schema& schema : metadata_->schemas) {
            if (!schemas_.contains(schema.id)) {
                retention.unused.schemas.push_back(schema.id);
                retention.settings.push_back({"unused schema", std::to_string(schema.id), "no kept snapshot has it"});
            }
        }
    }

private:
    void read_snapshots(std::span<const Snapshot* const> kept) {
        std::map<std::string, Manifest> of_deletes;
        const auto read_list = [&](std::size_t i) {
            std::vector<Manifest> manifests;
            source_.read_list(*kept[i], false, [&](const Manifest& manifest) { manifests.push_back(manifest); });
            return manifests;
        };
        parallel_in_order(kept.size(), pace_, read_list, [&](std::size_t i, const std::vector<Manifest>& manifests) {
            schemas_.insert(kept[i]->schema_id.value_or(metadata_->current_schema_id));
            for (const Manifest& manifest : manifests) {
                specs_.insert(manifest.spec_id);
                if (manifest.holds_deletes && manifest.files.live() != 0) {
                    of_deletes.try_emplace(manifest.path, manifest);
                }
            }
        });
        std::vector<Manifest> manifests;
        std::ranges::move(std::views::values(of_deletes), std::back_inserter(manifests));
        const auto read_keys = [&](std::size_t i) {
            std::set<std::int32_t> keys;
            source_.read_entries(manifests[i], nullptr, {}, [&](const EntryReader& reader) {
                std::ranges::copy(reader.to_file(false).equality_ids, std::inserter(keys, keys.end()));
            });
            return keys;
        };
        parallel_in_order(manifests.size(), pace_, read_keys,
                          [&](std::size_t, std::set<std::int32_t> keys) { columns_.merge(keys); });
    }

    /// A dropped column may still be a key of a delete, or the source of a partition. Its last type must stay known.
    void keep_schema_for(std::int32_t column) {
        const Column* described = metadata_->column(column);
        const auto has_it = [&](const Schema& schema) {
            const Column* own = schema.column(column);
            return own != nullptr && own->type.name == described->type.name;
        };
        const auto& all = metadata_->schemas;
        const auto is_kept_with_it = [&](const Schema& schema) {
            return schemas_.contains(schema.id) && has_it(schema);
        };
        if (described != nullptr && std::ranges::none_of(all, is_kept_with_it)) {
            schemas_.insert(std::find_if(all.rbegin(), all.rend(), has_it)->id);
        }
    }

    const Metadata* metadata_;
    ManifestSource source_;
    Pace pace_;
    std::set<std::int32_t> specs_;
    std::set<std::int32_t> schemas_;
    std::set<std::int32_t> columns_;
};

/// What an expiry keeps and removes. `approved` may be null.
inline Retention decide_retention(const TableHandle& table, const ExpiryOptions& options, Time now,
                                  const Plan* approved) {
    Retention retention = RetentionRules(table.state(), options, now, approved).decide();
    if (options.drop_unused) {
        UnusedSearch(table.fs(), table.state(), options.read).add_to(retention);
    }
    return retention;
}

}  // namespace dredge::iceberg::detail
