#pragma once

#include <dredge/merge/detail/key_index.hpp>
#include <dredge/merge/detail/rule.hpp>
#include <dredge/merge/detail/splice.hpp>

#include <atomic>
#include <deque>
#include <memory>
#include <numeric>
#include <vector>

namespace dredge::detail::columnar {

/// Changes held in memory and folded by key, oldest first, ready for base batches to stream past.
///
/// No row is copied until it is output. A key's state is kept with the last row that won it, which
/// only the thread that folds that key ever touches.
class ChangeSet {
public:
    /// `layout` and `rule` must outlive it.
    ChangeSet(const Layout& layout, const Rule& rule, std::vector<Input> inputs, std::size_t threads)
        : layout_(layout), rule_(rule), changes_(inputs.size()), index_(count_rows(inputs)) {
        const bool mixes = rule.mixes() || std::ranges::count(inputs, BatchRole::partial, &Input::role) > 0;
        parallel_for(inputs.size(), threads, [&](std::size_t i) {
            Changes& changes = changes_[i];
            changes.chunk = std::make_unique<Chunk>(std::move(inputs[i]), layout);
            changes.is_unmet.assign(changes.chunk->size(), 1);
            changes.mixes.resize(mixes ? changes.chunk->size() : 0);
            sort_by_shard(changes, static_cast<std::uint32_t>(i));
        });
        std::vector<std::size_t> shard_rows(index_.shard_count());
        for (std::size_t shard = 0; shard < shard_rows.size(); ++shard) {
            mixers_.emplace_back(layout);
            for (const Changes& changes : changes_) {
                shard_rows[shard] += changes.in_shard(shard).size();
            }
        }
        index_.reserve(shard_rows);
        parallel_for(shard_rows.size(), threads, [&](std::size_t shard) { fold_shard(shard); });
        for (Changes& changes : changes_) {
            changes.by_shard = {};
        }
    }

    /// The base batch after its changes. Several threads may call it at once.
    [[nodiscard]] Batch apply(Input input) {
        const Chunk base(std::move(input), layout_);
        const std::vector<Match> matches = find_matches(base);
        Mixer mixer(layout_);
        Edits edits{.base_rows = static_cast<std::int64_t>(base.size())};
        edits.targets.reserve(matches.size());
        edits.versions.reserve(matches.size());

        const std::vector<std::uint32_t> unwanted = unwanted_rows(base, matches);
        auto next_unwanted = unwanted.begin();
        const auto drop_unwanted_before = [&](std::int64_t row) {
            for (; next_unwanted != unwanted.end() && *next_unwanted < row; ++next_unwanted) {
                edits.drops.push_back(*next_unwanted);
            }
        };
        for (std::size_t i = 0; i < matches.size(); ++i) {
            const Match& ahead = matches[std::min(i + prefetch_distance, matches.size() - 1)];
            prefetch_compared(ahead.change);
            prefetch_compared(base, ahead.base_row);
            const auto& [row, slot] = matches[i];
            drop_unwanted_before(row);
            std::atomic_ref(changes_[slot.chunk].is_unmet[slot.row]).store(0, std::memory_order_relaxed);
            const Version merged = merge({&base, nullptr, row, base.lives()[row]}, version_at(slot), mixer);
            if (!is_output(merged)) {
                edits.drops.push_back(row);
            } else if (merged.chunk != &base || merged.cells != nullptr) {
                edits.replace(row, merged);
            }
        }
        drop_unwanted_before(edits.base_rows);
        if (layout_.tally) {
            layout_.tally->updated += edits.targets.size();
            layout_.tally->deleted += edits.drops.size();
        }
        return splice(layout_, &base, edits);
    }

    [[nodiscard]] std::size_t chunk_count() const { return changes_.size(); }

    /// The keys last changed in this chunk that no base row had. Call it once the whole base has passed.
    [[nodiscard]] Batch new_rows(std::size_t chunk) const {
        Edits edits;
        const auto& is_unmet = changes_[chunk].is_unmet;
        for (std::uint32_t row = 0; row < is_unmet.size(); ++row) {
            if (is_unmet[row] == 0) {
                continue;
            }
            if (const Version version = version_at({0, static_cast<std::uint32_t>(chunk), row}); is_output(version)) {
                edits.replace(static_cast<std::uint32_t>(edits.base_rows++), version);
            }
        }
        if (layout_.tally) {
            layout_.tally->inserted += edits.targets.size();
        }
        return splice(layout_, nullptr, edits);
    }

private:
    struct Changes {
        std::unique_ptr<Chunk> chunk;
        std::vector<std::uint8_t> is_unmet;  ///< The row holds its key's state, and no base row has met it.
        std::vector<Cell*> mixes;            ///< Empty if no row can be a mix.
        PooledArray<Slot> by_shard;
        std::vector<std::uint32_t> shard_starts;

