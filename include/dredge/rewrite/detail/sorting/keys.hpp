#pragma once

#include <dredge/rewrite/detail/schema/stored_value.hpp>
#include <dredge/rewrite/detail/sorting/records.hpp>
#include <dredge/rewrite/order.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

// Bytes that rank as values do in SQL: null first, NaN last, and the two zeros alike.
namespace dredge::rewrite::detail {

inline void append_big_endian(std::string& key, std::uint64_t number, std::size_t bytes) {
    key += bytes_in(__builtin_bswap64(number)).substr(sizeof number - bytes);
}

template <class Integer>
void append_integer_key(std::string& key, Integer number) {
    using Unsigned = std::make_unsigned_t<Integer>;
    append_big_endian(key, static_cast<Unsigned>(number ^ std::numeric_limits<Integer>::min()), sizeof number);
}

template <class Real, class Integer>
void append_real_key(std::string& key, std::string_view stored) {
    const auto real = load<Real>(stored.data());
    const Integer ranked = real == 0 ? 0 : ranked_float_bits(std::bit_cast<Integer>(real));
    append_integer_key(key, std::isnan(real) ? std::numeric_limits<Integer>::max() : ranked);
}

inline void append_null_key(std::string& key) { key += '\0'; }

/// No key is the start of another, so those of several columns can follow each other.
inline void append_key(std::string& key, std::string_view stored, Ranking ranking) {
    key += '\1';
    switch (ranking) {
        case Ranking::int32: return append_integer_key(key, load<std::int32_t>(stored.data()));
        case Ranking::int64: return append_integer_key(key, load<std::int64_t>(stored.data()));
        case Ranking::float32: return append_real_key<float, std::int32_t>(key, stored);
        case Ranking::float64: return append_real_key<double, std::int64_t>(key, stored);
        case Ranking::signed_bytes:
            key += static_cast<char>(stored.front() ^ '\x80');
            key += stored.substr(1);
            return;
        default:
            for (std::size_t zero = 0; (zero = stored.find('\0')) != std::string_view::npos;
                 stored.remove_prefix(zero + 1)) {
                key.append(stored.substr(0, zero + 1)).push_back('\xff');
            }
            key.append(stored).append(2, '\0');
    }
}

inline void append_value_key(std::string& key, const sql::Value& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        append_key(key, bytes_in(*number), Ranking::int64);
    } else if (const auto* decimal = std::get_if<sql::Decimal>(&value)) {
        append_key(key, bytes_in(static_cast<std::int64_t>(decimal->unscaled >> 64U)), Ranking::int64);
        append_big_endian(key, static_cast<std::uint64_t>(decimal->unscaled), sizeof(std::uint64_t));
    } else {
        append_key(key, std::get<std::string>(value), Ranking::bytes);
    }
}

/// Steps through the rows of a leaf that does not repeat.
class KeyCursor {
public:
    KeyCursor(const Slots& slots, const Leaf& leaf) : slots_(&slots), leaf_(&leaf) {}

    void append_next(std::string& key) {
        if (slots_->definition(slot_++, leaf_->form) == leaf_->form.top_definition) {
            append_key(key, slots_->values->at(slots_->index_of(nth_++)), leaf_->ranking);
        } else {
            append_null_key(key);
        }
    }

    /// The same under any direction, place of nulls and transform.
    void append_next(std::string& key, const SortKey& how, const sql::Type& type) {
        const std::size_t start = key.size();
        if (slots_->definition(slot_++, leaf_->form) != leaf_->form.top_definition) {
            key += how.has_nulls_last ? '\2' : '\0';
            return;
        }
        const std::string_view stored = slots_->values->at(slots_->index_of(nth_++));
        how.transform ? append_value_key(key, how.transform(value_of(stored, leaf_->form, type)))
                      : append_key(key, stored, leaf_->ranking);
        for (std::size_t i = start + 1; how.is_descending && i < key.size(); ++i) {
            key[i] = static_cast<char>(~key[i]);
        }
    }

    void skip(std::size_t rows) {
        nth_ += SlotRange{.count = slot_}.next(*slots_, leaf_->form, rows).values;
        slot_ += rows;
    }

private:
    const Slots* slots_;
    const Leaf* leaf_;
    std::size_t slot_ = 0;
    std::size_t nth_ = 0;
};

/// The first 16 bytes of a key as a number, which settles most comparisons.
inline Unsigned128 start_of(std::string_view key) {
    std::array<char, 16> bytes{};
    copy_text(data_of(key), std::min(key.size(), bytes.size()), reinterpret_cast<std::uint8_t*>(bytes.data()));
    const std::string_view start(bytes.data(), bytes.size());
    return (Unsigned128{ranked_word<std::uint64_t>(start, 0)} << 64U) | ranked_word<std::uint64_t>(start, 8);
}

}  // namespace dredge::rewrite::detail
