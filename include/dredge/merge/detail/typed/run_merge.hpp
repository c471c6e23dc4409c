#pragma once

#include <dredge/merge/detail/typed/run_heads.hpp>
#include <dredge/merge/merger.hpp>

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <utility>

namespace dredge::detail::merging {

template <class Key>
struct NamesOfKey {
    using type = Fields<>;
};
template <class Key>
    requires requires { Key::Names::names; }
struct NamesOfKey<Key> {
    using type = typename Key::Names;
};

/// The fields that a projection is known to name.
template <class Key>
using KeyFields = typename NamesOfKey<Key>::type;

/// Folds the versions of each key as they come out of the runs.
template <class Policy, class Open>
class RunMerge {
    using Cursor = typename Open::Cursor;
    static constexpr Merger<Policy> merger{};

public:
    using Record = typename Cursor::Record;

    RunMerge(Open& runs, bool is_major) : heads_(runs), is_major_(is_major) {}

    [[nodiscard]] bool is_done() const { return heads_.is_done(); }

    /// Takes the next versions that fold into one, and calls `emit` with the result unless it is dropped.
    template <class Emit, class Settings>
    [[gnu::always_inline]] void step(const Emit& emit, const Settings& settings) {
        if constexpr (Cursor::is_stable && !MergesStructs<Policy>) {
            // While one version wins outright, a pointer to it is enough.
            auto best = heads_.head();
            for (heads_.advance(); joins(*best, settings); heads_.advance()) {
                const Verdict verdict = merger.decide(*best, *heads_.head(), settings);
                if constexpr (PairOf<Policy, Record, Record, Record, Settings>::combines) {
                    if (verdict == Verdict::combine) {
                        Record mix = *merger.merge_keeping_deletes(take(best), take(heads_.head()), settings);
                        heads_.advance();
                        fold_rest(mix, emit, settings);
                        return;
                    }
                }
                best = verdict == Verdict::older ? best : heads_.head();
            }
            finish(take(best), emit, settings);
        } else {
            Record first(take(heads_.head()));
            heads_.advance();
            fold_rest(first, emit, settings);
        }
    }

private:
    static decltype(auto) take(typename Cursor::Pointer record) { return give<Cursor::moves>(*record); }

    [[gnu::always_inline]] bool joins(const Record& folded, const auto& settings) {
        return heads_.continues(folded) && (is_major_ || merger.can_fold(folded, *heads_.head(), settings));
    }

    template <class Emit, class Settings>
    [[gnu::always_inline]] void fold_rest(Record& folded, const Emit& emit, const Settings& settings) {
        if constexpr (MayErase<Policy, Record, Settings>) {
            // The order is checked before each merge, which may leave no key to check against.
            for (bool goes_on = joins(folded, settings); goes_on;) {
                Record newer(take(heads_.head()));
                heads_.advance();
                goes_on = heads_.continues(newer);
                if (merger.merge_into(folded, std::move(newer), settings) == KeyState::erased) {
                    return;  // A later version starts afresh.
                }
            }
        } else {
            for (; joins(folded, settings); heads_.advance()) {
                merger.merge_into(folded, take(heads_.head()), settings);
            }
        }
        finish(std::move(folded), emit, settings);
    }

    template <class Given>
    [[gnu::always_inline]] void finish(Given&& record, const auto& emit, const auto& settings) const {
        if (!is_major_ || (!merger.is_delete(record) && merger.should_flush(record, settings))) {
            emit(std::forward<Given>(record));
        }
    }

    RunHeads<Open> heads_;
    bool is_major_;
};

/// A `RunMerge` as an input range.
template <class Policy, class Runs, class Key, class Less, class Settings>
class MergedRuns : public std::ranges::view_base {
    using Open = OpenRuns<Runs, Key, Less>;
    using Merge = RunMerge<Policy, Open>;
    using Record = typename Merge::Record;

    /// On the heap, since iterators point into it and the range may move.
    struct State {
        Runs runs;
        Settings settings;
        bool is_major;
        Key key;
        Less less;
        std::optional<Open> open{};
        std::optional<Merge> merge{};
        std::optional<Record> current{};

        void fetch() {
            current.reset();
            while (!current && !merge->is_done()) {
                merge->step([&]<class Given>(Given&& record) { current.emplace(std::forward<Given>(record)); },
                            settings);
            }
        }
    };

public:
    class Iterator {
    public:
        using value_type = Record;
        using difference_type = std::ptrdiff_t;

        explicit Iterator(State& state) : state_(&state) {}

        Record&& operator*() const { return std::move(*state_->current); }
        Iterator& operator++() {
            state_->fetch();
            return *this;
        }
        void operator++(int) { ++*this; }
        bool operator==(std::default_sentinel_t /*end*/) const { return !state_->current; }

    private:
        State* state_;
    };

    MergedRuns(Runs&& runs, bool is_major, Key key, Less less, Settings settings)
        : state_(new State{std::forward<Runs>(runs), std::move(settings), is_major, std::move(key), std::move(less)}) {}

    /// Called again, it goes on from where the last iterator stands.
    Iterator begin() {
        if (!state_->merge) {
            Open& open = state_->open.emplace(state_->runs, state_->key, state_->less);
            state_->merge.emplace(open, state_->is_major);
            state_->fetch();
        }
        return Iterator(*state_);
    }

    [[nodiscard]] std::default_sentinel_t end() const { return {}; }

private:
    std::unique_ptr<State> state_;
};

}  // namespace dredge::detail::merging
