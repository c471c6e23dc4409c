#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/merge/detail/chunk.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace dredge::detail::columnar {

/// An array from Arrow's pool, which reuses large blocks instead of faulting in fresh pages.
/// It starts uninitialised.
template <class T>
class PooledArray {
public:
    PooledArray() = default;
    explicit PooledArray(std::size_t size)
        : buffer_(unwrap(arrow::AllocateBuffer(static_cast<std::int64_t>(size * sizeof(T))), "",
                         ErrorKind::limit_exceeded)),
          items_(buffer_->mutable_data_as<T>(), size) {}

    [[nodiscard]] std::span<T> items() const { return items_; }

private:
    std::unique_ptr<arrow::Buffer> buffer_;
    std::span<T> items_;
};

/// A row of the changes, by the hash of its key.
struct Slot {
    static constexpr std::uint32_t no_chunk = ~std::uint32_t{0};

    std::uint64_t hash;
    std::uint32_t chunk;
    std::uint32_t row;

    [[nodiscard]] bool is_empty() const { return chunk == no_chunk; }
};

/// A hash table of changed keys, in shards that are each built by one thread and in its cache.
///
/// Most base rows have no change. A small Bloom filter turns them away
/// without a branch, and mostly without a trip to memory.
class KeyIndex {
public:
    /// There is always more than one shard, which keeps the shifts below 64.
    explicit KeyIndex(std::size_t rows)
        : shard_bits_(std::clamp(static_cast<int>(std::bit_width(rows / rows_per_shard)), 1, max_shard_bits)),
          word_bits_(std::max(static_cast<int>(std::bit_width(rows / rows_per_word)), shard_bits_)),
          filter_(std::size_t{1} << word_bits_) {}

    [[nodiscard]] std::size_t shard_count() const { return std::size_t{1} << shard_bits_; }
    [[nodiscard]] std::size_t shard_of(std::uint64_t hash) const { return hash >> (64 - shard_bits_); }

    /// Makes room for as many rows in each shard. Each must then be cleared.
    void reserve(std::span<const std::size_t> shard_rows) {
        starts_.assign(1, 0);
        for (const std::size_t rows : shard_rows) {
            starts_.push_back(starts_.back() + rows + (rows / 2) + 1);
        }
        slots_ = PooledArray<Slot>(starts_.back());
    }

    void clear(std::size_t shard) {
        std::ranges::fill(slots_of(shard), Slot{0, Slot::no_chunk, 0});
        const std::size_t words = filter_.items().size() / shard_count();
        std::ranges::fill(filter_.items().subspan(shard * words, words), 0);
    }

    /// The first slot with this hash that `is_same_key` accepts, or else the empty one where it belongs.
    template <class IsSameKey>
    [[nodiscard]] Slot& find(std::uint64_t hash, IsSameKey is_same_key) const {
        const std::span<Slot> slots = slots_of(shard_of(hash));
        for (std::size_t i = home(hash, slots);; i = i + 1 == slots.size() ? 0 : i + 1) {
            if (slots[i].is_empty() || (slots[i].hash == hash && is_same_key(slots[i]))) {
                return slots[i];
            }
        }
    }

    [[gnu::always_inline]] void prefetch(std::uint64_t hash) const {
        const std::span<Slot> slots = slots_of(shard_of(hash));
        __builtin_prefetch(&slots[home(hash, slots)]);
    }

    void add_to_filter(std::uint64_t hash) { filter_.items()[hash >> (64 - word_bits_)] |= filter_bits(hash); }

    /// The positions of those `hashes` that may be in the table.
    [[nodiscard]] std::vector<std::uint32_t> candidates(std::span<const std::uint64_t> hashes) const {
        std::vector<std::uint32_t> rows(hashes.size());
        const std::span<const std::uint64_t> words = filter_.items();
        const int shift = 64 - word_bits_;
        // Two loops, so that no address waits for a load from the filter.
        for (std::size_t row = 0; row < hashes.size(); ++row) {
            __builtin_prefetch(&words[hashes[std::min(row + (2 * prefetch_distance), hashes.size() - 1)] >> shift]);
            rows[row] = (filter_bits(hashes[row]) & ~words[hashes[row] >> shift]) == 0 ? 1 : 0;
        }
        std::size_t count = 0;
        for (std::uint32_t row = 0; row < hashes.size(); ++row) {
            const std::uint32_t has_passed = rows[row];
            rows[count] = row;
            count += has_passed;
        }
        rows.resize(count);
        return rows;
    }

private:
    static constexpr std::size_t rows_per_shard = 16384;
    static constexpr std::size_t rows_per_word = 8;
    static constexpr int max_shard_bits = 10;

    static constexpr std::uint64_t filter_bits(std::uint64_t hash) {
        constexpr std::uint64_t one = 1;
        return (one << (hash & 63U)) | (one << ((hash >> 6U) & 63U)) | (one << ((hash >> 12U) & 63U));
    }

    static std::size_t home(std::uint64_t hash, std::span<const Slot> slots) {
        return ((hash & 0xFFFFFFFFU) * slots.size()) >> 32U;
    }

    [[nodiscard]] std::span<Slot> slots_of(std::size_t shard) const {
        return slots_.items().subspan(starts_[shard], starts_[shard + 1] - starts_[shard]);
    }

    int shard_bits_;
    int word_bits_;
    PooledArray<std::uint64_t> filter_;
    PooledArray<Slot> slots_;
    std::vector<std::size_t> starts_;
};

}  // namespace dredge::detail::columnar
