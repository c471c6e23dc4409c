#pragma once

#include <dredge/codec/detail/column_view.hpp>
#include <dredge/core/detail/big_endian.hpp>

#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

// What Hudi's bloom index reads from a base file's footer: the range of its keys, and a filter of them.
namespace dredge::hudi::detail {

inline constexpr const char* bloom_filter_key = "org.apache.hudi.bloomfilter";

/// The order of Java's strings, for UTF-8. In UTF-16, a letter past U+FFFF comes before those from U+E000.
inline bool is_less_in_java(std::string_view left, std::string_view right) {
    const auto [in_left, in_right] = std::ranges::mismatch(left, right);
    if (in_left == left.end() || in_right == right.end()) {
        return in_right != right.end();
    }
    const auto rank = [](unsigned char byte) { return byte == 0xEE || byte == 0xEF ? byte + 0x100 : int{byte}; };
    return rank(static_cast<unsigned char>(*in_left)) < rank(static_cast<unsigned char>(*in_right));
}

/// Hadoop's MurmurHash2, which takes the last bytes as signed and in its own order. All that does not depend on the
/// seed is worked out once.
class KeyHasher {
public:
    void set_key(std::string_view key) {
        size_ = static_cast<std::uint32_t>(key.size());
        words_.clear();
        for (; key.size() >= 4; key.remove_prefix(4)) {
            std::uint32_t word = 0;
            for (unsigned i = 0; i < 4; ++i) {
                word |= std::uint32_t{static_cast<unsigned char>(key[i])} << (8 * i);
            }
            word *= multiplier;
            words_.push_back((word ^ (word >> 24U)) * multiplier);
        }
        tail_ = 0;
        for (const char byte : key) {
            tail_ = (tail_ << 8U) ^ static_cast<std::uint32_t>(static_cast<signed char>(byte));
        }
    }

    [[nodiscard]] std::uint32_t hash(std::uint32_t seed) const {
        std::uint32_t state = seed ^ size_;
        for (const std::uint32_t word : words_) {
            state = (state * multiplier) ^ word;
        }
        state = size_ % 4 == 0 ? state : (state ^ tail_) * multiplier;
        state = (state ^ (state >> 13U)) * multiplier;
        return state ^ (state >> 15U);
    }

private:
    static constexpr std::uint32_t multiplier = 0x5BD1E995;

    std::uint32_t size_ = 0;
    std::uint32_t tail_ = 0;
    std::vector<std::uint32_t> words_;
};

/// Hudi's DYNAMIC_V0 filter at its default size: at most two rows of bits, with 30 hashes for 60,000 keys in each.
/// More keys would set every bit of that. The filter states its number of hashes, so then it has the best one instead.
class KeyFilter {
public:
    explicit KeyFilter(std::uint64_t most_keys)
        : capacity_(
              static_cast<std::uint32_t>(std::clamp<std::uint64_t>((most_keys + 1) / 2, usual_capacity, INT32_MAX))),
          hashes_(static_cast<std::uint32_t>(std::ceil(std::numbers::ln2 * row_bits / capacity_))) {}

    void add(const dredge::detail::ColumnView& keys, std::int64_t count) {
        for (std::int64_t row = 0; row < count; ++row) {
            if (!keys.is_null(row)) {
                add(keys.bytes(row));
            }
        }
    }

    void add(std::string_view key) {
        if (keys_in_last_row_ == 0 || is_less_in_java(key, least_)) {
            least_ = key;
        }
        if (is_less_in_java(greatest_, key)) {
            greatest_ = key;
        }
        if (keys_in_last_row_++ == capacity_) {
            rows_.emplace_back(row_bytes, '\0');
            keys_in_last_row_ = 1;
        }
        hasher_.set_key(key);
        char* const bits = rows_.back().data();
        for (std::uint32_t i = 0, hash = 0; i < hashes_; ++i) {
            hash = hasher_.hash(hash);
            const int bit = std::abs(static_cast<std::int32_t>(hash) % row_bits);
            bits[bit / 8] = static_cast<char>(bits[bit / 8] | (1 << (bit % 8)));
        }
    }

    void add_to(arrow::KeyValueMetadata& footer) const {
        using dredge::detail::big_endian_bytes;
        constexpr std::uint32_t format_version = 0xFFFFFFFF;
        constexpr char murmur_hash = 1;
        const std::string header =
            big_endian_bytes(format_version) + big_endian_bytes(hashes_) + murmur_hash + big_endian_bytes(row_bits);
        std::string bytes = header + big_endian_bytes(capacity_) + big_endian_bytes(keys_in_last_row_) +
                            big_endian_bytes(static_cast<std::uint32_t>(rows_.size()));
        for (const std::string& row : rows_) {
            bytes += header + row;
        }
        footer.Append(bloom_filter_key, arrow::util::base64_encode(bytes));
        footer.Append("hoodie_bloom_filter_type_code", "DYNAMIC_V0");
        if (keys_in_last_row_ != 0) {
            footer.Append("hoodie_min_record_key", least_);
            footer.Append("hoodie_max_record_key", greatest_);
        }
    }

private:
    static constexpr std::uint64_t usual_capacity = 60'000;
    static constexpr std::int32_t row_bits = 2'587'966;
    static constexpr std::size_t row_bytes = (row_bits + 7) / 8;

    std::uint32_t capacity_;
    std::uint32_t hashes_;
    std::uint32_t keys_in_last_row_ = 0;
    std::vector<std::string> rows_{std::string(row_bytes, '\0')};
    std::string least_;
    std::string greatest_;
    KeyHasher hasher_;
};

}  // namespace dredge::hudi::detail
