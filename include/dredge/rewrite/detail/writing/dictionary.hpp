#pragma once

#include <dredge/rewrite/detail/pages/digest.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace dredge::rewrite::detail {

/// The dictionary of an output chunk. It merges those of the inputs: each of their entries is looked up once, when a
/// row first uses it, so a value that only deleted rows had never gets in.
class MergedDictionary {
public:
    explicit MergedDictionary(std::size_t width) : entries_(std::make_shared<Values>(width)) {}

    [[nodiscard]] const std::shared_ptr<Values>& entries() const { return entries_; }

    /// Appends the indices of some values.
    void code(const Slots& from, const SlotRange& range, std::vector<std::uint32_t>& indices) {
        indices.resize(indices.size() + range.values);
        const std::span<std::uint32_t> out = std::span(indices).last(range.values);
        const Values& values = *from.values;
        if (from.is_coded && source_.lock() != from.values) {
            source_ = from.values;
            remapped_.assign(values.size(), absent);
        }
        with_hashes(values, [&](auto hash) {
            if (!from.is_coded) {
                for (std::size_t i = 0; i < out.size(); ++i) {
                    out[i] = find_or_add(values, range.first_value + i, hash(range.first_value + i));
                }
                return;
            }
            const std::uint32_t* old = from.indices.data() + range.first_value;
            std::uint32_t* const remapped = remapped_.data();
            for (std::uint32_t& index : out) {
                if (remapped[*old] == absent) [[unlikely]] {
                    remapped[*old] = find_or_add(values, *old, hash(*old));
                }
                index = remapped[*old++];
            }
        });
    }

private:
    static constexpr std::uint32_t absent = UINT32_MAX;

    struct Cell {
        std::uint32_t tag = 0;
        std::uint32_t index = absent;
    };

    std::uint32_t find_or_add(const Values& values, std::size_t i, std::uint64_t hash) {
        const auto tag = static_cast<std::uint32_t>(mixed(hash, golden_step));
        const std::size_t mask = cells_.size() - 1;
        std::size_t place = tag & mask;
        for (; cells_[place].index != absent; place = (place + 1) & mask) {
            if (cells_[place].tag == tag && same_text(entries_->at(cells_[place].index), values.at(i))) [[likely]] {
                return cells_[place].index;
            }
        }
        const auto index = static_cast<std::uint32_t>(entries_->size());
        cells_[place] = {tag, index};
        entries_->add(values.at(i));
        if (entries_->size() * 3 > cells_.size()) {
            grow();
        }
        return index;
    }

    void grow() {
        std::vector<Cell> larger(cells_.size() * 4);
        const std::size_t mask = larger.size() - 1;
        for (const Cell& cell : cells_) {
            if (cell.index != absent) {
                std::size_t place = cell.tag & mask;
                while (larger[place].index != absent) {
                    place = (place + 1) & mask;
                }
                larger[place] = cell;
            }
        }
        cells_ = std::move(larger);
    }

    std::shared_ptr<Values> entries_;
    std::vector<Cell> cells_ = std::vector<Cell>(256);
    std::weak_ptr<Values> source_;
    std::vector<std::uint32_t> remapped_;  ///< Our index for each entry of `source_`.
};

}  // namespace dredge::rewrite::detail
