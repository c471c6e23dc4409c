#pragma once

#include <dredge/rewrite/order.hpp>
#include <dredge/rewrite/table_files.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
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
    std::optional<std::int32_t> id{};
    std::uint64_t bytes = 0;  ///< As stored; of a list or a map, 0.
};

struct WrittenFile {
    std::string path{};
    std::uint64_t bytes = 0;
    std::uint64_t rows = 0;
    /// Empty unless the group's inputs could not all share a file. Then it tells those that could from the rest.
    std::string kind{};
    std::vector<ColumnFigures> columns{};
    std::vector<std::uint64_t> row_group_offsets{};
};

/// A file that is written, and not yet committed.
struct Output {
    std::string path{};  ///< From the table's root, or whole if it lies outside.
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

struct ColumnTuning {
    bool has_bloom_filter = false;
    double bloom_false_share = 0.01;
    std::uint64_t most_bloom_bytes = UINT64_MAX;
    bool has_statistics = true;
};

/// What a table asks of the inside of its files. The sizes are the most that it wants, and those of Dredge's own
/// choice may be smaller.
struct Tuning {
    std::optional<int> compression_level{};
    std::uint64_t row_group_bytes = UINT64_MAX;
    std::uint64_t page_bytes = UINT64_MAX;
    std::uint64_t page_rows = UINT64_MAX;
    std::uint64_t dictionary_bytes = UINT64_MAX;
    /// By field id. Without this, a column has a bloom filter where its inputs had one.
    std::optional<std::map<std::int32_t, ColumnTuning>> columns{};
};

/// What the new files are to be like.
struct Recipe {
    std::uint64_t target_bytes = std::uint64_t{256} << 20U;
    /// Such as "zstd". Without one, the inputs' own is kept, so that their pages can be copied.
    std::optional<std::string> codec{};
    /// Without keys, rows keep their order.
    Order order{};
    Tuning tuning{};
    bool allows_shredded_variants = false;
    /// Gives a path from the table's root that has never been used. It is told the codec's name and the file's kind.
    std::function<std::string(std::string_view, std::string_view)> new_path{};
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
    /// How many groups share that memory.
    std::size_t side_by_side = 1;
};

}  // namespace dredge::rewrite
