#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/detail/reading/source.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace dredge::rewrite::detail {

using Sources = std::vector<std::shared_ptr<const Source>>;

/// Opens inputs in order, side by side, and as many at a time as fit in some memory.
class Feed {
public:
    Feed(std::span<const Input> inputs, const Layout& layout, Purpose purpose, std::uint64_t memory_bytes,
         std::size_t threads)
        : rest_(inputs), matches_(layout), purpose_(purpose), memory_bytes_(memory_bytes), threads_(threads) {}

    /// Empty at the end.
    [[nodiscard]] Sources next() {
        require_not_stopped();
        const TableFiles& table = matches_.layout().table();
        const std::uint64_t overhead = 1024 + (128 * matches_.layout().leaves().size());
        std::size_t count = 0;
        for (std::uint64_t bytes = 0; count < rest_.size(); ++count) {
            bytes += std::min(rest_[count].bytes, memory_bytes_) + overhead;
            if (bytes > memory_bytes_ && count != 0) {
                break;
            }
        }
        const std::span<const Input> inputs = std::exchange(rest_, rest_.subspan(count)).first(count);
        Sources sources(count);
        parallel_requests(table.fs, table.root, count, threads_, [&](std::size_t i) {
            const bool is_small = inputs[i].bytes <= std::min(Source::most_small_bytes, memory_bytes_);
            sources[i] = std::make_shared<const Source>(inputs[i], matches_, purpose_, is_small);
        });
        return sources;
    }

private:
    std::span<const Input> rest_;
    MatchCache matches_;
    Purpose purpose_;
    std::uint64_t memory_bytes_;
    std::size_t threads_;
};

/// Those that have a row left, in order.
inline std::vector<Part> parts_of(const std::shared_ptr<const Source>& source) {
    std::vector<Part> parts;
    for (const SourceGroup& group : source->groups()) {
        if (Part part(source, group); part.live_rows != 0) {
            parts.push_back(std::move(part));
        }
    }
    return parts;
}

}  // namespace dredge::rewrite::detail
