#pragma once

#include <dredge/core/detail/hash.hpp>
#include <dredge/rewrite/cells.hpp>
#include <dredge/table/sql/value.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::iceberg::detail {

/// The bytes of a lone column's value as they are, or else an encoding of all the columns.
struct RowKey {
    std::string_view bytes;
    bool is_bare = false;
};

/// Calls `visit(row, key)`. Keys are equal if all their columns are. Null equals null, but as in Java a struct that is
/// null differs from one that holds a null.
template <class Visit>
void for_each_key(const rewrite::Cells& cells, Visit visit) {
    std::string key;
    for (std::size_t row = 0; row < cells.rows; ++row) {
        if (const auto& first = cells.columns.front()[row]; first && cells.columns.size() == 1) {
            visit(cells.first_row + row, RowKey{*first, true});
            continue;
        }
        key.clear();
        for (std::size_t column = 0; column < cells.columns.size(); ++column) {
            const std::optional<std::string_view>& cell = cells.columns[column][row];
            key += sql::detail::to_little_endian(cell ? static_cast<std::int32_t>(cell->size())
                                                      : -1 - cells.depths[column][row]);
            key += cell.value_or("");
        }
        visit(cells.first_row + row, RowKey{key});
    }
}

/// Deleted keys, each with the highest sequence number that deletes it.
class EqualityKeys {
public:
    void add(const RowKey& row, std::int64_t sequence_number) {
        const std::string_view key = row.bytes;
        Latest& latest = row.is_bare ? bare_ : encoded_;
        if (const auto known = latest.find(key); known != latest.end()) {
            known->second = std::max(known->second, sequence_number);
            return;
        }
        if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < key.size()) {
            blocks_.emplace_back().reserve(std::max(key.size(), block_bytes));
        }
        std::string& block = blocks_.back().append(key);
        latest.emplace(std::string_view(block).substr(block.size() - key.size()), sequence_number);
        bytes_ += key.size() + entry_bytes;
    }

    /// Whether it deletes a row of a data file with that sequence number.
    [[nodiscard]] bool deletes(const RowKey& row, std::int64_t sequence_number) const {
        const Latest& latest = row.is_bare ? bare_ : encoded_;
        const auto known = latest.find(row.bytes);
        return known != latest.end() && known->second > sequence_number;
    }

    /// The most memory that it has taken.
    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

    void clear() {
        bare_.clear();
        encoded_.clear();
        blocks_.clear();
        bytes_ = 0;
    }

private:
    static constexpr std::size_t block_bytes = std::size_t{64} << 10U;
    /// While the table grows, it is there in two sizes.
    static constexpr std::size_t entry_bytes = 88;

    struct Hash {
        using is_avalanching = std::true_type;
        std::size_t operator()(std::string_view key) const { return dredge::detail::hash_bytes(key); }
    };

    using Latest = boost::unordered_flat_map<std::string_view, std::int64_t, Hash>;

    Latest bare_;
    Latest encoded_;
    std::deque<std::string> blocks_;
    std::uint64_t bytes_ = 0;
};

}  // namespace dredge::iceberg::detail
