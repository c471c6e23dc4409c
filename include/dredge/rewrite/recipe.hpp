#pragma once

#include <dredge/rewrite/table_files.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

// What writing a group is told, and what it gives.
namespace dredge::rewrite {

/// Exact figures for a column that lies in no list or map. Of a list or a map itself, only `nulls` is known.
struct ColumnFigures {
    std::vector<std::string> stored_path{};
    sql::Type type{};
    std::uint64_t nulls = 0;
    std::uint64_t nans = 0;
    /// Of the values other than null and NaN; null if there are none.
    sql::Value lower{};
    sql::Value upper{};
};

struct WrittenFile {
    std::string path{};
    std::uint64_t bytes = 0;
    std::uint64_t rows = 0;
    /// Empty unless the group's inputs could not all share a file. Then it tells those that could from the rest.
    std::string kind{};
    std::vector<ColumnFigures> columns{};
};

/// A file that is written, and not yet committed.
struct Output {
    std::string path{};  ///< From the table's root.
    std::uint64_t bytes = 0;
    std::uint64_t rows = 0;
    std::string record{};  ///< The format's own entry for it.
};

struct GroupResult {
    std::size_t group = 0;  ///< Its position in the plan. The format sets it.
    std::string inputs{};   ///< Their `fingerprint_of`.
    std::vector<Output> outputs{};
    std::uint64_t rows_purged = 0;
};

inline constexpr std::size_t most_interleaved_columns = 16;

/// What the new files are to be like.
struct Recipe {
    std::uint64_t target_bytes = std::uint64_t{256} << 20U;
    /// Such as "zstd". Without one, the inputs' own is kept, so that their pages can be copied.
    std::optional<std::string> codec{};
    /// Stored paths of the columns to order by, rising, with nulls first and NaN last. Without any, rows keep their
    /// order.
    std::vector<std::vector<std::string>> order_by{};
    /// Lays the rows along a curve through the columns' ranks, so that filters on any of them skip files.
    bool interleaves = false;
    bool allows_shredded_variants = false;
    /// Gives a path from the table's root that has never been used. It is told the codec's name.
    std::function<std::string(std::string_view)> new_path{};
    std::function<std::string(const WrittenFile&)> record_of{};
};

struct WriteOptions {
    /// Reads each output back, and checks it against the inputs.
    bool verify = true;
    /// What a sort may use. Beyond that it spills, to a file that has no name.
    std::uint64_t memory_bytes = std::uint64_t{1} << 30U;
    std::string spill_folder{};  ///< Empty for the system's.
    std::size_t threads = 0;
    std::stop_token stop{};
    /// Told how many more bytes of the inputs are done.
    std::function<void(std::uint64_t)> on_progress{};
};

}  // namespace dredge::rewrite
