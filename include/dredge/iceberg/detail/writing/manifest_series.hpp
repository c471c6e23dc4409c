#pragma once

#include <dredge/iceberg/detail/writing/new_files.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

inline std::uint64_t manifest_target_of(const Table& table) {
    return positive_property(table, "commit.manifest.target-size-bytes").value_or(8U << 20U);
}

/// Manifests of one kind, one after another. Each but the last reaches the target.
class ManifestSeries {
public:
    /// `table` and `files` must outlive it.
    ManifestSeries(const Table& table, ManifestKind kind, NewFiles& files, std::uint64_t target_bytes)
        : table_(&table), kind_(std::move(kind)), files_(&files), target_bytes_(target_bytes) {}

    void add(const EncodedEntry& entry) {
        if (!writer_) {
            writer_.emplace(table_->metadata(), kind_, files_->snapshot_id(),
                            std::min<std::uint64_t>(target_bytes_ / 4, 256U << 10U));
        }
        writer_->add(entry);
        if (writer_->bytes() >= target_bytes_) {
            end_manifest();
        }
    }

    [[nodiscard]] std::vector<Manifest> finish() && {
        end_manifest();
        return std::move(written_);
    }

private:
    void end_manifest() {
        if (writer_) {
            written_.push_back(files_->write(*table_, std::move(*writer_)));
            writer_.reset();
        }
    }

    const Table* table_;
    ManifestKind kind_;
    NewFiles* files_;
    std::uint64_t target_bytes_;
    std::optional<ManifestWriter> writer_;
    std::vector<Manifest> written_;
};

}  // namespace dredge::iceberg::detail
