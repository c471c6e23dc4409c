#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// A set of files in eight bytes each. Among n of them, it takes another path for one with odds of n in 2^64.
class PathDigest {
public:
    PathDigest() = default;

    template <class Stages>
    explicit PathDigest(const Stages& stages) {
        for (const auto& stage : stages) {
            for (const auto& file : stage) {
                hashes_.push_back(std::hash<std::string_view>{}(file.path));
                bytes_ += file.bytes;
            }
        }
        std::ranges::sort(hashes_);
    }

    [[nodiscard]] std::size_t size() const { return hashes_.size(); }
    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

    [[nodiscard]] bool contains(std::string_view path) const {
        return std::ranges::binary_search(hashes_, std::hash<std::string_view>{}(path));
    }

private:
    std::vector<std::size_t> hashes_;
    std::uint64_t bytes_ = 0;
};

}  // namespace dredge::detail
