// Merges of two records that are given as rvalues. Nothing is freed while instructions are counted.
#include "counted.hpp"
#include "workloads.hpp"

#include <memory>
#include <vector>

namespace moving {

template <class Record>
struct Pairs {
    std::vector<Record> older;
    std::vector<Record> newer;
    std::vector<std::optional<Record>> merged;
};

template <class Workload>
auto make_pairs() {
    std::mt19937 random(1);
    Pairs<typename Workload::Record> pairs;
    for (std::int64_t id = 0; id < 4096; ++id) {
        pairs.older.push_back(Workload::make(id, random));
        pairs.newer.push_back(Workload::make(id, random));
        pairs.merged.emplace_back();
    }
    return pairs;
}

template <class Way, bool InPlace, class Record>
[[gnu::noinline]] void counted_moving(Pairs<Record>& pairs) {
    Record* newer = pairs.newer.data();
    std::optional<Record>* merged = pairs.merged.data();
    for (Record& older : pairs.older) {
        if constexpr (InPlace) {
            Way::merge_into(older, std::move(*newer++));
        } else {
            ::new (merged++) std::optional<Record>(Way::merge(std::move(older), std::move(*newer++)));
        }
    }
}

template <class Workload, class Way, bool InPlace>
void measure(benchmark::State& state) {
    auto expected = make_pairs<Workload>();
    for (std::size_t i = 0; i < expected.older.size(); ++i) {
        Workload::merge_into(expected.older[i], std::move(expected.newer[i]));
    }
    for ([[maybe_unused]] const auto iteration : state) {
        state.PauseTiming();
        auto pairs = make_pairs<Workload>();
        const std::size_t before = allocations;
        state.ResumeTiming();
        counted_moving<Way, InPlace>(pairs);
        state.PauseTiming();
        const std::size_t allocated = allocations - before;
        state.counters["allocations"] = static_cast<double>(allocated);
        state.counters["records"] = static_cast<double>(pairs.older.size());
        if (InPlace ? pairs.older != expected.older
                    : !std::ranges::equal(pairs.merged, expected.older, std::equal_to<>{})) {
            state.SkipWithError("the answers differ");
        }
        state.ResumeTiming();
    }
}

template <class Workload>
bool add_ways(const std::string& name) {
    using Merger = dredge::Merger<typename Workload::Policy>;
    add_benchmark("merge_rvalues/" + name + "/hand", measure<Workload, Workload, false>);
    add_benchmark("merge_rvalues/" + name + "/merger", measure<Workload, Merger, false>);
    add_benchmark("merge_into/" + name + "/hand", measure<Workload, Workload, true>);
    add_benchmark("merge_into/" + name + "/merger", measure<Workload, Merger, true>);
    return true;
}

[[maybe_unused]] const bool added = add_ways<workloads::Strings>("strings") && add_ways<workloads::Nested>("nested") &&
                                    add_ways<workloads::Sums>("sums");

}  // namespace moving
