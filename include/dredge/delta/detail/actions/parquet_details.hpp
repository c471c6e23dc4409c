#pragma once

#include <dredge/delta/detail/actions/leaf_reader.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

/// Reads into `batch.details`, a column at a time, what a row group's adds say beyond which files they are.
class DetailsReader {
public:
    DetailsReader(parquet::RowGroupReader& group, ActionBatch& batch) : group_(&group), batch_(&batch) {}

    void read() && {
        batch_->has_struct_stats =
            find_column(*group_->metadata()->schema(), {.path = {"add", "stats_parsed"}}).has_value();
        read_map("partitionValues", &FileDetails::partition_values);
        read_map("tags", &FileDetails::tags);
        read_single("stats", [](FileDetails& file, const LeafWalker& row) { file.stats = *row.text(); });
        read_single("clusteringProvider",
                    [](FileDetails& file, const LeafWalker& row) { file.clustering_provider = *row.text(); });
        read_single("baseRowId", [](FileDetails& file, const LeafWalker& row) { file.base_row_id = row.number(); });
        read_single("defaultRowCommitVersion",
                    [](FileDetails& file, const LeafWalker& row) { file.default_row_commit_version = row.number(); });
        read_single("deletionVector.sizeInBytes",
                    [](FileDetails& file, const LeafWalker& row) { file.vector_bytes = *row.number(); });
    }

private:
    /// Calls `use(first, count)`. The details grow only by rows that have been read, whatever the footer claims.
    template <class Use>
    void for_each_chunk(Use use) const {
        constexpr std::size_t chunk_rows = 8192;
        const auto rows = static_cast<std::size_t>(group_->metadata()->num_rows());
        batch_->details.reserve(std::min<std::size_t>(rows, 1U << 22U));
        for (std::size_t first = 0; first < rows; first += chunk_rows) {
            use(first, std::min(chunk_rows, rows - first));
        }
    }

    [[nodiscard]] std::span<FileDetails> details(std::size_t first, std::size_t count) const {
        batch_->details.resize(std::max(batch_->details.size(), first + count));
        return std::span(batch_->details).subspan(first, count);
    }

    template <class Set>
    void read_single(const std::string& name, Set set) const {
        const Leaf& leaf = leaf_named("add." + name);
        LeafReader reader(*group_, leaf);
        if (!reader.exists()) {
            return;
        }
        for_each_chunk([&](std::size_t first, std::size_t count) {
            LeafValues values = reader.read(count);
            if (values.texts.empty() && values.numbers.empty()) {
                return;
            }
            LeafWalker row(values, leaf.value_level());
            for (FileDetails& file : details(first, count)) {
                if (row.has_value()) {
                    set(file, row);
                }
                row.next();
            }
            batch_->text.adopt(std::move(values.arena));
        });
    }

    void read_map(const std::string& name, TextEntries FileDetails::* member) const {
        const Leaf& key_leaf = leaf_named("add." + name);
        const Leaf& value_leaf = *(&key_leaf + 1);
        LeafReader key_reader(*group_, key_leaf);
        LeafReader value_reader(*group_, value_leaf);
        if (!key_reader.exists()) {
            return;
        }
        for_each_chunk([&](std::size_t first, std::size_t count) {
            LeafValues keys = key_reader.read(count);
            LeafValues values = value_reader.read(count);
            if (keys.repetition != values.repetition) {
                batch_->fail("a map's keys do not match its values");
            }
            if (keys.texts.empty()) {
                return;
            }
            std::vector<TextEntry>& entries = batch_->entries.emplace_front();
            entries.reserve(keys.texts.size());
            LeafWalker key(keys, key_leaf.value_level());
            LeafWalker value(values, value_leaf.value_level());
            for (FileDetails& file : details(first, count)) {
                const std::size_t start = entries.size();
                do {
                    if (key.has_value()) {
                        entries.push_back({*key.text(), value.text()});
                    }
                    key.next();
                    value.next();
                } while (key.in_same_row());
                file.*member = std::span(entries).subspan(start);
            }
            batch_->text.adopt(std::move(keys.arena));
            batch_->text.adopt(std::move(values.arena));
        });
    }

    parquet::RowGroupReader* group_;
    ActionBatch* batch_;
};

}  // namespace dredge::delta::detail