        [[nodiscard]] std::span<const Slot> in_shard(std::size_t shard) const {
            return by_shard.items().subspan(shard_starts[shard], shard_starts[shard + 1] - shard_starts[shard]);
        }
    };

    struct Match {
        std::uint32_t base_row;
        Slot change;
    };

    static std::size_t count_rows(std::span<const Input> inputs) {
        std::size_t rows = 0;
        for (const Input& input : inputs) {
            rows += static_cast<std::size_t>(input.batch->num_rows());
        }
        return rows;
    }

    /// The base rows that no change meets and that are left out all the same.
    [[nodiscard]] std::vector<std::uint32_t> unwanted_rows(const Chunk& base, std::span<const Match> matches) const {
        std::vector<std::uint32_t> rows;
        const std::vector<KeyState>& lives = base.lives();
        if (!layout_.filters_base && std::ranges::count(lives, KeyState::deleted) == 0) {
            return rows;
        }
        auto match = matches.begin();
        for (std::uint32_t row = 0; row < lives.size(); ++row) {
            if (match != matches.end() && match->base_row == row) {
                ++match;
            } else if (layout_.filters_base ? !is_output({&base, nullptr, row, lives[row]})
                                            : lives[row] != KeyState::live) {
                rows.push_back(row);
            }
        }
        return rows;
    }

    /// A counting sort, which keeps the rows of a key in their order.
    void sort_by_shard(Changes& changes, std::uint32_t chunk) const {
        const auto hashes = changes.chunk->keys().hashes();
        std::vector<std::uint32_t> next(index_.shard_count() + 1);
        for (const std::uint64_t hash : hashes) {
            ++next[index_.shard_of(hash) + 1];
        }
        std::partial_sum(next.begin(), next.end(), next.begin());
        changes.shard_starts = next;
        changes.by_shard = PooledArray<Slot>(hashes.size());
        for (std::uint32_t row = 0; row < hashes.size(); ++row) {
            changes.by_shard.items()[next[index_.shard_of(hashes[row])]++] = {hashes[row], chunk, row};
        }
    }

    void fold_shard(std::size_t shard) {
        index_.clear(shard);
        // Only a repeated hash makes us look at rows. Those wait, so that their rows can be fetched ahead.
        std::vector<std::pair<const Slot*, Slot>> repeats;
        for (const Changes& changes : changes_) {
            for (const Slot& incoming : changes.in_shard(shard)) {
                Slot& slot = index_.find(incoming.hash, any_key);
                if (slot.is_empty()) {
                    slot = incoming;
                    index_.add_to_filter(incoming.hash);
                } else {
                    repeats.emplace_back(&slot, incoming);
                }
            }
        }
        for (std::size_t i = 0; i < repeats.size(); ++i) {
            const auto& far = repeats[std::min(i + prefetch_distance, repeats.size() - 1)];
            const auto& near = repeats[std::min(i + (prefetch_distance / 2), repeats.size() - 1)];
            for (const Slot& slot : {*far.first, far.second}) {
                prefetch_compared(slot);
                keys_at(slot).bytes().prefetch(slot.row);
            }
            const Slot& incoming = repeats[i].second;
            if (!keys_at(incoming).is_exact()) {
                prefetch_text(key_at(*near.first));
                prefetch_text(key_at(near.second));
            }
            if (Slot& slot = find(keys_at(incoming), incoming); slot.is_empty()) {
                slot = incoming;
            } else {
                fold(slot, incoming, mixers_[shard]);
            }
        }
    }

