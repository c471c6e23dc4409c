// A major compaction of k sorted runs by event time. Every way folds versions, drops deletes and checks the order.
#include <dredge/merge.hpp>

#include "counted.hpp"

#include <algorithm>
#include <bit>
#include <queue>
#include <random>
#include <stdexcept>
#include <vector>

namespace sorted_runs {

template <class Key>
struct Row {
    BOOST_HANA_DEFINE_STRUCT(Row, (Key, key), (std::int64_t, ts), (double, value), (bool, _hoodie_is_deleted));
    bool operator==(const Row&) const = default;
};

template <class Key>
using Runs = std::vector<std::vector<Row<Key>>>;

/// A head in a hand-written tree or heap. A run that has ended has the greatest key, and a number above all runs'.
template <class Key>
struct Head {
    Key key;
    std::size_t run;

    [[nodiscard]] bool beats(const Head& other) const {
        if constexpr (std::integral<Key>) {
            return static_cast<bool>((key < other.key) | ((key == other.key) & (run < other.run)));
        } else {
            const int order = key.compare(other.key);
            return order < 0 || (order == 0 && run < other.run);
        }
    }

    static Head ended(std::size_t run) {
        if constexpr (std::integral<Key>) {
            return {std::numeric_limits<Key>::max(), run};
        } else {
            return {"\xff", run};
        }
    }
};

/// Takes rows in order, and writes the live winner of each key.
template <class Key>
class Folder {
public:
    explicit Folder(Row<Key>* out) : out_(out) {}

    void add(const Row<Key>* row) {
        if (best_ == nullptr || best_->key < row->key) {
            finish();
            best_ = row;
        } else if (row->key < best_->key) {
            throw std::invalid_argument("a run is not sorted");
        } else if (best_->ts <= row->ts) {
            best_ = row;
        }
    }

    Row<Key>* finish() {
        if (best_ != nullptr && !best_->_hoodie_is_deleted) {
            *out_++ = *best_;
        }
        return out_;
    }

private:
    Row<Key>* out_;
    const Row<Key>* best_ = nullptr;
};

template <class Key>
struct Cursor {
    const Row<Key>* next = nullptr;
    const Row<Key>* end = nullptr;

    const Row<Key>* take() {
        __builtin_prefetch(next + 8);
        return next++;
    }
};

template <class Key>
std::vector<Cursor<Key>> cursors_of(const Runs<Key>& runs) {
    std::vector<Cursor<Key>> cursors;
    for (const auto& run : runs) {
        cursors.push_back({run.data(), run.data() + run.size()});
    }
    return cursors;
}

template <class Key, bool Branches>
void play(Head<Key>& loser, Head<Key>& winner) {
    const bool swaps = loser.beats(winner);
    if constexpr (Branches) {
        if (swaps) {
            std::swap(loser, winner);
        }
    } else if constexpr (std::integral<Key>) {
        const Key keys = (loser.key ^ winner.key) & -static_cast<Key>(swaps);
        const std::size_t runs = (loser.run ^ winner.run) & -static_cast<std::size_t>(swaps);
        loser = {loser.key ^ keys, loser.run ^ runs};
        winner = {winner.key ^ keys, winner.run ^ runs};
    } else {
        const Head<Key> both[] = {loser, winner};
        loser = both[swaps ? 1 : 0];
        winner = both[swaps ? 0 : 1];
    }
}

template <class Key, bool Branches>
[[gnu::noinline]] Row<Key>* by_loser_tree(const Runs<Key>& runs, Row<Key>* out) {
    const std::size_t size = std::bit_ceil(runs.size());
    std::vector<Cursor<Key>> cursors = cursors_of(runs);
    cursors.resize(size);
    const auto head_of = [&](std::size_t run) {
        return cursors[run].next == cursors[run].end ? Head<Key>::ended(size + run)
                                                     : Head<Key>{cursors[run].next->key, run};
    };
    std::vector<Head<Key>> winners(2 * size);
    std::vector<Head<Key>> losers(size);
    for (std::size_t node = (2 * size) - 1; node > 0; --node) {
        if (node >= size) {
            winners[node] = head_of(node - size);
        } else {
            losers[node] = winners[2 * node];
            winners[node] = winners[(2 * node) + 1];
            play<Key, true>(losers[node], winners[node]);
        }
    }
    Folder<Key> folder(out);
    for (Head<Key> winner = winners[1]; winner.run < size;) {
        const std::size_t run = winner.run;
        folder.add(cursors[run].take());
        winner = head_of(run);
        for (std::size_t node = (size + run) / 2; node > 0; node /= 2) {
            play<Key, Branches>(losers[node], winner);
        }
    }
    return folder.finish();
}

template <class Key>
[[gnu::noinline]] Row<Key>* by_priority_queue(const Runs<Key>& runs, Row<Key>* out) {
    std::vector<Cursor<Key>> cursors = cursors_of(runs);
    const auto is_later = [](const Head<Key>& left, const Head<Key>& right) { return right.beats(left); };
    std::priority_queue<Head<Key>, std::vector<Head<Key>>, decltype(is_later)> heads(is_later);
    const auto offer = [&](std::size_t run) {
        if (cursors[run].next != cursors[run].end) {
            heads.push({cursors[run].next->key, run});
        }
    };
    for (std::size_t run = 0; run < runs.size(); ++run) {
        offer(run);
    }
    Folder<Key> folder(out);
    while (!heads.empty()) {
        const std::size_t run = heads.top().run;
        heads.pop();
        folder.add(cursors[run].take());
        offer(run);
    }
    return folder.finish();
}

template <class Key>
[[gnu::noinline]] Row<Key>* by_dredge(const Runs<Key>& runs, Row<Key>* out) {
    return dredge::merge_runs(dredge::Merger<dredge::EventTime<"ts">>{}, dredge::Compaction::major, runs, out,
                              dredge::key_of<"key">);
}

constexpr std::size_t total_rows = 1U << 20U;

/// About a fifth of the rows repeat a key, and a tenth are deletes. Text keys lie in order in each run's block.
template <class Key>
struct Input {
    Runs<Key> runs;
    std::vector<std::string> blocks;

