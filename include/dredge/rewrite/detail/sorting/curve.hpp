#pragma once

#include <dredge/rewrite/detail/sorting/keys.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::rewrite::detail {

/// An even sample of a column's keys, of any number of them.
class KeySample {
public:
    void add(const Slots& slots, const Leaf& leaf) {
        KeyCursor cursor(slots, leaf);
        std::size_t left = slots.count;
        for (; gap_ < left; gap_ = random_() % ((2 * stride_) - 1)) {
            cursor.skip(gap_);
            left -= gap_ + 1;
            cursor.append_next(keys_.emplace_back());
            keys_.back().resize(std::min(keys_.back().size(), longest_key));
            if (keys_.size() == most_keys) {
                std::ranges::shuffle(keys_, random_);
                keys_.resize(most_keys / 2);
                stride_ *= 2;
            }
        }
        gap_ -= left;
    }

    /// The keys that cut the column into `ranges` of about as many rows.
    [[nodiscard]] std::vector<std::string> cuts(std::size_t ranges) {
        std::ranges::sort(keys_);
        std::vector<std::string> found;
        for (std::size_t i = 1; i < ranges; ++i) {
            found.push_back(keys_.empty() ? "" : keys_[i * keys_.size() / ranges]);
        }
        return found;
    }

private:
    static constexpr std::size_t most_keys = 32768;
    static constexpr std::size_t longest_key = 256;

    std::vector<std::string> keys_;
    std::size_t stride_ = 1;
    std::size_t gap_ = 0;
    std::minstd_rand
        random_;  // NOLINT(bugprone-random-generator-seed, cert-msc32-c, cert-msc51-cpp): runs must repeat.
};

/// Gives a key its place among a column's values, so that skew and the width of a type do not matter.
class Ranks {
public:
    Ranks(KeySample& sample, unsigned bits) : cuts_(sample.cuts(std::size_t{1} << bits)) {
        std::ranges::transform(cuts_, std::back_inserter(starts_), first_word);
    }

    /// How many cuts lie at or below the key.
    [[nodiscard]] std::uint32_t of(std::string_view key) const {
        const std::uint64_t start = first_word(key);
        std::size_t rank = 0;
        for (std::size_t step = (starts_.size() + 1) / 2; step != 0; step /= 2) {
            rank += step & (0 - static_cast<std::size_t>(starts_[rank + step - 1] <= start));
        }
        if (key.size() > 1 + sizeof start && rank != 0 && starts_[rank - 1] == start) {
            rank = static_cast<std::size_t>(std::upper_bound(cuts_.data(), cuts_.data() + rank, key) - cuts_.data());
        }
        return static_cast<std::uint32_t>(rank);
    }

private:
    /// After the byte that tells null.
    static std::uint64_t first_word(std::string_view key) {
        return key.size() > sizeof(std::uint64_t) ? ranked_word<std::uint64_t>(key, 1)
                                                  : static_cast<std::uint64_t>(start_of(key) >> 56U);
    }

    std::vector<std::string> cuts_;
    std::vector<std::uint64_t> starts_;
};

/// One coordinate of several points, so that the compiler can work on them at once.
using Lanes = std::array<std::uint32_t, 16>;

/// The places along Hilbert's curve of points whose coordinates have `bits` bits. `axes` is used up.
/// It interleaves the bits as Z-order does, after Skilling's reflections, which take out the jumps: wherever a file
/// ends, its rows are then still close together.
inline auto places_on_curve(std::span<Lanes> axes, unsigned bits) {
    Lanes first = axes.front();
    for (unsigned bit = bits - 1; bit > 0; --bit) {
        const std::uint32_t below = (1U << bit) - 1;
        for (std::uint32_t& lane : first) {
            lane ^= below & (0 - ((lane >> bit) & 1U));
        }
        for (Lanes& axis : axes.subspan(1)) {
            for (std::size_t i = 0; i < first.size(); ++i) {
                const std::uint32_t is_set = 0 - ((axis[i] >> bit) & 1U);
                const std::uint32_t swapped = (first[i] ^ axis[i]) & below & ~is_set;
                axis[i] ^= swapped;
                first[i] ^= swapped | (below & is_set);
            }
        }
    }
    axes.front() = first;
    std::array<std::uint64_t, std::tuple_size_v<Lanes>> places{};
    for (unsigned bit = bits; bit-- > 0;) {
        for (const Lanes& axis : axes) {
            // Each bit also flips all that follow it, which undoes the Gray code.
            for (std::size_t i = 0; i < places.size(); ++i) {
                places[i] = (places[i] << 1U) | ((places[i] ^ (axis[i] >> bit)) & 1U);
            }
        }
    }
    return places;
}

}  // namespace dredge::rewrite::detail
