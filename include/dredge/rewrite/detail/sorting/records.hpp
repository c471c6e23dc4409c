#pragma once

#include <dredge/rewrite/detail/pages/digest.hpp>
#include <dredge/rewrite/detail/writing/summary.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

// A row as one run of bytes, so that sorting, spilling and merging move it in one piece.
//
// A record is its size, its key's size, its key, and then each leaf: a count of slots if the leaf repeats, and for each
// slot its definition level, its repetition level if the leaf repeats, and its value if it has one.
namespace dredge::rewrite::detail {

/// Some rows of every leaf. None is coded.
struct RowBatch {
    std::size_t rows = 0;
    std::vector<Slots> leaves{};

    explicit RowBatch(std::span<const Leaf> layout) {
        for (const Leaf& leaf : layout) {
            leaves.push_back(Slots::empty(leaf.form));
        }
    }

    void restart(std::size_t count) {
        rows = count;
        for (Slots& slots : leaves) {
            slots.clear();
            slots.values->clear();
        }
    }
};

class Record {
public:
    static constexpr std::size_t head_bytes = 2 * sizeof(std::uint32_t);

    explicit Record(const char* start) : start_(start) {}

    [[nodiscard]] const char* start() const { return start_; }
    [[nodiscard]] std::string_view bytes() const { return {start_, load<std::uint32_t>(start_)}; }
    [[nodiscard]] std::string_view key() const { return {start_ + head_bytes, load<std::uint32_t>(start_ + 4)}; }
    [[nodiscard]] const char* leaves() const { return start_ + head_bytes + key().size(); }

private:
    const char* start_;
};

/// Calls `visit(row, slot, value)`, where `value` is the place of the slot's value or else `no_value`.
inline constexpr std::size_t no_value = SIZE_MAX;
template <class Visit>
void for_each_slot(const Slots& slots, const LeafForm& form, Visit visit) {
    if (slots.definitions.empty() && !form.repeats()) {
        for (std::size_t row = 0, end = slots.count; row < end; ++row) {
            visit(row, row, row);
        }
        return;
    }
    for (std::size_t slot = 0, rows = 0, nth = 0; slot < slots.count; ++slot) {
        rows += slots.starts_row(slot) ? 1 : 0;
        visit(rows - 1, slot, slots.definition(slot, form) == form.top_definition ? nth++ : no_value);
    }
}

/// A hash of the rows that does not depend on their order, but does on which values share a row.
inline std::uint64_t digest_of_rows(const RowBatch& batch, std::span<const Leaf> layout) {
    std::vector<std::uint64_t> hashes(batch.rows);
    for (std::size_t leaf = 0; leaf < layout.size(); ++leaf) {
        const Slots& slots = batch.leaves[leaf];
        const LeafForm form = layout[leaf].form;
        with_hashes(*slots.values, [&](auto hash) {
            for_each_slot(slots, form, [&](std::size_t row, std::size_t slot, std::size_t value) {
                const std::uint64_t own = value != no_value
                                              ? hash(value)
                                              : golden_step * static_cast<std::uint64_t>(slots.definitions[slot] + 1);
                const auto repetition = static_cast<std::uint64_t>(form.repeats() ? slots.repetitions[slot] : 0);
                hashes[row] = mixed(hashes[row] + own, golden_step + (2 * repetition));
            });
        });
    }
    std::uint64_t sum = 0;
    for (const std::uint64_t hash : hashes) {
        sum += hash;
    }
    return sum;
}

/// Calls `use(width)` with a constant for the commonest widths, so that copying a value is one move.
template <class Use>
void with_width(std::size_t width, Use use) {
    switch (width) {
        case 4: return use(std::integral_constant<std::size_t, 4>());
        case 8: return use(std::integral_constant<std::size_t, 8>());
        default: return use(width);
    }
}

class RecordWriter {
public:
    /// `keys` has one for each row.
    RecordWriter(const RowBatch& batch, const Values& keys, std::span<const Leaf> layout)
        : batch_(&batch), keys_(&keys), layout_(layout) {}

