#pragma once

#include <dredge/rewrite/detail/pages/slots.hpp>

#include <parquet/schema.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace dredge::rewrite::detail {

/// How the values of a leaf rank.
enum class Ranking : std::uint8_t { none, int32, int64, float32, float64, bytes, signed_bytes };

inline Ranking ranking_of(const parquet::ColumnDescriptor& column) {
    const bool is_signed = column.sort_order() == parquet::SortOrder::SIGNED;
    switch (column.physical_type()) {
        case parquet::Type::BOOLEAN: return Ranking::bytes;
        case parquet::Type::INT32: return is_signed ? Ranking::int32 : Ranking::none;
        case parquet::Type::INT64: return is_signed ? Ranking::int64 : Ranking::none;
        case parquet::Type::FLOAT: return Ranking::float32;
        case parquet::Type::DOUBLE: return Ranking::float64;
        case parquet::Type::FIXED_LEN_BYTE_ARRAY:
            if (column.logical_type()->is_decimal()) {
                return Ranking::signed_bytes;
            }
            [[fallthrough]];
        default: return column.sort_order() == parquet::SortOrder::UNSIGNED ? Ranking::bytes : Ranking::none;
    }
}

/// An integer that ranks as the number does, with -0 below 0. It is its own inverse.
template <class Integer>
constexpr Integer ranked_float_bits(Integer bits) {
    return bits ^ ((bits >> std::numeric_limits<Integer>::digits) & std::numeric_limits<Integer>::max());
}

inline bool ranks_below(Ranking ranking, std::string_view left, std::string_view right) {
    const auto as = [&]<class Integer>(Integer /*type*/, bool is_float) {
        const auto rank = [&](std::string_view bytes) {
            return is_float ? ranked_float_bits(load<Integer>(bytes.data())) : load<Integer>(bytes.data());
        };
        return rank(left) < rank(right);
    };
    switch (ranking) {
        case Ranking::int32:
        case Ranking::float32: return as(std::int32_t{}, ranking == Ranking::float32);
        case Ranking::int64:
        case Ranking::float64: return as(std::int64_t{}, ranking == Ranking::float64);
        case Ranking::signed_bytes:
            return left[0] != right[0] ? static_cast<signed char>(left[0]) < static_cast<signed char>(right[0])
                                       : left < right;
        default: return left < right;
    }
}

/// The least and the greatest of some values other than NaN, as stored.
struct Bounds {
    std::string lower{};
    std::string upper{};

    [[nodiscard]] bool is_too_long_to_state() const { return std::max(lower.size(), upper.size()) > 4096; }
};

/// What is exactly true of a page, a chunk or a file's column.
struct Summary {
    std::uint64_t slots = 0;
    std::uint64_t rows = 0;
    std::uint64_t nulls = 0;      ///< Slots without a value.
    std::uint64_t null_rows = 0;  ///< Of a leaf that repeats: rows whose outermost list or map is null.
    std::uint64_t nans = 0;
    std::optional<Bounds> bounds{};

    void add(const Summary& other, Ranking ranking) {
        slots += other.slots;
        rows += other.rows;
        nulls += other.nulls;
        null_rows += other.null_rows;
        nans += other.nans;
        if (!bounds || !other.bounds) {
            bounds = bounds ? bounds : other.bounds;
            return;
        }
        if (ranks_below(ranking, other.bounds->lower, bounds->lower)) {
            bounds->lower = other.bounds->lower;
        }
        if (ranks_below(ranking, bounds->upper, other.bounds->upper)) {
            bounds->upper = other.bounds->upper;
        }
    }
};

template <class Integer>
void find_integer_bounds(const Slots& slots, Summary& summary) {
    Integer least = std::numeric_limits<Integer>::max();
    Integer most = std::numeric_limits<Integer>::min();
    slots.for_each_index([&, data = slots.values->plain().data()](std::size_t i) {
        const auto number = load<Integer>(data + (i * sizeof(Integer)));
        least = std::min(least, number);
        most = std::max(most, number);
    });
    summary.bounds = {std::string(bytes_in(least)), std::string(bytes_in(most))};
}

template <class Real, class Integer>
void find_float_bounds(const Slots& slots, Summary& summary) {
    const auto rank = [](Real number) { return ranked_float_bits(std::bit_cast<Integer>(number)); };
    Real least = std::numeric_limits<Real>::infinity();
    Real most = -least;
    std::uint64_t nans = 0;
    slots.for_each_index([&, data = slots.values->plain().data()](std::size_t i) {
        const auto number = load<Real>(data + (i * sizeof(Real)));
        if (least < number && number < most) [[likely]] {
            return;
        }
        if (std::isnan(number)) {
            ++nans;
            return;
        }
        least = rank(number) < rank(least) ? number : least;
        most = rank(number) > rank(most) ? number : most;
    });
    summary.nans = nans;
    if (least <= most) {
        summary.bounds = {std::string(bytes_in(Real{least})), std::string(bytes_in(Real{most}))};
    }
}

template <class Less>
void find_text_bounds(const Slots& slots, Summary& summary, Less less) {
    const Values& values = *slots.values;
    std::string_view least = values.at(slots.index_of(0));
    std::string_view most = least;
    const auto consider = [&](std::size_t i) {
        const std::string_view text = values.at(i);
        if (less(text, least)) [[unlikely]] {
            least = text;
        } else if (less(most, text)) [[unlikely]] {
            most = text;
        }
    };
    if (slots.is_coded && values.size() < slots.indices.size()) {
        std::vector<std::uint8_t> is_used(values.size());
        slots.for_each_index([marks = is_used.data()](std::size_t i) { marks[i] = 1; });
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (is_used[i] != 0) {
                consider(i);
            }
        }
    } else {
        slots.for_each_index(consider);
    }
    summary.bounds = {std::string(least), std::string(most)};
}

/// A leaf of an output file.
struct Leaf {
    LeafForm form{};
    Ranking ranking = Ranking::none;
    /// Of a leaf that repeats: the definition level at which its outermost list or map is there, though maybe empty.
    std::int16_t container_level = 0;

    [[nodiscard]] Summary summarise(const Slots& slots) const {
        Summary summary{.slots = slots.count, .rows = slots.rows(), .nulls = slots.count - slots.value_count()};
        if (form.repeats()) {
            summary.null_rows = static_cast<std::uint64_t>(
                std::ranges::count_if(slots.definitions, [&](std::int16_t level) { return level < container_level; }));
        }
        switch (slots.value_count() == 0 ? Ranking::none : ranking) {
            case Ranking::none: break;
            case Ranking::int32: find_integer_bounds<std::int32_t>(slots, summary); break;
            case Ranking::int64: find_integer_bounds<std::int64_t>(slots, summary); break;
            case Ranking::float32: find_float_bounds<float, std::int32_t>(slots, summary); break;
            case Ranking::float64: find_float_bounds<double, std::int64_t>(slots, summary); break;
            case Ranking::bytes:
                find_text_bounds(slots, summary, [](auto left, auto right) { return text_less(left, right); });
                break;
            case Ranking::signed_bytes:
                find_text_bounds(slots, summary,
                                 [&](auto left, auto right) { return ranks_below(ranking, left, right); });
                break;
        }
        return summary;
    }
};

}  // namespace dredge::rewrite::detail
