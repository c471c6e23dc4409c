#pragma once

#include <dredge/merge/detail/typed/loser_tree.hpp>
#include <dredge/merge/detail/typed/run_cursor.hpp>
#include <dredge/merge/key.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail::merging {

/// Orders records by their `Head`s. That is the key itself where it can be, which saves a load in each match.
template <class Record, class Key, class Less>
struct HeadOrder {
    using Projected = std::invoke_result_t<const Key&, const Record&>;
    using Value = std::remove_cvref_t<Projected>;
    static constexpr bool is_copied =
        (std::integral<Value> && sizeof(Value) <= sizeof(std::uint64_t)) || std::same_as<Value, std::string_view>;
    static constexpr bool is_viewed = Text<Value> && std::is_reference_v<Projected> && std::same_as<Less, KeyLess>;
    using Head = std::conditional_t<is_copied, Value, std::conditional_t<is_viewed, std::string_view, const Record*>>;

    [[no_unique_address]] Key key;
    [[no_unique_address]] Less less;

    [[nodiscard]] Head head_of(const Record& record) const {
        if constexpr (is_copied || is_viewed) {
            return std::invoke(key, record);
        } else {
            return std::addressof(record);
        }
    }

    [[gnu::always_inline]] bool operator()(Head left, Head right) const {
        if constexpr (is_copied || is_viewed) {
            return less(left, right);
        } else {
            return less(std::invoke(key, *left), std::invoke(key, *right));
        }
    }

    /// Leaves the lesser of the two in `climber`, with no branch, and says whether they changed places.
    [[gnu::always_inline]] bool play(Head& waiting, Head& climber, bool waiting_wins_ties) const {
        const Head first = waiting;
        const Head second = climber;
        if constexpr (std::integral<Head> && std::same_as<Less, KeyLess>) {
            // The next match need not wait to learn who won this one.
            climber = first < second ? first : second;
            waiting = first < second ? second : first;
            return static_cast<int>(first > second) - static_cast<int>(first < second) <
                   static_cast<int>(waiting_wins_ties);
        } else {
            Head left = first;
            Head right = second;
            swap_if(waiting_wins_ties, left, right);
            const bool waiting_wins = (*this)(left, right) != waiting_wins_ties;
            swap_if(waiting_wins, waiting, climber);
            return waiting_wins;
        }
    }
};

/// A cursor on each of `Runs`, as a forwarding reference deduces them, and the nodes of their tournament.
template <class Runs, class Key, class Less>
struct OpenRuns {
    using RunReference = std::ranges::range_reference_t<Runs>;
    /// A run that is made on demand, or that the next may overwrite, must be kept here.
    static constexpr bool keeps_runs = !std::is_lvalue_reference_v<RunReference> || !std::ranges::forward_range<Runs>;
    using Run =
        std::conditional_t<keeps_runs, std::remove_cvref_t<RunReference>, std::remove_reference_t<RunReference>>;
    using Cursor = RunCursor<Run, GivesItems<std::conditional_t<keeps_runs || GivesItems<Runs>, Run, Run&>>>;
    using Order = HeadOrder<typename Cursor::Record, Key, Less>;

    Order order;
    std::vector<std::unique_ptr<Run>> kept;
    std::vector<Cursor> cursors;
    std::vector<Contestant<typename Order::Head>> nodes;

    OpenRuns(Runs& runs, Key key, Less less) : order{std::move(key), std::move(less)} {
        for (auto&& run : runs) {
            if constexpr (keeps_runs) {
                cursors.emplace_back(*kept.emplace_back(std::make_unique<Run>(std::forward<decltype(run)>(run))));
            } else {
                cursors.emplace_back(run);
            }
        }
        nodes.resize(cursors.size());
        for (std::size_t run = 0; run < cursors.size(); ++run) {
            if (cursors[run].start()) {
                nodes[run] = {order.head_of(*cursors[run].head()), run};
            }
        }
        nodes = first_round(std::move(nodes), order);
    }
};

[[noreturn, gnu::cold]] inline void fail_unsorted(std::size_t run) {
    fail(ErrorKind::invalid_argument,
         "the run at index " + std::to_string(run) + " is not sorted by key; sort it with the merge's comparator");
}

/// The records of `OpenRuns`, in order of key and then of age.
///
/// Over arrays the tournament stays one record ahead. Whether a key repeats is hard to predict, and the
/// processor then recovers from a wrong guess while the next matches are being played.
template <class Open>
class RunHeads {
    using Head = typename Open::Order::Head;

public:
    using Cursor = typename Open::Cursor;

    explicit RunHeads(Open& runs) : order_(runs.order), cursors_(runs.cursors.data()), tree_(runs.nodes) {
        if constexpr (Cursor::is_array) {
            advance();
        }
    }

    [[nodiscard]] bool is_done() const { return first().run == no_run; }
    [[nodiscard]] auto head() const { return Cursor::is_array ? taken_record_ : cursors_[first().run].head(); }

    [[gnu::always_inline]] void advance() {
        if constexpr (Cursor::is_array) {
            taken_ = tree_.winner();
            if (tree_.is_empty()) [[unlikely]] {
                return;
            }
            taken_record_ = cursors_[taken_.run].head();
        }
        Cursor& cursor = cursors_[tree_.winner().run];
        if (cursor.advance()) [[likely]] {
            tree_.replace_winner(order_.head_of(*cursor.head()), order_);
        } else {
            tree_.remove_winner(order_);
        }
    }

    /// Whether the head has the key of `last`, which came out just before it.
    ///
    /// What comes out is sorted only if every run is, so this is the whole check on the input.
    [[nodiscard, gnu::always_inline]] bool continues(const typename Cursor::Record& last) const {
        if (is_done() || order_(order_.head_of(last), first().head)) {
            return false;
        }
        if (order_(first().head, order_.head_of(last))) [[unlikely]] {
            fail_unsorted(first().run);
        }
        return true;
    }

private:
    [[nodiscard]] Contestant<Head> first() const { return Cursor::is_array ? taken_ : tree_.winner(); }

    const typename Open::Order& order_;
    Cursor* cursors_;
    LoserTree<Head> tree_;
    Contestant<Head> taken_;
    typename Cursor::Pointer taken_record_ = nullptr;
};

}  // namespace dredge::detail::merging
