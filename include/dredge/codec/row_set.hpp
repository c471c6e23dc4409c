#pragma once

#include <dredge/core/error.hpp>

#include <roaring/roaring64.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace dredge {

/// Positions of rows in a file, counted from 0. It does not change, so copies are cheap. It needs CRoaring.
class RowSet {
public:
    class Builder;

    RowSet() = default;

    explicit RowSet(std::span<const std::uint64_t> rows) : RowSet(roaring64_bitmap_of_ptr(rows.size(), rows.data())) {
        if (!bitmap_) {
            throw std::bad_alloc();
        }
    }

    /// From Roaring's portable 64-bit form. Nothing if the bytes are not exactly one such bitmap.
    [[nodiscard]] static std::optional<RowSet> parse(std::string_view bytes) {
        if (bytes.empty() || roaring64_bitmap_portable_deserialize_size(bytes.data(), bytes.size()) != bytes.size()) {
            return std::nullopt;
        }
        const RowSet rows(roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
        const char* reason = nullptr;
        return rows.bitmap_ && roaring64_bitmap_internal_validate(rows.bitmap_.get(), &reason) ? std::optional(rows)
                                                                                               : std::nullopt;
    }

    /// What `parse` reads.
    [[nodiscard]] std::string bytes() const {
        std::string out(bitmap_ ? roaring64_bitmap_portable_size_in_bytes(bitmap_.get()) : sizeof(std::uint64_t), '\0');
        if (bitmap_) {
            roaring64_bitmap_portable_serialize(bitmap_.get(), out.data());
        }
        return out;
    }

    [[nodiscard]] std::uint64_t size() const { return bitmap_ ? roaring64_bitmap_get_cardinality(bitmap_.get()) : 0; }

    [[nodiscard]] bool contains(std::uint64_t row) const {
        return bitmap_ && roaring64_bitmap_contains(bitmap_.get(), row);
    }

    /// Calls `visit(row)` for each from `first` up to but not including `end`, in order.
    template <class Visit>
    void for_each(std::uint64_t first, std::uint64_t end, Visit visit) const {
        if (!bitmap_) {
            return;
        }
        const std::unique_ptr<roaring64_iterator_t, void (*)(roaring64_iterator_t*)> next(
            roaring64_iterator_create(bitmap_.get()), roaring64_iterator_free);
        for (bool has_more = roaring64_iterator_move_equalorlarger(next.get(), first);
             has_more && roaring64_iterator_value(next.get()) < end;
             has_more = roaring64_iterator_advance(next.get())) {
            visit(roaring64_iterator_value(next.get()));
        }
    }

    template <class Visit>
    void for_each(Visit visit) const {
        for_each(0, UINT64_MAX, std::move(visit));
    }

    bool operator==(const RowSet& other) const {
        return size() == other.size() && (size() == 0 || roaring64_bitmap_equals(bitmap_.get(), other.bitmap_.get()));
    }

    /// Whether all are below `end`.
    [[nodiscard]] bool lies_below(std::uint64_t end) const {
        return size() == 0 || roaring64_bitmap_maximum(bitmap_.get()) < end;
    }

private:
    explicit RowSet(roaring64_bitmap_t* owned) {
        if (owned != nullptr) {
            bitmap_.reset(owned, roaring64_bitmap_free);
        }
    }

    std::shared_ptr<roaring64_bitmap_t> bitmap_;
};

/// Gathers rows in any order. Those that come in order are the cheapest.
class RowSet::Builder {
public:
    void add(std::uint64_t row) { roaring64_bitmap_add_bulk(bitmap(), &context_, row); }

    void add(const RowSet& more) {
        if (more.bitmap_) {
            roaring64_bitmap_or_inplace(bitmap(), more.bitmap_.get());
            context_ = {};
        }
    }

    [[nodiscard]] RowSet finish() && {
        if (rows_.bitmap_) {
            roaring64_bitmap_run_optimize(bitmap());
        }
        return std::move(rows_);
    }

private:
    roaring64_bitmap_t* bitmap() {
        if (!rows_.bitmap_) {
            rows_ = RowSet(std::span<const std::uint64_t>());
        }
        return rows_.bitmap_.get();
    }

    RowSet rows_;
    roaring64_bulk_context_t context_{};
};

}  // namespace dredge
