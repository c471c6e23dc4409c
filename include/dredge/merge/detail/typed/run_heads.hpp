#pragma once

#include <dredge/merge/detail/typed/loser_tree.hpp>
#include <dredge/merge/detail/typed/run_cursor.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace dredge::detail::merging {

/// The records of all `Runs`, as a forwarding reference deduces them, in order of key and then of age.
template <class Runs, class Key, class Less>
class RunHeads {
    using RunReference = std::ranges::range_reference_t<Runs>;
    /// A run that is made on demand, or that the next may overwrite, must be kept here.
    static constexpr bool keeps_runs = !std::is_lvalue_reference_v<RunReference> || !std::ranges::forward_range<Runs>;
    using Run =
        std::conditional_t<keeps_runs, std::remove_cvref_t<RunReference>, std::remove_reference_t<RunReference>>;
    using Cursor = RunCursor<Run, GivesItems<std::conditional_t<keeps_runs || GivesItems<Runs>, Run, Run&>>>;

public:
    using Record = typename Cursor::Record;
    using Pointer = typename Cursor::Pointer;
    static constexpr bool moves = Cursor::moves;
    static constexpr bool is_stable = Cursor::is_stable;

    RunHeads(Runs& runs, Key key, Less less) : order_{std::move(key), std::move(less)}, tree_(open(runs), order_) {}
    RunHeads(const RunHeads&) = delete;
    RunHeads& operator=(const RunHeads&) = delete;
    ~RunHeads() = default;

    [[nodiscard]] bool is_done() const { return tree_.is_empty(); }
    [[nodiscard]] Pointer head() { return cursors_[tree_.winner().run].head(); }

    [[gnu::always_inline]] void advance() {
        Cursor& cursor = cursors_[tree_.winner().run];
        if (cursor.advance()) [[likely]] {
            tree_.replace_winner(order_.head_of(*cursor.head()));
        } else {
            tree_.remove_winner();
        }
    }

    /// Whether the head has the key of `last`, which came out just before it.
    ///
    /// What comes out is sorted only if every run is, so this is the whole check on the input.
    [[nodiscard, gnu::always_inline]] bool continues(const Record& last) const {
        if (is_done() || order_(order_.head_of(last), tree_.winner().head)) {
            return false;
        }
        if (order_(tree_.winner().head, order_.head_of(last))) [[unlikely]] {
            fail_unsorted(tree_.winner().run);
        }
        return true;
    }

private:
    using KeyValue = std::remove_cvref_t<std::invoke_result_t<const Key&, const Record&>>;
    /// An integer key plays in the tree itself, which saves a load in each match.
    static constexpr bool plays_by_key = std::integral<KeyValue> && !std::same_as<KeyValue, bool>;
    using Head = std::conditional_t<plays_by_key, KeyValue, const Record*>;

    struct Order {
        [[no_unique_address]] Key key;
        [[no_unique_address]] Less less;

        [[nodiscard]] Head head_of(const Record& record) const {
            if constexpr (plays_by_key) {
                return std::invoke(key, record);
            } else {
                return std::addressof(record);
            }
        }

        bool operator()(Head left, Head right) const {
            if constexpr (plays_by_key) {
                return std::invoke(less, left, right);
            } else {
                return std::invoke(less, std::invoke(key, *left), std::invoke(key, *right));
            }
        }
    };

    using Tree = LoserTree<Head, Order>;

    [[noreturn, gnu::cold]] static void fail_unsorted(std::size_t run) {
        fail(ErrorKind::invalid_argument,
             "the run at index " + std::to_string(run) + " is not sorted by key; sort it with the merge's comparator");
    }

    std::vector<typename Tree::Entry> open(Runs& runs) {
        if constexpr (keeps_runs) {
            for (auto&& run : runs) {
                kept_.push_back(std::make_unique<Run>(std::forward<decltype(run)>(run)));
                cursors_.emplace_back(*kept_.back());
            }
        } else {
            for (Run& run : runs) {
                cursors_.emplace_back(run);
            }
        }
        std::vector<typename Tree::Entry> leaves(cursors_.size());
        for (std::size_t run = 0; run < leaves.size(); ++run) {
            if (cursors_[run].start()) {
                leaves[run] = {order_.head_of(*cursors_[run].head()), run};
            }
        }
        return leaves;
    }

    std::vector<std::unique_ptr<Run>> kept_;
    std::vector<Cursor> cursors_;
    [[no_unique_address]] Order order_;
    Tree tree_;
};

}  // namespace dredge::detail::merging
