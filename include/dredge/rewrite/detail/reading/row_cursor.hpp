#pragma once

#include <dredge/rewrite/detail/reading/leaf_reader.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

namespace dredge::rewrite::detail {

/// Reads a leaf by rows, wherever its pages end, so that several leaves can be read in step.
class RowCursor {
public:
    RowCursor(const Part& part, std::size_t leaf, std::size_t window_bytes)
        : reader_(part, leaf, window_bytes),
          form_(part.source->layout().leaves()[leaf].form),
          rows_left_(part.live_rows) {}

    /// Appends the next `rows` rows to `out`, which is not coded. With the last, it checks that no more follow.
    void take(std::size_t rows, Slots& out) {
        rows_left_ -= rows;
        while ((rows != 0 || form_.repeats() || rows_left_ == 0) && has_slots()) {
            const std::size_t length = slots_of_rows(rows);
            if (length == 0) {
                return;
            }
            taken_ = taken_.next(page_, form_, length);
            add_levels(out, page_, taken_, form_);
            add_values(*out.values, page_, taken_);
        }
    }

private:
    bool has_slots() {
        while (taken_.end() == page_.count) {
            std::optional<Slots> next = reader_.next();
            if (!next) {
                return false;
            }
            page_ = std::move(*next);
            taken_ = {};
        }
        return true;
    }

    /// In this page. It counts `rows` down by those that start there.
    std::size_t slots_of_rows(std::size_t& rows) const {
        if (!form_.repeats()) {
            const std::size_t length = std::min(rows, page_.count - taken_.end());
            rows -= length;
            return length;
        }
        std::size_t end = taken_.end();
        for (; end < page_.count && (rows != 0 || !page_.starts_row(end)); ++end) {
            rows -= page_.starts_row(end) ? 1 : 0;
        }
        return end - taken_.end();
    }

    LeafReader reader_;
    LeafForm form_;
    std::uint64_t rows_left_;
    Slots page_;
    SlotRange taken_;
};

}  // namespace dredge::rewrite::detail
