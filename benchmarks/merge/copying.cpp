// Merges of constant records, which copy the winner.
#include <dredge/merge.hpp>

#include "counted.hpp"

#include <random>

/// With `Text` a number there is nothing to allocate, so no overhead can hide behind a string copy.
template <class Text>
struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (std::int64_t, id), (std::int64_t, ts), (Text, name), (double, price));
    bool operator==(const Fruit&) const = default;
};

struct NewPrice {
    BOOST_HANA_DEFINE_STRUCT(NewPrice, (std::int64_t, ts), (double, price));
};

/// Outside the unnamed namespace, so that the compiler cannot know that it has only one model.
template <class Record>
struct Interface {
    virtual ~Interface() = default;
    [[nodiscard]] virtual std::optional<Record> merge(const Record& older, const Record& newer) const = 0;
    [[nodiscard]] virtual std::optional<Record> merge(const Record& older, const NewPrice& newer) const = 0;
};

namespace {

constexpr dredge::Merger<dredge::EventTime<"ts">> merger;

template <class Record>
struct ByHand {
    static std::optional<Record> merge(const Record& older, const Record& newer) {
        return older.ts > newer.ts ? older : newer;
    }

    static std::optional<Record> merge(const Record& older, const NewPrice& newer) {
        if (older.ts > newer.ts) {
            return older;
        }
        return std::optional<Record>(std::in_place, older.id, newer.ts, older.name, newer.price);
    }
};

template <class Record>
struct ByMerger {
    static std::optional<Record> merge(const Record& older, const Record& newer) { return merger.merge(older, newer); }

    static std::optional<Record> merge(const Record& older, const NewPrice& newer) {
        return merger.partial_merge<Record>(older, newer);
    }
};

template <class Record>
struct ByVirtualCall : Interface<Record> {
    [[nodiscard]] std::optional<Record> merge(const Record& older, const Record& newer) const override {
        return ByHand<Record>::merge(older, newer);
    }

    [[nodiscard]] std::optional<Record> merge(const Record& older, const NewPrice& newer) const override {
        return ByHand<Record>::merge(older, newer);
    }
};

template <class Way, class Record, class Newer>
[[gnu::noinline]] void counted_copying(const Way* way, const std::vector<Record>& older,
                                       const std::vector<Newer>& newer) {
    benchmark::DoNotOptimize(way);
    for (std::size_t i = 0; i < older.size(); ++i) {
        std::optional<Record> merged = way->merge(older[i], newer[i]);
        benchmark::DoNotOptimize(merged);
    }
}

template <class Record>
std::vector<Record> make_records(unsigned seed) {
    std::mt19937 random(seed);
    std::vector<Record> records(4096);
    for (Record& record : records) {
        record.ts = static_cast<std::int64_t>(random() % 100);
        record.price = static_cast<double>(random());
        if constexpr (requires { record.name.size(); }) {
            record.name = "a name too long to be stored inline";
        }
    }
    return records;
}

template <class Record, class Newer, class Way, class Seen = Way>
void measure(benchmark::State& state) {
    const auto older = make_records<Record>(1);
    const auto newer = make_records<Newer>(2);
    const Way way;
    for (std::size_t i = 0; i < older.size(); ++i) {
        if (way.merge(older[i], newer[i]) != ByHand<Record>::merge(older[i], newer[i])) {
            state.SkipWithError("the answers differ");
        }
    }
    std::size_t allocated = 0;
    for ([[maybe_unused]] const auto iteration : state) {
        const std::size_t before = allocations;
        counted_copying<Seen>(&way, older, newer);
        allocated = allocations - before;
    }
    state.counters["records"] = static_cast<double>(older.size());
    state.counters["allocations"] = static_cast<double>(allocated);
}

template <class Record, class Newer>
bool add_ways(const std::string& name) {
    add_benchmark(name + "/hand", measure<Record, Newer, ByHand<Record>>);
    add_benchmark(name + "/merger", measure<Record, Newer, ByMerger<Record>>);
    add_benchmark(name + "/virtual", measure<Record, Newer, ByVirtualCall<Record>, Interface<Record>>);
    return true;
}

using Numbers = Fruit<std::int64_t>;
using WithString = Fruit<std::string>;

[[maybe_unused]] const bool added =
    add_ways<Numbers, Numbers>("merge/numbers") && add_ways<WithString, WithString>("merge/string") &&
    add_ways<Numbers, NewPrice>("partial_merge/numbers") && add_ways<WithString, NewPrice>("partial_merge/string");

}  // namespace
