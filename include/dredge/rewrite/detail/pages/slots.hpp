#pragma once

#include <dredge/rewrite/detail/pages/values.hpp>

#include <parquet/schema.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace dredge::rewrite::detail {

/// What it takes to read and write the pages of a leaf column.
struct LeafForm {
    parquet::Type::type type = parquet::Type::INT32;
    std::size_t width = 4;  ///< As in `Values`.
    std::int16_t top_definition = 0;
    std::int16_t top_repetition = 0;

    [[nodiscard]] static LeafForm of(const parquet::ColumnDescriptor& column) {
        const parquet::Type::type type = column.physical_type();
        const int width =
            type == parquet::Type::FIXED_LEN_BYTE_ARRAY ? column.type_length() : parquet::GetTypeByteSize(type);
        return {type, type == parquet::Type::BYTE_ARRAY ? Values::varying : static_cast<std::size_t>(width),
                column.max_definition_level(), column.max_repetition_level()};
    }

    [[nodiscard]] bool repeats() const { return top_repetition != 0; }
    bool operator==(const LeafForm&) const = default;
};

/// A stretch of a leaf column. A slot is a row, or one item of a row's list or map. It has a value if its definition
/// level is the top one.
struct Slots {
    std::size_t count = 0;
    std::vector<std::int16_t> definitions{};  ///< May be empty if every slot has a value.
    std::vector<std::int16_t> repetitions{};  ///< 0 where a row starts. Empty unless the leaf repeats.
    std::shared_ptr<Values> values{};
    /// If it is coded, the slots' values are those at `indices`, and `values` may hold others too.
    bool is_coded = false;
    std::vector<std::uint32_t> indices{};

    [[nodiscard]] static Slots empty(const LeafForm& form) { return {.values = std::make_shared<Values>(form.width)}; }

    [[nodiscard]] std::size_t value_count() const { return is_coded ? indices.size() : values->size(); }
    /// Where in `values` the nth value lies.
    [[nodiscard]] std::size_t index_of(std::size_t nth) const { return is_coded ? indices[nth] : nth; }
    [[nodiscard]] bool starts_row(std::size_t slot) const { return repetitions.empty() || repetitions[slot] == 0; }

    [[nodiscard]] std::int16_t definition(std::size_t slot, const LeafForm& form) const {
        return definitions.empty() ? form.top_definition : definitions[slot];
    }

    [[nodiscard]] std::size_t rows() const {
        return repetitions.empty() ? count : static_cast<std::size_t>(std::ranges::count(repetitions, 0));
    }

    /// Calls `visit(i)` with the place in `values` of each value.
    template <class Visit>
    void for_each_index(Visit visit) const {
        if (is_coded) {
            std::ranges::for_each(indices, visit);
            return;
        }
        for (std::size_t i = 0, end = values->size(); i < end; ++i) {
            visit(i);
        }
    }

    void clear() {
        count = 0;
        definitions.clear();
        repetitions.clear();
        indices.clear();
    }
};

/// Some of a `Slots`.
struct SlotRange {
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t first_value = 0;
    std::size_t values = 0;

    [[nodiscard]] std::size_t end() const { return first + count; }

    /// The `length` slots that follow these.
    [[nodiscard]] SlotRange next(const Slots& slots, const LeafForm& form, std::size_t length) const {
        const auto levels = slots.definitions.empty() ? std::span<const std::int16_t>()
                                                      : std::span(slots.definitions).subspan(end(), length);
        const auto nulls = levels.size() - static_cast<std::size_t>(std::ranges::count(levels, form.top_definition));
        return {end(), length, first_value + values, length - nulls};
    }
};

inline void add_levels(Slots& to, const Slots& from, const SlotRange& range, const LeafForm& form) {
    const auto copy = [&](const std::vector<std::int16_t>& levels, std::vector<std::int16_t>& out) {
        out.insert(out.end(), levels.data() + range.first, levels.data() + range.end());
    };
    if (range.values != range.count) {
        to.definitions.resize(to.count, form.top_definition);
        copy(from.definitions, to.definitions);
    } else if (!to.definitions.empty()) {
        to.definitions.resize(to.count + range.count, form.top_definition);
    }
    if (form.repeats()) {
        copy(from.repetitions, to.repetitions);
    }
    to.count += range.count;
}

inline void add_values(Values& to, const Slots& from, const SlotRange& range) {
    if (from.is_coded) {
        to.add_chosen(*from.values, std::span(from.indices).subspan(range.first_value, range.values));
    } else {
        to.add_range(*from.values, range.first_value, range.values);
    }
}

/// The slots for which `keeps(slot)` holds. It is asked in order.
template <class Keeps>
Slots chosen_slots(const Slots& from, const LeafForm& form, Keeps keeps) {
    Slots kept{.values = from.values, .is_coded = true};
    if (from.definitions.empty() && from.repetitions.empty()) {
        // Without a branch, which scattered deletes would make hard to predict.
        kept.indices.resize(from.count);
        std::size_t count = 0;
        for (std::size_t slot = 0; slot < from.count; ++slot) {
            kept.indices[count] = static_cast<std::uint32_t>(from.index_of(slot));
            count += keeps(slot) ? 1 : 0;
        }
        kept.indices.resize(kept.count = count);
        return kept;
    }
    kept.indices.reserve(from.value_count());
    for (std::size_t slot = 0, nth = 0; slot < from.count; ++slot) {
        const bool has_value = from.definition(slot, form) == form.top_definition;
        if (keeps(slot)) {
            ++kept.count;
            if (!from.definitions.empty()) {
                kept.definitions.push_back(from.definitions[slot]);
            }
            if (!from.repetitions.empty()) {
                kept.repetitions.push_back(from.repetitions[slot]);
            }
            if (has_value) {
                kept.indices.push_back(static_cast<std::uint32_t>(from.index_of(nth)));
            }
        }
        nth += has_value ? 1 : 0;
    }
    return kept;
}

}  // namespace dredge::rewrite::detail
