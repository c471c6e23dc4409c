#pragma once

#include <dredge/merge.hpp>

#include <cstdint>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>

// Records that own memory. Each workload has a policy, and the same rule written by hand.
namespace workloads {

inline std::string long_text(std::mt19937& random) {
    return std::string(200, static_cast<char>('a' + (random() % 26)));
}

/// A hand-written merge that picks a pointer and moves once.
template <class Workload>
struct Picking {  // NOLINT(bugprone-crtp-constructor-accessibility): it is never made.
    template <class Record>
    static std::optional<Record> merge(Record&& older, Record&& newer) {
        Record* winner = Workload::is_late(older, newer) ? &older : &newer;
        return std::move(*winner);
    }

    template <class Record>
    static void merge_into(Record& stored, Record&& newer) {
        if (!Workload::is_late(stored, newer)) {
            stored = std::move(newer);  // NOLINT(bugprone-move-forwarding-reference): `stored` fixes the type.
        }
    }
};

struct Strings : Picking<Strings> {
    struct Record {
        BOOST_HANA_DEFINE_STRUCT(Record, (std::int64_t, id), (std::int64_t, ts), (std::string, value));
        bool operator==(const Record&) const = default;
    };
    using Policy = dredge::EventTime<"ts">;

    static Record make(std::int64_t id, std::mt19937& random) {
        return {id, static_cast<std::int64_t>(random() % 100), long_text(random)};
    }
    static bool is_late(const Record& older, const Record& newer) { return older.ts > newer.ts; }
};

struct Nested : Picking<Nested> {
    struct Origin {
        BOOST_HANA_DEFINE_STRUCT(Origin, (std::int64_t, epoch), (std::string, host));
        bool operator==(const Origin&) const = default;
    };
    struct Record {
        BOOST_HANA_DEFINE_STRUCT(Record, (std::string, id), (Origin, origin), (std::vector<int>, items));
        bool operator==(const Record&) const = default;
    };
    using Policy = dredge::EventTime<"origin.epoch">;

    static Record make(std::int64_t id, std::mt19937& random) {
        return {"a key too long to be inline, " + std::to_string(id),
                {static_cast<std::int64_t>(random() % 100), long_text(random)},
                {1, 2, 3}};
    }
    static bool is_late(const Record& older, const Record& newer) { return older.origin.epoch > newer.origin.epoch; }
};

struct Sums {
    struct Record {
        BOOST_HANA_DEFINE_STRUCT(Record, (std::int64_t, id), (std::int64_t, count), (std::string, value));
        bool operator==(const Record&) const = default;
    };
    using Policy = dredge::PerField<dredge::rule::Sum<"count">>;

    static Record make(std::int64_t id, std::mt19937& random) {
        return {id, static_cast<std::int64_t>(random() % 100), long_text(random)};
    }

    static std::optional<Record> merge(Record&& older, Record&& newer) {
        newer.count = add(older.count, newer.count);
        return std::move(newer);
    }

    static void merge_into(Record& stored, Record&& newer) {
        stored.count = add(stored.count, newer.count);
        stored.id = newer.id;
        stored.value = std::move(newer.value);
    }

private:
    static std::int64_t add(std::int64_t left, std::int64_t right) {
        std::int64_t sum = 0;
        if (__builtin_add_overflow(left, right, &sum)) {
            throw std::overflow_error("the sum does not fit");
        }
        return sum;
    }
};

}  // namespace workloads
