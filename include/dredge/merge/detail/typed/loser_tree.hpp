#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace dredge::detail::merging {

/// A tournament among the heads of sorted runs. Of equal heads, the earliest run's wins.
///
/// A `Head` is an integer or a pointer, and `Less` orders two. Each inner node keeps the loser of its
/// match, so a new head of the winning run plays one match on each level.
template <class Head, class Less>
class LoserTree {
public:
    static constexpr std::size_t no_run = ~std::size_t{0};

    struct Entry {
        Head head{};
        std::size_t run = no_run;
    };

    /// `leaves` has an entry for each run, which is `no_run` if the run is empty.
    LoserTree(std::vector<Entry> leaves, Less less)
        : less_(std::move(less)), losers_(std::bit_ceil(std::max<std::size_t>(leaves.size(), 1))) {
        leaves.resize(losers_.size());
        for (std::size_t width = losers_.size() / 2; width > 0; width /= 2) {
            for (std::size_t i = 0; i < width; ++i) {
                const Entry left = leaves[2 * i];
                const Entry right = leaves[(2 * i) + 1];
                const bool right_wins = right.run != no_run && (left.run == no_run || less_(right.head, left.head));
                leaves[i] = right_wins ? right : left;
                losers_[width + i] = right_wins ? left : right;
            }
        }
        winner_ = leaves.front();
    }

    [[nodiscard]] bool is_empty() const { return winner_.run == no_run; }
    [[nodiscard]] const Entry& winner() const { return winner_; }

    /// The winning run has a new head.
    [[gnu::always_inline]] void replace_winner(Head head) { climb(losers_.size() + winner_.run, {head, winner_.run}); }

    /// The winning run has ended.
    void remove_winner() {
        std::size_t node = (losers_.size() + winner_.run) / 2;
        while (node > 0 && losers_[node].run == no_run) {
            node /= 2;
        }
        climb(node, std::exchange(losers_[node], Entry{}));
    }

private:
    [[gnu::always_inline]] void climb(std::size_t child, Entry climber) {
        Entry* const losers = losers_.data();
        for (; child > 1; child /= 2) {
            Entry& loser = losers[child / 2];
            if (loser.run == no_run) {
                continue;
            }
            // Who wins is a coin toss, so a branch on it would be mispredicted half the time.
            const bool loser_wins = beats(loser.head, climber.head, (child & 1U) != 0);
            swap_if(loser_wins, loser.head, climber.head);
            swap_if(loser_wins, loser.run, climber.run);
        }
        winner_ = climber;
    }

    /// One comparison does, since the side that a head comes from tells whether it wins a tie.
    [[nodiscard]] bool beats(Head head, Head other, bool wins_ties) const {
        swap_if(wins_ties, head, other);
        return less_(head, other) != wins_ties;
    }

    template <class T>
    static void swap_if(bool condition, T& left, T& right) {
        if constexpr (std::is_pointer_v<T>) {
            const T both[] = {left, right};
            left = both[condition ? 1 : 0];
            right = both[condition ? 0 : 1];
        } else {
            const auto difference = static_cast<T>((left ^ right) & -static_cast<T>(condition));
            left ^= difference;
            right ^= difference;
        }
    }

    [[no_unique_address]] Less less_;
    std::vector<Entry> losers_;  ///< The root is at 1, and 0 stays empty.
    Entry winner_;
};

}  // namespace dredge::detail::merging
