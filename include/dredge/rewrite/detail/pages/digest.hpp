#pragma once

#include <dredge/rewrite/detail/pages/slots.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace dredge::rewrite::detail {

inline constexpr std::uint64_t golden_step = 0x9E3779B97F4A7C15U;

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t place) {
    const Unsigned128 product = Unsigned128{hash ^ 0xA0761D6478BD642FU} * (place | 1U);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// A hash of a run of slots, whatever pages and encodings they came in.
class Digest {
public:
    void add(const Slots& slots, const LeafForm& form) {
        add_levels(slots, form);
        const Values& values = *slots.values;
        if (!slots.is_coded || values.width() != Values::varying) {
            with_hashes(values, [&](auto hash) { add_values(slots, hash); });
            return;
        }
        if (hashed_.lock() != slots.values) {
            hashed_ = slots.values;
            hashes_.resize(values.size());
            for (std::size_t i = 0; i < values.size(); ++i) {
                hashes_[i] = hash_bytes(values.at(i));
            }
        }
        add_values(slots, [&](std::size_t i) { return hashes_[i]; });
    }

    [[nodiscard]] std::uint64_t result() const { return sum_ + mixed(slot_place_, value_place_); }

private:
    /// A slot that starts a row and has a value adds nothing, so it does not matter whether its levels are spelt out.
    void add_levels(const Slots& slots, const LeafForm& form) {
        for (std::size_t i = 0; i < slots.count && (!slots.definitions.empty() || form.repeats()); ++i) {
            const auto missing = static_cast<std::uint64_t>(form.top_definition - slots.definition(i, form));
            const auto levels =
                missing | (form.repeats() ? static_cast<std::uint64_t>(slots.repetitions[i]) << 16U : 0);
            sum_ += levels == 0 ? 0 : mixed(levels, slot_place_ + (i * golden_step));
        }
        slot_place_ += slots.count * golden_step;
    }

    template <class Hash>
    void add_values(const Slots& slots, Hash hash) {
        std::uint64_t sum = 0;
        std::uint64_t place = value_place_;
        slots.for_each_index([&](std::size_t i) { sum += mixed(hash(i), place += golden_step); });
        sum_ += sum;
        value_place_ = place;
    }

    std::uint64_t sum_ = 0;
    std::uint64_t slot_place_ = 0xE7037ED1A0B428DBU;
    std::uint64_t value_place_ = 0;
    std::weak_ptr<Values> hashed_;
    std::vector<std::uint64_t> hashes_;
};

}  // namespace dredge::rewrite::detail
