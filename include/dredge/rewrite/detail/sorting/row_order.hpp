#pragma once

#include <dredge/rewrite/detail/pass.hpp>
#include <dredge/rewrite/detail/sorting/curve.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace dredge::rewrite::detail {

/// Gives each row its key. A key ends in the row's number, so rows that tie keep their order.
class RowOrder {
public:
    /// To interleave, it first reads the columns once to learn their ranks.
    explicit RowOrder(const Pass& pass) : layout_(&pass.layout()), order_(&pass.task().recipe.order) {
        for (const SortKey& key : order_->keys) {
            const Placement& place = layout_->placement_of(key.stored_path);
            if (place.field->shape != sql::Shape::primitive) {
                throw Error(ErrorKind::invalid_argument, "",
                            "rows cannot be ordered by " + in_quotes(place.field->name));
            }
            leaves_.push_back(place.leaf);
        }
        if (order_->interleaves && leaves_.size() > most_interleaved_columns) {
            throw Error(ErrorKind::invalid_argument, "", "at most 16 columns can be interleaved");
        }
        if (order_->interleaves && leaves_.size() > 1) {
            learn_ranks(pass);
        }
    }

    /// The result lasts until the next call.
    const Values& keys_of(const RowBatch& batch) {
        std::vector<KeyCursor> cursors;
        cursors.reserve(leaves_.size());
        for (const std::size_t leaf : leaves_) {
            cursors.emplace_back(batch.leaves[leaf], layout_->leaves()[leaf]);
        }
        const std::vector<std::uint64_t> places =
            ranks_.empty() ? std::vector<std::uint64_t>() : places_of(cursors, batch.rows);
        keys_.clear();
        for (std::size_t row = 0; row < batch.rows; ++row) {
            key_.clear();
            if (ranks_.empty()) {
                for (std::size_t i = 0; i < cursors.size(); ++i) {
                    cursors[i].append_next(key_, order_->keys[i], layout_->field_of(leaves_[i])->type);
                }
            } else {
                append_big_endian(key_, places[row], sizeof places[row]);
            }
            append_big_endian(key_, next_number_++, number_bytes);
            keys_.add(key_);
        }
        return keys_;
    }

private:
    static constexpr std::size_t number_bytes = 6;

    [[nodiscard]] unsigned rank_bits() const { return std::min(10U, static_cast<unsigned>(64 / leaves_.size())); }

    void learn_ranks(const Pass& pass) {
        const std::size_t threads = pass.task().options.threads;
        std::vector<KeySample> samples(leaves_.size());
        Feed feed(pass.inputs(), *layout_, Purpose::rewriting, pass.group_bytes(), threads);
        for (Sources sources = feed.next(); !sources.empty(); sources = feed.next()) {
            parallel_for(leaves_.size(), threads, [&](std::size_t i) {
                for (const auto& source : sources) {
                    for (const Part& part : parts_of(source)) {
                        LeafReader reader(part, leaves_[i]);
                        while (const std::optional<Slots> slots = reader.next()) {
                            samples[i].add(*slots, layout_->leaves()[leaves_[i]]);
                        }
                    }
                }
            });
            sources.clear();
        }
        for (KeySample& sample : samples) {
            ranks_.emplace_back(sample, rank_bits());
        }
    }

    std::vector<std::uint64_t> places_of(std::vector<KeyCursor>& cursors, std::size_t rows) {
        std::vector<std::uint64_t> places;
        std::vector<Lanes> axes(cursors.size());
        while (places.size() < rows) {
            const std::size_t count = std::min(rows - places.size(), axes.front().size());
            for (std::size_t i = 0; i < axes.size(); ++i) {
                for (std::uint32_t& rank : std::span(axes[i]).first(count)) {
                    key_.clear();
                    cursors[i].append_next(key_);
                    rank = ranks_[i].of(key_);
                }
            }
            const auto some = places_on_curve(axes, rank_bits());
            places.insert(places.end(), some.begin(), some.begin() + count);
        }
        return places;
    }

    const Layout* layout_;
    const Order* order_;
    std::vector<std::size_t> leaves_;
    std::vector<Ranks> ranks_;
    Values keys_{Values::varying};
    std::string key_;
    std::uint64_t next_number_ = 0;
};

}  // namespace dredge::rewrite::detail
