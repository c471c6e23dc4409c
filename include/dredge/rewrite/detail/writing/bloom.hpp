#pragma once

#include <dredge/rewrite/detail/pages/slots.hpp>
#include <dredge/rewrite/recipe.hpp>

#include <parquet/bloom_filter.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace dredge::rewrite::detail {

/// Makes a chunk's bloom filter from the values that it really holds, at the size that they need.
class BloomBuilder {
public:
    BloomBuilder() { filter_->Init(parquet::BlockSplitBloomFilter::kMinimumBloomFilterBytes); }

    void add(const Slots& slots) {
        const Values& values = *slots.values;
        if (slots.is_coded && source_.lock() != slots.values) {
            source_ = slots.values;
            is_added_.clear();
        }
        is_added_.resize(std::max(is_added_.size(), slots.is_coded ? values.size() : 0));
        slots.for_each_index([&](std::size_t i) {
            if (slots.is_coded && is_added_[i]) {
                return;
            }
            if (slots.is_coded) {
                is_added_[i] = true;
            }
            // Parquet hashes the bytes of any type alike.
            const parquet::ByteArray bytes(values.at(i));
            hashes_.push_back(filter_->Hash(&bytes));
        });
    }

    [[nodiscard]] std::shared_ptr<parquet::BlockSplitBloomFilter> finish(const ColumnTuning& tuning) && {
        using Filter = parquet::BlockSplitBloomFilter;
        std::ranges::sort(hashes_);
        hashes_.erase(std::ranges::unique(hashes_).begin(), hashes_.end());
        const auto count = static_cast<std::uint32_t>(std::min<std::size_t>(hashes_.size(), UINT32_MAX));
        filter_->Init(static_cast<std::uint32_t>(std::min<std::uint64_t>(
            Filter::OptimalNumOfBytes(count, tuning.bloom_false_share), std::bit_floor(tuning.most_bloom_bytes))));
        for (const std::uint64_t hash : hashes_) {
            filter_->InsertHash(hash);
        }
        return std::move(filter_);
    }

private:
    std::shared_ptr<parquet::BlockSplitBloomFilter> filter_ = std::make_shared<parquet::BlockSplitBloomFilter>();
    std::vector<std::uint64_t> hashes_;
    std::weak_ptr<Values> source_;
    std::vector<bool> is_added_;
};

}  // namespace dredge::rewrite::detail
