#pragma once

#include <dredge/core/clock.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What a Delta log records, as plain values.
namespace dredge::delta {

struct Protocol {
    std::int64_t min_reader_version = 1;
    std::int64_t min_writer_version = 2;
    std::vector<std::string> reader_features{};
    std::vector<std::string> writer_features{};
};

struct Metadata {
    std::string id{};
    std::string name{};
    std::string schema_json{};
    std::vector<std::string> partition_columns{};
    std::map<std::string, std::string, std::less<>> properties{};
};

/// Marks rows of a data file as deleted.
struct DeletionVector {
    char storage_type = 'i';  ///< 'u' for a file named by a UUID, 'p' for an absolute path, 'i' for inline.
    std::string path_or_inline{};
    std::optional<std::int64_t> offset{};
    std::int64_t cardinality = 0;  ///< The rows deleted.
};

/// Its path and vector belong to the `Snapshot` that it came from.
struct DataFile {
    std::string_view path{};  ///< As logged: a URI, usually relative to the table.
    std::uint64_t bytes = 0;
    Time modified{};
    const DeletionVector* deletion_vector = nullptr;
};

struct TextEntry {
    std::string_view key{};
    std::optional<std::string_view> value{};
};
using TextEntries = std::span<const TextEntry>;

/// The rest of a file's entry, as logged. It too belongs to its `Snapshot`. `Scan` gives these their types.
struct FileDetails {
    TextEntries partition_values{};  ///< By the columns' stored names.
    TextEntries tags{};
    std::string_view stats{};  ///< JSON; empty if there are none.
    std::string_view clustering_provider{};
    std::optional<std::int64_t> base_row_id{};
    std::optional<std::int64_t> default_row_commit_version{};
    std::int64_t vector_bytes = 0;
};

}  // namespace dredge::delta
