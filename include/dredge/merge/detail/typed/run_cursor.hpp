#pragma once

#include <dredge/merge/detail/typed/ownership.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

namespace dredge::detail::merging {

/// A place in one run. It reads each record once, and must not move after `start`.
/// `Moves` says that records may be moved out.
template <class Run, bool Moves>
class RunCursor {
    using Reference = std::ranges::range_reference_t<Run>;

public:
    using Record = std::ranges::range_value_t<Run>;
    /// Whether the run lends its records, as opposed to making them.
    static constexpr bool lends =
        std::is_reference_v<Reference> && std::same_as<std::remove_cvref_t<Reference>, Record>;
    static constexpr bool moves = Moves || !lends;
    /// Whether a record outlives the step to the next.
    static constexpr bool is_stable = lends && std::ranges::forward_range<Run>;
    static constexpr bool is_array = std::ranges::contiguous_range<Run>;
    using Pointer = std::conditional_t<moves, Record*, const Record*>;

    explicit RunCursor(Run& run) : next_(std::ranges::begin(run)), end_(std::ranges::end(run)) {}

    /// Each gives false at the end of the run.
    bool start() { return load(); }
    bool advance() {
        ++next_;
        if constexpr (is_array) {
            // The processor follows only a few streams by itself. Past the end, a prefetch does no harm.
            constexpr std::uintptr_t bytes_ahead = 256;
            const auto ahead = reinterpret_cast<std::uintptr_t>(std::to_address(next_)) + bytes_ahead;
            __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
        }
        return load();
    }

    [[nodiscard]] Pointer head() {
        if constexpr (is_array) {
            return std::to_address(next_);
        } else if constexpr (lends) {
            return head_;
        } else {
            return std::addressof(*head_);
        }
    }

private:
    bool load() {
        if (next_ == end_) {
            return false;
        }
        if constexpr (!lends) {
            head_.emplace(*next_);
        } else if constexpr (!is_array) {
            auto&& record = *next_;
            head_ = std::addressof(record);
        }
        return true;
    }

    std::ranges::iterator_t<Run> next_;
    std::ranges::sentinel_t<Run> end_;
    std::conditional_t<lends, Pointer, std::optional<Record>> head_{};
};

}  // namespace dredge::detail::merging
