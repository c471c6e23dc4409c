#pragma once

#include <dredge/delta/actions.hpp>
#include <dredge/delta/detail/log/log_name.hpp>

#include <algorithm>
#include <cstring>
#include <forward_list>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::delta::detail {

/// Holds many short strings without an allocation for each. Its views survive a move.
class TextArena {
public:
    std::string_view keep(std::string_view text) {
        if (text.empty()) {
            return "";
        }
        if (text.size() > room_) {
            block_bytes_ = std::min(block_bytes_ * 2, largest_block_bytes);
            room_ = std::max(block_bytes_, text.size());
            next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(room_)).get();
        }
        const std::string_view kept(static_cast<char*>(std::memcpy(next_, text.data(), text.size())), text.size());
        next_ += text.size();
        room_ -= text.size();
        return kept;
    }

    void adopt(TextArena other) { std::ranges::move(other.blocks_, std::back_inserter(blocks_)); }

private:
    static constexpr std::size_t largest_block_bytes = 64U << 10U;

    std::vector<std::unique_ptr<char[]>> blocks_;
    char* next_ = nullptr;
    std::size_t room_ = 0;
    std::size_t block_bytes_ = 128;
};

enum class FileRole : std::uint8_t { add, remove, change_data };

/// For a remove, `modified` is the deletion timestamp, or 0 if it has none.
struct FileAction : DataFile {
    std::uint32_t row = 0;  ///< Its line in a JSON file, or its row in a Parquet row group.
    FileRole role = FileRole::add;
    bool superseded = false;  ///< Replay found a later action for the same file.
};

inline std::uint64_t deleted_rows_of(const DataFile& file) {
    return file.deletion_vector == nullptr
               ? 0
               : static_cast<std::uint64_t>(std::max<std::int64_t>(file.deletion_vector->cardinality, 0));
}

/// A file's identity in the log: its path and its deletion vector.
struct FileKey {
    std::string_view path;
    const DeletionVector* vector;

    explicit FileKey(const DataFile& file) : path(file.path), vector(file.deletion_vector) {
        // "file:///a", "file:/a" and "/a" are one file.
        if (path.starts_with("file:/")) {
            path.remove_prefix(path.starts_with("file:///") ? 7 : 5);
        }
    }

    bool operator==(const FileKey& other) const {
        if (vector == nullptr || other.vector == nullptr) {
            return vector == other.vector && path == other.path;
        }
        return path == other.path && vector->storage_type == other.vector->storage_type &&
               vector->path_or_inline == other.vector->path_or_inline && vector->offset == other.vector->offset;
    }

    struct Hash {
        std::size_t operator()(const FileKey& key) const {
            const std::hash<std::string_view> hash;
            return hash(key.path) + (key.vector == nullptr ? 0 : hash(key.vector->path_or_inline));
        }
    };
};

/// An action with its line of JSON, so that a checkpoint can carry it over unchanged.
template <class Value>
struct Recorded {
    Value value;
    std::string json;
};

/// The actions that describe the table rather than its files. A later one replaces an earlier one.
struct TableActions {
    std::optional<Recorded<Protocol>> protocol;
    std::optional<Recorded<Metadata>> metadata;
    std::map<std::string, Recorded<std::optional<Time>>> transactions;  ///< By application; when it last wrote.
    std::map<std::string, Recorded<bool>> domains;                      ///< By name; whether it is removed.

    void apply(const TableActions& later) {
        if (later.protocol) {
            protocol = later.protocol;
        }
        if (later.metadata) {
            metadata = later.metadata;
        }
        for (const auto& [application, transaction] : later.transactions) {
            transactions.insert_or_assign(application, transaction);
        }
        for (const auto& [name, domain] : later.domains) {
            domains.insert_or_assign(name, domain);
        }
    }
};

/// The actions of one JSON file, or of one row group of a Parquet file.
struct ActionBatch {
    std::string source;            ///< The file's path.
    std::optional<int> row_group;  ///< Absent for JSON.

    std::vector<FileAction> files;
    std::size_t other_rows = 0;  ///< Of a row group, with actions that are not among `files`.
    TableActions table;
    std::vector<std::string> sidecars;  ///< File names in `_sidecars`.
    std::optional<std::int64_t> checkpoint_version;
    std::optional<Time> in_commit_timestamp;

    // Only if details were read.
    std::vector<FileDetails> details;  ///< Of the adds, by their rows. It ends after the last that has any.
    bool has_struct_stats = false;     ///< Its file has the column `add.stats_parsed`.
    std::string engine;
    std::string transaction_id;

    TextArena text;
    std::forward_list<DeletionVector> vectors;
    std::forward_list<std::vector<TextEntry>> entries;

    [[nodiscard]] const FileDetails& details_of(const FileAction& file) const {
        static constexpr FileDetails none{};
        return file.row < details.size() ? details[file.row] : none;
    }

    /// From a batch that has read just those of the same rows.
    void take_details(ActionBatch& other) {
        details = std::move(other.details);
        entries = std::move(other.entries);
        has_struct_stats = other.has_struct_stats;
        text.adopt(std::move(other.text));
    }

    [[noreturn]] void fail(const std::string& cause) const { throw Error(ErrorKind::corrupt, source, cause); }

    const DeletionVector* keep_vector(std::string_view storage_type, std::string_view path_or_inline,
                                      std::optional<std::int64_t> offset, std::int64_t cardinality) {
        if (storage_type != "u" && storage_type != "p" && storage_type != "i") {
            throw Error(ErrorKind::unsupported, source, "unknown kind of deletion vector " + in_quotes(storage_type));
        }
        vectors.push_front({storage_type.front(), std::string(path_or_inline), offset, cardinality});
        return &vectors.front();
    }
};

}  // namespace dredge::delta::detail
