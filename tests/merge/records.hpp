#pragma once

#include <dredge/merge.hpp>

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

// Records and policies that the typed and the columnar tests share.
namespace dredge::test {

struct Event {
    BOOST_HANA_DEFINE_STRUCT(Event, (std::int64_t, id), (std::optional<std::int64_t>, ts),
                             (std::optional<std::string>, x), (std::optional<std::int64_t>, y),
                             (bool, _hoodie_is_deleted));
    bool operator==(const Event&) const = default;

    /// Adds up `y`, and deletes the key when that reaches 3.
    [[nodiscard]] std::optional<Event> combine(const Event& older) const {
        Event sum = *this;
        sum.y = add_values(older.y, y);
        sum.x = older.x.value_or("") + x.value_or("");
        return sum.y == 3 ? std::nullopt : std::optional(sum);
    }

    [[nodiscard]] Event pre_combine(const Event& older) const { return older.ts > ts ? older : *this; }
};

inline Event update(std::optional<std::int64_t> ts, std::optional<std::string> x = "x") {
    return {1, ts, std::move(x), std::nullopt, false};
}

inline Event removal(std::optional<std::int64_t> ts) { return {1, ts, std::nullopt, std::nullopt, true}; }

/// Few distinct values, so that ties are common. Every event has an ordering value.
inline std::vector<Event> random_events(unsigned seed, std::size_t count, unsigned keys, bool with_deletes) {
    std::mt19937 random(seed);
    std::vector<Event> events(count);
    for (Event& event : events) {
        event.id = static_cast<std::int64_t>(random() % keys);
        event.ts = random() % 4;
        if (random() % 3 != 0) {
            event.x = std::string(random() % 20, static_cast<char>('a' + (random() % 26)));
        }
        if (random() % 3 != 0) {
            event.y = random() % 5;
        }
        event._hoodie_is_deleted = with_deletes && random() % 5 == 0;
    }
    return events;
}

/// Hudi's PartialUpdateAvroPayload: the later event wins, and its nulls are filled from the other.
struct FillNulls {
    using Reads = Fields<"ts">;

    static constexpr auto combine(const auto& name, const auto& older, const auto& newer) {
        const bool is_late = older[field<"ts">] > newer[field<"ts">];
        const bool keeps_older = is_late ? !is_null(older[name]) : is_null(newer[name]);
        return keeps_older ? older[name] : newer[name];
    }
};

struct FinalFillNulls final : FillNulls {};

struct Floor {
    std::int64_t least = 0;
};

/// Ignores changes whose `y` is below a floor, and drops records whose `y` is on it.
struct AboveFloor {
    using Reads = Fields<"y">;

    static constexpr Verdict decide(const auto& /*older*/, const auto& newer, const Floor& floor) {
        return newer[field<"y">] < floor.least ? Verdict::older : Verdict::newer;
    }

    static constexpr bool should_flush(const auto& row, const Floor& floor) { return row[field<"y">] != floor.least; }
};

}  // namespace dredge::test
