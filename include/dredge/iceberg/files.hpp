#pragma once

#include <dredge/iceberg/value.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What manifest lists and manifests say. Bounds stay encoded; `decode_value` reads them.
namespace dredge::iceberg {

/// The values that one partition field takes in a manifest.
struct PartitionSummary {
    bool has_null = true;
    std::optional<bool> has_nan{};
    std::optional<std::string> lower{};
    std::optional<std::string> upper{};
};

/// A manifest's entries by status, or the records in them. Format version 1 may leave them out.
struct EntryCounts {
    std::optional<std::int64_t> added{};
    std::optional<std::int64_t> existing{};
    std::optional<std::int64_t> deleted{};

    [[nodiscard]] std::optional<std::int64_t> live() const {
        return added && existing ? std::optional{detail::wrapping_add(*added, *existing)} : std::nullopt;
    }
};

struct Manifest {
    std::string path{};  ///< As recorded.
    std::int64_t bytes = 0;
    std::int32_t spec_id = 0;
    bool holds_deletes = false;
    std::int64_t sequence_number = 0;
    std::int64_t min_sequence_number = 0;
    std::optional<std::int64_t> added_snapshot_id{};
    std::optional<std::int64_t> first_row_id{};
    EntryCounts files{};
    EntryCounts records{};
    /// One for each field of the spec, or none.
    std::vector<PartitionSummary> partitions{};
    std::optional<std::string> key_metadata{};
};

/// A figure that is missing is unknown. Bounds may be cut short, so they need not be values in the file.
struct ColumnStatistics {
    std::int32_t column_id = 0;
    std::optional<std::int64_t> bytes{};
    std::optional<std::int64_t> values{};  ///< Nulls and NaNs included.
    std::optional<std::int64_t> nulls{};
    std::optional<std::int64_t> nans{};
    std::optional<std::string> lower{};
    std::optional<std::string> upper{};
};

enum class Content : std::uint8_t { data, position_deletes, equality_deletes, deletion_vector };

[[nodiscard]] constexpr std::string_view to_string(Content content) {
    switch (content) {
        case Content::data: return "data";
        case Content::position_deletes: return "position_deletes";
        case Content::equality_deletes: return "equality_deletes";
        case Content::deletion_vector: return "deletion_vector";
    }
    return "unknown";
}

/// A live data file, delete file or deletion vector, with what it inherits from its manifest filled in.
struct ContentFile {
    Content content = Content::data;
    std::string path{};           ///< Where it is now.
    std::string recorded_path{};  ///< What the manifest, and any position delete, calls it.
    std::string format{};         ///< In lower case.
    std::int32_t spec_id = 0;
    /// One for each field of the spec, or none if the manifest does not give them all.
    std::vector<Value> partition{};
    std::int64_t records = 0;
    std::int64_t bytes = 0;
    std::int64_t sequence_number = 0;
    std::optional<std::int64_t> file_sequence_number{};
    std::optional<std::int64_t> snapshot_id{};
    std::optional<std::int64_t> first_row_id{};
    std::vector<std::int64_t> split_offsets{};
    /// By column id. A scan fills it only on request.
    std::vector<ColumnStatistics> columns{};

    std::vector<std::int32_t> equality_ids{};
    /// The recorded path of the one data file that it deletes from, if it names one.
    std::string referenced_file{};
    /// Where a deletion vector lies in its Puffin file.
    std::optional<std::int64_t> content_offset{};
    std::optional<std::int64_t> content_bytes{};
    std::optional<std::int32_t> sort_order_id{};
    /// Set if the file is encrypted.
    std::optional<std::string> key_metadata{};
};

}  // namespace dredge::iceberg
