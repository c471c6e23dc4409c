#pragma once

#include <dredge/delta/schema.hpp>
#include <dredge/delta/snapshot.hpp>
#include <dredge/table/sql/filter.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::delta {

namespace detail {
class FileInterpreter;
}

/// As the log has them. A timestamp's bounds are cut down to milliseconds, a long string's to a prefix, and a float's
/// may leave NaN out.
struct ColumnStatistics {
    sql::Column column{};
    std::optional<std::int64_t> nulls{};
    sql::Value lower{};  ///< Null if it is not known.
    sql::Value upper{};
};

/// What the log says of a live file, decoded and typed.
struct ScannedFile {
    std::string path{};  ///< As a listing gives it: from the table's root, or whole if it lies outside.
    DataFile file{};
    FileDetails details{};
    /// One for each partition column. A timestamp that names no zone is taken for UTC.
    std::vector<sql::Value> partition{};
    std::optional<std::uint64_t> rows{};  ///< Deleted ones included.
    std::uint64_t deleted_rows = 0;
    /// Otherwise the statistics may still count rows that have been deleted.
    bool has_tight_bounds = true;
    std::vector<ColumnStatistics> statistics{};
};

struct ScanOptions {
    SnapshotOptions snapshot{};
    sql::Filter filter{};
};

/// The files of one version that may hold a row which passes a filter. Any thread may use it.
class Scan {
public:
    /// Throws like `load_snapshot`, and `invalid_argument` for a filter that does not fit the schema.
    explicit Scan(const Table& table, const ScanOptions& options = {});

    /// It has every file, with its details.
    [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
    [[nodiscard]] const TableSchema& schema() const;
    /// Their positions in the snapshot.
    [[nodiscard]] const std::vector<std::size_t>& files() const { return files_; }

    /// For any position in the snapshot. Throws `corrupt` for a partition value that is not of its type.
    [[nodiscard]] ScannedFile describe(std::size_t position) const;

    [[nodiscard]] const detail::FileInterpreter& interpreter() const { return *interpreter_; }

private:
    Snapshot snapshot_;
    std::shared_ptr<const detail::FileInterpreter> interpreter_;
    std::vector<std::size_t> files_;
};

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/scan.hpp>
#endif