    void fold(Slot& slot, const Slot& incoming, Mixer& mixer) {
        const Version newer = version_at(incoming);
        const Version merged = merge(version_at(slot), newer, mixer);
        const bool newer_won = merged.chunk == newer.chunk && merged.row == newer.row;
        const Slot loser = newer_won ? std::exchange(slot, incoming) : incoming;
        changes_[loser.chunk].is_unmet[loser.row] = 0;
        Changes& holder = changes_[slot.chunk];
        holder.chunk->lives()[slot.row] = merged.life;
        if (merged.cells != nullptr) {
            holder.mixes[slot.row] = merged.cells;
        }
    }

    static constexpr auto any_key = [](const Slot& /*slot*/) { return true; };

    [[nodiscard]] const Keys& keys_at(const Slot& slot) const { return changes_[slot.chunk].chunk->keys(); }
    [[nodiscard]] std::string_view key_at(const Slot& slot) const { return keys_at(slot).bytes().bytes(slot.row); }

    /// The slot of the key that `wanted` points at in `keys`.
    [[nodiscard]] Slot& find(const Keys& keys, const Slot& wanted) const {
        return index_.find(wanted.hash, [&](const Slot& slot) {
            return keys.is_exact() || key_at(slot) == keys.bytes().bytes(wanted.row);
        });
    }

    /// Each step is a loop of its own, so that many of its cache misses are in flight at once.
    [[nodiscard]] std::vector<Match> find_matches(const Chunk& base) const {
        const Keys& keys = base.keys();
        const std::vector<std::uint32_t> rows = index_.candidates(keys.hashes());
        std::vector<Match> matches;
        matches.reserve(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            index_.prefetch(keys.hashes()[rows[std::min(i + prefetch_distance, rows.size() - 1)]]);
            const Slot& slot = index_.find(keys.hashes()[rows[i]], any_key);
            if (!slot.is_empty()) {
                matches.push_back({rows[i], slot});
            }
        }
        if (!keys.is_exact()) {
            correct_collisions(keys, matches);
        }
        return matches;
    }

    void correct_collisions(const Keys& keys, std::vector<Match>& matches) const {
        std::vector<std::string_view> found(matches.size() + prefetch_distance);
        for (std::size_t i = 0; i < matches.size(); ++i) {
            const Slot& ahead = matches[std::min(i + (2 * prefetch_distance), matches.size() - 1)].change;
            keys_at(ahead).bytes().prefetch(ahead.row);
            found[i] = key_at(matches[i].change);
        }
        for (std::size_t i = 0; i < matches.size(); ++i) {
            prefetch_text(found[i + prefetch_distance]);
            Match& match = matches[i];
            if (found[i] != keys.bytes().bytes(match.base_row)) {
                match.change = find(keys, {match.change.hash, 0, match.base_row});
            }
        }
        std::erase_if(matches, [](const Match& match) { return match.change.is_empty(); });
    }

    [[gnu::always_inline]] void prefetch_compared(const Slot& slot) const {
        const Changes& changes = changes_[slot.chunk];
        __builtin_prefetch(&changes.chunk->lives()[slot.row]);
        __builtin_prefetch(&changes.is_unmet[slot.row]);
        prefetch_compared(*changes.chunk, slot.row);
    }

    [[gnu::always_inline]] void prefetch_compared(const Chunk& chunk, std::uint32_t row) const {
        for (const ColumnName& name : layout_.order_by.empty() ? layout_.reads : layout_.order_by) {
            if (const ColumnView* column = chunk.column(name.column)) {
                column->prefetch(row);
            }
        }
    }

    [[nodiscard]] Version version_at(const Slot& slot) const {
        const Changes& changes = changes_[slot.chunk];
        return {changes.chunk.get(), changes.mixes.empty() ? nullptr : changes.mixes[slot.row], slot.row,
                changes.chunk->lives()[slot.row]};
    }

    [[nodiscard]] Version merge(const Version& older, const Version& newer, Mixer& mixer) const {
        try {
            return rule_.merge(layout_, older, newer, mixer);
        } catch (const Error& error) {
            newer.chunk->blame(newer.row, error);
        }
    }

    [[nodiscard]] bool is_output(const Version& version) const {
        try {
            return !version.is_delete() && rule_.should_flush(layout_, version);
        } catch (const Error& error) {
            version.chunk->blame(version.row, error);
        }
    }

    const Layout& layout_;
    const Rule& rule_;
    std::vector<Changes> changes_;
    KeyIndex index_;
    std::deque<Mixer> mixers_;  ///< One for each shard.
};

}  // namespace dredge::detail::columnar
