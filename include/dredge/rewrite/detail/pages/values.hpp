#pragma once

#include <dredge/core/detail/hash.hpp>
#include <dredge/core/detail/short_text.hpp>
#include <dredge/rewrite/detail/common.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// Values of one physical type, as Parquet's plain encoding lays them out, except that a boolean has a whole byte.
/// Every type goes through this one class, so a value is never more than its bytes.
class Values {
public:
    /// The width of values that each start with their length.
    static constexpr std::size_t varying = 0;

    explicit Values(std::size_t width) : width_(width) {}

    /// The first `count` values of `plain`, without a copy. Nothing may be added to them.
    Values(std::size_t width, Bytes plain, std::size_t count) : width_(width), size_(count), plain_(std::move(plain)) {
        const std::size_t available = plain_.view.size();
        std::size_t end = count * width;
        if (width == varying && count <= available / prefix_bytes) {
            starts_.resize(count);
            std::size_t found = 0;
            for (; found < count && end + prefix_bytes <= available; ++found) {
                starts_[found] = static_cast<std::uint32_t>(end);
                end += prefix_bytes + load<std::uint32_t>(plain_.view.data() + end);
            }
            starts_.resize(found);
        }
        if (end > available || (width == varying && starts_.size() != count)) {
            throw_damaged("a page has fewer values than it says");
        }
        plain_.view = plain_.view.substr(0, end);
    }

    Values(Values&&) = default;
    Values(const Values&) = delete;
    Values& operator=(Values&&) = default;
    Values& operator=(const Values&) = delete;
    ~Values() = default;

    [[nodiscard]] std::size_t width() const { return width_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::string_view plain() const { return plain_.view; }

    /// The block that decompresses to `plain()`, if they came in one of their own. Otherwise empty.
    [[nodiscard]] std::string_view snappy_block() const { return snappy_block_.view; }
    void set_snappy_block(Bytes block) { snappy_block_ = std::move(block); }

    /// Without its length.
    [[nodiscard]] std::string_view at(std::size_t i) const {
        if (width_ != varying) {
            return {plain_.view.data() + (i * width_), width_};
        }
        const char* const start = plain_.view.data() + starts_[i];
        return {start + prefix_bytes, load<std::uint32_t>(start)};
    }

    template <class Number>
    [[nodiscard]] Number number(std::size_t i) const {
        return load<Number>(plain_.view.data() + (i * sizeof(Number)));
    }

    [[gnu::always_inline]] void add(std::string_view value) {
        if (width_ == varying) {
            starts_.push_back(static_cast<std::uint32_t>(plain_.view.size()));
        }
        const std::size_t prefix = width_ == varying ? prefix_bytes : 0;
        char* const out = grow(prefix + value.size());
        if (width_ == varying) {
            const auto length = static_cast<std::uint32_t>(value.size());
            std::memcpy(out, &length, prefix_bytes);
        }
        copy_text(data_of(value), value.size(), reinterpret_cast<std::uint8_t*>(out + prefix));
        ++size_;
    }

    void add_range(const Values& from, std::size_t first, std::size_t count) {
        const std::size_t start = from.offset_of(first);
        const std::string_view bytes = from.plain().substr(start, from.offset_of(first + count) - start);
        if (width_ == varying) {
            const auto shift = static_cast<std::uint32_t>(plain_.view.size() - start);
            starts_.resize(size_ + count);
            std::ranges::transform(std::span(from.starts_).subspan(first, count), starts_.data() + size_,
                                   [shift](std::uint32_t offset) { return offset + shift; });
        }
        std::ranges::copy(bytes, grow(bytes.size()));
        size_ += count;
    }

    void add_chosen(const Values& from, std::span<const std::uint32_t> indices) {
        if (width_ == sizeof(std::uint64_t)) {
            gather<std::uint64_t>(from, indices);
        } else if (width_ == sizeof(std::uint32_t)) {
            gather<std::uint32_t>(from, indices);
        } else {
            for (const std::uint32_t index : indices) {
                add(from.at(index));
            }
        }
    }

    /// It keeps its memory.
    void clear() {
        size_ = 0;
        starts_.clear();
        plain_.view = plain_.view.substr(0, 0);
    }

private:
    static constexpr std::size_t prefix_bytes = sizeof(std::uint32_t);

    [[nodiscard]] std::size_t offset_of(std::size_t i) const {
        if (width_ != varying) {
            return i * width_;
        }
        return i == size_ ? plain_.view.size() : starts_[i];
    }

    template <class Word>
    void gather(const Values& from, std::span<const std::uint32_t> indices) {
        char* out = grow(indices.size() * sizeof(Word));
        const char* const words = from.plain().data();
        for (const std::uint32_t index : indices) {
            std::memcpy(out, words + (index * sizeof(Word)), sizeof(Word));
            out += sizeof(Word);
        }
        size_ += indices.size();
    }

    /// Returns where the new bytes go.
    char* grow(std::size_t bytes) {
        const std::size_t used = plain_.view.size();
        if (used + bytes > capacity_) [[unlikely]] {
            move_to_larger_room(used + bytes);
        }
        plain_.view = {room_, used + bytes};
        return room_ + used;
    }

    [[gnu::noinline]] void move_to_larger_room(std::size_t needed) {
        if (needed > INT32_MAX) {
            throw Error(ErrorKind::limit_exceeded, "", "a column of one row has more than 2 GiB");
        }
        capacity_ = std::clamp<std::size_t>(2 * needed, 256, INT32_MAX);
        Room larger(capacity_);
        room_ = larger.start;
        std::ranges::copy(plain_.view, room_);
        plain_.owner = std::move(larger.bytes.owner);
    }

    std::size_t width_;
    std::size_t size_ = 0;
    Bytes plain_;
    Bytes snappy_block_;
    std::vector<std::uint32_t> starts_;
    char* room_ = nullptr;
    std::size_t capacity_ = 0;
};

/// Calls `use(hash)`, where `hash(i)` is the hash of value i. Numbers with equal hashes are equal.
template <class Use>
void with_hashes(const Values& values, Use use) {
    if (values.width() == sizeof(std::uint64_t)) {
        use([&](std::size_t i) { return values.number<std::uint64_t>(i); });
    } else if (values.width() == sizeof(std::uint32_t)) {
        use([&](std::size_t i) { return std::uint64_t{values.number<std::uint32_t>(i)}; });
    } else {
        use([&](std::size_t i) { return hash_bytes(values.at(i)); });
    }
}

}  // namespace dredge::rewrite::detail
