#pragma once

#include <dredge/iceberg/detail/reach/key_set.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// Avro has no checksum. If a bit flips in a live entry's path, the real file looks expired, and has
/// the size and all but one bit of the path of a live one. This finds such pairs without holding paths.
class NearMisses {
public:
    void add_live(std::string_view path, std::uint64_t bytes) {
        const std::uint64_t print = print_of(path, bytes);
        prints_.push_back(print);
        halves_.insert(key_of_half(print, low_half));
        halves_.insert(key_of_half(print, ~low_half));
    }

    /// The paths that may be live in this file's place. Call it only after the last `add_live`.
    [[nodiscard]] std::vector<std::string> of(std::string_view path, std::uint64_t bytes) {
        const std::uint64_t print = print_of(path, bytes);
        std::vector<std::string> paths;
        for (const std::uint64_t intact : {low_half, ~low_half}) {
            const std::uint64_t suspect = halves_.contains(key_of_half(print, intact)) ? ~intact : 0;
            for (std::uint64_t bits = suspect; bits != 0; bits &= bits - 1) {
                const auto bit = static_cast<unsigned>(std::countr_zero(bits));
                if (has_print(print ^ (std::uint64_t{1} << bit))) {
                    add_flipped(path, bit, paths);
                }
            }
        }
        return paths;
    }

private:
    static constexpr std::uint64_t low_half = 0xFFFF'FFFF;
    static constexpr std::size_t word_bytes = sizeof(std::uint64_t);

    static std::uint64_t scattered(std::uint64_t number) {
        constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
        number = (number ^ (number >> 32U)) * golden_ratio;
        return number ^ (number >> 32U);
    }

    /// The path's words are folded by exclusive or, so one flipped bit there flips one bit here.
    static std::uint64_t print_of(std::string_view path, std::uint64_t bytes) {
        static_assert(std::endian::native == std::endian::little);
        std::uint64_t print = scattered(scattered(bytes) + path.size());
        std::uint64_t word = 0;
        for (; path.size() >= word_bytes; path.remove_prefix(word_bytes)) {
            std::memcpy(&word, path.data(), word_bytes);
            print ^= word;
        }
        word = 0;
        std::memcpy(&word, path.data(), path.size());
        return print ^ word;
    }

    static KeySet::Key key_of_half(std::uint64_t print, std::uint64_t half) { return scattered(print & half); }

    /// The bit could lie in any of the path's words.
    static void add_flipped(std::string_view path, unsigned bit, std::vector<std::string>& paths) {
        for (std::size_t at = bit / 8; at < path.size(); at += word_bytes) {
            paths.emplace_back(path)[at] = static_cast<char>(static_cast<unsigned char>(path[at]) ^ (1U << (bit % 8)));
        }
    }

    bool has_print(std::uint64_t print) {
        if (!std::exchange(is_sorted_, true)) {
            std::ranges::sort(prints_);
        }
        return std::ranges::binary_search(prints_, print);
    }

    std::vector<std::uint64_t> prints_;
    bool is_sorted_ = false;
    KeySet halves_;
};

}  // namespace dredge::iceberg::detail
