#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace dredge::detail::merging {

inline constexpr std::size_t no_run = ~std::size_t{0};

/// What stands for a run's first key in a match. `Head` is small, and trivially copyable.
template <class Head>
struct Contestant {
    Head head{};
    std::size_t run = no_run;
};

/// Swaps without a branch. Who wins a match is a coin toss, so a branch would be mispredicted half the time.
template <class T>
[[gnu::always_inline]] inline void swap_if(bool condition, T& left, T& right) {
    if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(std::uint64_t)) {
        const T difference = (left ^ right) & -static_cast<T>(condition);
        left ^= difference;
        right ^= difference;
    } else if constexpr (sizeof(T) % sizeof(std::uint64_t) == 0) {
        using Words = std::array<std::uint64_t, sizeof(T) / sizeof(std::uint64_t)>;
        auto left_words = std::bit_cast<Words>(left);
        auto right_words = std::bit_cast<Words>(right);
        swap_if(condition, left_words.front(), right_words.front());
        if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
            static_assert(left_words.size() == 2);
            swap_if(condition, left_words.back(), right_words.back());
        }
        left = std::bit_cast<T>(left_words);
        right = std::bit_cast<T>(right_words);
    } else {
        auto wide_left = static_cast<std::uint64_t>(left);
        auto wide_right = static_cast<std::uint64_t>(right);
        swap_if(condition, wide_left, wide_right);
        left = static_cast<T>(wide_left);
        right = static_cast<T>(wide_right);
    }
}

/// Plays the first matches among `leaves`, one for each run. Gives the loser of each match, with the
/// final's at 1, and the winner of all at 0.
template <class Head, class Less>
std::vector<Contestant<Head>> first_round(std::vector<Contestant<Head>> leaves, const Less& less) {
    std::vector<Contestant<Head>> nodes(std::bit_ceil(std::max<std::size_t>(leaves.size(), 1)));
    leaves.resize(nodes.size());
    for (std::size_t width = nodes.size() / 2; width > 0; width /= 2) {
        for (std::size_t i = 0; i < width; ++i) {
            const Contestant<Head> left = leaves[2 * i];
            const Contestant<Head> right = leaves[(2 * i) + 1];
            const bool right_wins = right.run != no_run && (left.run == no_run || less(right.head, left.head));
            leaves[i] = right_wins ? right : left;
            nodes[width + i] = right_wins ? left : right;
        }
    }
    nodes.front() = leaves.front();
    return nodes;
}

/// A tournament among the heads of sorted runs. Of equal heads, the earliest run's wins.
///
/// Each node keeps the loser of its match, so a new head of the winning run plays one match on each
/// level. It owns nothing and is inlined by force, so that a local one lives in registers.
template <class Head>
class LoserTree {
public:
    /// `nodes` are from `first_round`.
    explicit LoserTree(std::span<Contestant<Head>> nodes) : losers_(nodes), winner_(std::exchange(nodes.front(), {})) {}

    [[nodiscard]] bool is_empty() const { return winner_.run == no_run; }
    [[nodiscard]] Contestant<Head> winner() const { return winner_; }

    /// The winning run has a new head.
    [[gnu::always_inline]] void replace_winner(Head head, const auto& order) {
        winner_.head = head;
        climb(losers_.size() + winner_.run, order);
    }

    /// The winning run has ended.
    [[gnu::always_inline]] void remove_winner(const auto& order) {
        std::size_t node = (losers_.size() + winner_.run) / 2;
        while (node > 0 && losers_[node].run == no_run) {
            node /= 2;
        }
        winner_ = std::exchange(losers_[node], {});
        climb(node, order);
    }

private:
    [[gnu::always_inline]] void climb(std::size_t child, const auto& order) {
        for (; child > 1; child /= 2) {
            Contestant<Head>& loser = losers_[child / 2];
            if (loser.run != no_run) [[likely]] {
                // If the climber comes from the right, the loser here is of an earlier run.
                const bool loser_wins = order.play(loser.head, winner_.head, (child & 1U) != 0);
                swap_if(loser_wins, loser.run, winner_.run);
            }
        }
    }

    std::span<Contestant<Head>> losers_;
    Contestant<Head> winner_;
};

}  // namespace dredge::detail::merging