    explicit Input(std::size_t count) : runs(count), blocks(count) {
        std::mt19937_64 random(1);
        for (std::size_t run = 0; run < count; ++run) {
            std::vector<std::int64_t> numbers(total_rows / count);
            std::ranges::generate(
                numbers, [&] { return 1'000'000'000 + static_cast<std::int64_t>(random() % (2 * total_rows)); });
            std::ranges::sort(numbers);
            blocks[run].reserve(16 * numbers.size());
            for (const std::int64_t number : numbers) {
                runs[run].push_back(
                    {key_of(number, blocks[run]), static_cast<std::int64_t>(random() % 100), 0.5, random() % 10 == 0});
            }
        }
    }

    static Key key_of(std::int64_t number, std::string& block) {
        if constexpr (std::integral<Key>) {
            return number;
        } else {
            block += "order-" + std::to_string(number);
            return std::string_view(block).substr(block.size() - 16);
        }
    }
};

template <class Key, Row<Key>* (*Merge)(const Runs<Key>&, Row<Key>*)>
void measure(benchmark::State& state) {
    const Input<Key> input(static_cast<std::size_t>(state.range()));
    std::vector<Row<Key>> expected(total_rows);
    std::vector<Row<Key>> out(total_rows);
    by_priority_queue(input.runs, expected.data());
    for ([[maybe_unused]] const auto iteration : state) {
        benchmark::DoNotOptimize(Merge(input.runs, out.data()));
    }
    if (out != expected) {
        state.SkipWithError("the answers differ");
    }
}

template <class Key>
bool add_ways(const std::string& name) {
    const auto add = [&](const char* way, void (*run)(benchmark::State&)) {
        add_benchmark("sorted_runs/" + name + way, run)
            ->Arg(2)
            ->Arg(8)
            ->Arg(64)
            ->MinTime(0.2)
            ->Unit(benchmark::kMillisecond);
    };
    add("/dredge", measure<Key, by_dredge<Key>>);
    add("/branching_tree", measure<Key, by_loser_tree<Key, true>>);
    add("/branchless_tree", measure<Key, by_loser_tree<Key, false>>);
    add("/priority_queue", measure<Key, by_priority_queue<Key>>);
    return true;
}

[[maybe_unused]] const bool added = add_ways<std::int64_t>("integer") && add_ways<std::string_view>("text");

}  // namespace sorted_runs