    /// The records, one after another.
    Bytes write() && {
        const std::vector<std::size_t> sizes = record_sizes();
        std::size_t total = 0;
        for (const std::size_t size : sizes) {
            if (size > INT32_MAX) {
                throw Error(ErrorKind::limit_exceeded, "", "a row has more than 2 GiB");
            }
            total += size;
        }
        const Room block(total);
        char* start = block.start;
        for (std::size_t row = 0; row < sizes.size(); start += sizes[row++]) {
            char*& end = ends_.emplace_back(start);
            put(end, static_cast<std::uint32_t>(sizes[row]));
            put_text(end, keys_->at(row));
        }
        for (std::size_t leaf = 0; leaf < layout_.size(); ++leaf) {
            const LeafForm form = layout_[leaf].form;
            with_width(form.width, [&](auto width) { put_leaf(batch_->leaves[leaf], form, width); });
        }
        return block.bytes;
    }

private:
    [[nodiscard]] std::vector<std::size_t> record_sizes() const {
        std::vector<std::size_t> sizes(batch_->rows);
        std::size_t shared = Record::head_bytes;
        for (std::size_t leaf = 0; leaf < layout_.size(); ++leaf) {
            const Slots& slots = batch_->leaves[leaf];
            const LeafForm form = layout_[leaf].form;
            shared += form.repeats() ? sizeof(std::uint32_t) : 1;
            if (form.width != Values::varying && slots.definitions.empty() && !form.repeats()) {
                shared += form.width;
                continue;
            }
            const std::size_t prefix = form.width == Values::varying ? sizeof(std::uint32_t) : 0;
            for_each_slot(slots, form, [&](std::size_t row, std::size_t /*slot*/, std::size_t value) {
                sizes[row] +=
                    (form.repeats() ? 2 : 0) + (value == no_value ? 0 : prefix + slots.values->at(value).size());
            });
        }
        for (std::size_t row = 0; row < sizes.size(); ++row) {
            sizes[row] += shared + keys_->at(row).size();
        }
        return sizes;
    }

    template <class Number>
    static void put(char*& end, Number number) {
        std::memcpy(std::exchange(end, end + sizeof number), &number, sizeof number);
    }

    static void put_text(char*& end, std::string_view text) {
        put(end, static_cast<std::uint32_t>(text.size()));
        copy_text(data_of(text), text.size(), reinterpret_cast<std::uint8_t*>(std::exchange(end, end + text.size())));
    }

    template <class Width>
    void put_leaf(const Slots& slots, const LeafForm form, Width width) {
        const Values& values = *slots.values;
        const char* const plain = values.plain().data();
        for_each_slot(slots, form, [&, ends = ends_.data()](std::size_t row, std::size_t slot, std::size_t value) {
            char* end = ends[row];
            if (form.repeats() && slots.starts_row(slot)) {
                const auto rest = std::span(slots.repetitions).subspan(slot + 1);
                put(end, static_cast<std::uint32_t>(1 + std::ranges::find(rest, 0) - rest.begin()));
            }
            put(end, static_cast<std::uint8_t>(value != no_value ? form.top_definition : slots.definitions[slot]));
            if (form.repeats()) {
                put(end, static_cast<std::uint8_t>(slots.repetitions[slot]));
            }
            if (value != no_value && width == Values::varying) {
                put_text(end, values.at(value));
            } else if (value != no_value) {
                std::memcpy(std::exchange(end, end + width), plain + (value * width), width);
            }
            ends[row] = end;
        });
    }

    const RowBatch* batch_;
    const Values* keys_;
    std::span<const Leaf> layout_;
    std::vector<char*> ends_;
};

template <class Width>
void read_leaf(std::span<const char*> places, const LeafForm form, Width width, Slots& out) {
    Values& values = *out.values;
    const std::size_t first = out.count;
    for (const char*& place : places) {
        const char* next = place;
        std::uint32_t count = form.repeats() ? load<std::uint32_t>(std::exchange(next, next + 4)) : 1;
        for (; count != 0; --count, ++out.count) {
            const std::int16_t level = load<std::uint8_t>(next++);
            if (form.repeats()) {
                out.repetitions.push_back(load<std::uint8_t>(next++));
            }
            if (level != form.top_definition) {
                out.definitions.resize(out.count, form.top_definition);
                out.definitions.push_back(level);
            } else if (width == Values::varying) {
                const auto length = load<std::uint32_t>(next);
                values.add({std::exchange(next, next + sizeof length + length) + sizeof length, length});
            } else {
                values.add({std::exchange(next, next + width), width});
            }
        }
        place = next;
    }
    if (!out.definitions.empty() && out.count != first) {
        out.definitions.resize(out.count, form.top_definition);
    }
}

/// Appends the records' rows to `batch`.
inline void read_records(std::span<const Record> records, std::span<const Leaf> layout, RowBatch& batch) {
    std::vector<const char*> places(records.size());
    std::ranges::transform(records, places.begin(), &Record::leaves);
    for (std::size_t leaf = 0; leaf < layout.size(); ++leaf) {
        const LeafForm form = layout[leaf].form;
        with_width(form.width, [&](auto width) { read_leaf(places, form, width, batch.leaves[leaf]); });
    }
    batch.rows += records.size();
}

}  // namespace dredge::rewrite::detail
