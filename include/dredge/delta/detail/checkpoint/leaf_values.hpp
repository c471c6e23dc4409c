#pragma once

#include <dredge/delta/detail/actions/action_batch.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace dredge::delta::detail {

/// Some rows of one `Leaf`, in Parquet's form: a level for each slot, and only the values that are
/// not null. A slot is a row, or one item of a row's list or map.
struct LeafValues {
    std::vector<std::int16_t> definition;
    std::vector<std::int16_t> repetition;  ///< 0 where a row starts. Empty unless the leaf repeats.
    std::vector<std::int64_t> numbers;     ///< Integers, flags, and the bits of a double.
    std::vector<std::string_view> texts;
    TextArena arena;

    void add_text(std::string_view text) { texts.push_back(arena.keep(text)); }

    [[nodiscard]] bool starts_row(std::size_t slot) const { return repetition.empty() || repetition[slot] == 0; }
};

/// Steps through the slots of a `LeafValues`.
class LeafWalker {
public:
    LeafWalker(const LeafValues& values, std::int16_t value_level) : values_(&values), value_level_(value_level) {}

    [[nodiscard]] bool at_end() const { return slot_ == values_->definition.size(); }
    [[nodiscard]] bool in_same_row() const { return !at_end() && !values_->starts_row(slot_); }
    [[nodiscard]] std::int16_t level() const { return values_->definition[slot_]; }
    [[nodiscard]] bool has_value() const { return level() == value_level_; }

    [[nodiscard]] std::optional<std::string_view> text() const {
        return has_value() ? std::optional(values_->texts[value_]) : std::nullopt;
    }

    [[nodiscard]] std::optional<std::int64_t> number() const {
        return has_value() ? std::optional(values_->numbers[value_]) : std::nullopt;
    }

    void next() {
        value_ += has_value() ? 1 : 0;
        ++slot_;
    }

private:
    const LeafValues* values_;
    std::int16_t value_level_;
    std::size_t slot_ = 0;
    std::size_t value_ = 0;
};

}  // namespace dredge::delta::detail
