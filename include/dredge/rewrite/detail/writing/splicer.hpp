#pragma once

#include <dredge/rewrite/detail/pages/compression.hpp>
#include <dredge/rewrite/detail/pages/slots.hpp>
#include <dredge/rewrite/detail/pages/snappy.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::rewrite::detail {

/// Makes one Snappy page of many small ones without compressing their values again. A copy only looks backwards, so
/// the elements of one block can follow those of another.
class SnappySplicer {
public:
    /// Whether their values are just those of one block, and enough to have compressed about as well as more would.
    static bool takes(const Slots& slots) {
        constexpr std::size_t fewest_values = 128;
        const std::size_t count = slots.values->size();
        return !slots.values->snappy_block().empty() && count >= fewest_values &&
               (!slots.is_coded ||
                std::ranges::equal(slots.indices, std::views::iota(0U, static_cast<std::uint32_t>(count))));
    }

    [[nodiscard]] bool is_empty() const { return elements_.empty(); }

    /// `next` comes after `plain`, which is all the page's values so far.
    void add(std::string_view plain, const Values& next) {
        catch_up_with(plain);
        elements_ += snappy_elements(next.snappy_block(), next.plain().size());
        covered_bytes_ += next.plain().size();
    }

    /// The block of a page's levels and all its values. It starts afresh.
    [[nodiscard]] Bytes finish(std::string_view levels, std::string_view plain) {
        catch_up_with(plain);
        std::string block = snappy_start(levels.size() + plain.size(), levels.size());
        block.append(levels).append(elements_);
        elements_.clear();
        covered_bytes_ = 0;
        return Bytes::of(std::move(block));
    }

private:
    void catch_up_with(std::string_view plain) {
        const std::string_view rest = plain.substr(std::exchange(covered_bytes_, plain.size()));
        if (!rest.empty()) {
            elements_ += snappy_elements(compressed(Codec::SNAPPY, rest).view, rest.size());
        }
    }

    std::string elements_;
    std::size_t covered_bytes_ = 0;
};

}  // namespace dredge::rewrite::detail
