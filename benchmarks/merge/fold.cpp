// Folds 1,000 keys of 4 versions, given as rvalues, into one record a key in order of arrival.
#include "counted.hpp"
#include "workloads.hpp"

#include <algorithm>
#include <vector>

namespace folding {

/// Written for speed: an open-addressing index into the result, with no node and no copy of a key.
template <class Workload>
struct ByHand {
    using Record = typename Workload::Record;

    struct Slot {
        std::uint64_t hash = 0;
        std::size_t position = 0;  ///< From 1, so that 0 is empty.
    };

    static std::vector<Record> fold(std::vector<Record>&& versions) {
        std::vector<Record> folded;
        std::vector<Slot> slots(64);
        int shift = 58;
        for (Record& version : versions) {
            const std::uint64_t hash = std::hash<decltype(version.id)>{}(version.id) * 0x9E3779B97F4A7C15U;
            std::size_t i = hash >> shift;
            while (slots[i].position != 0 &&
                   (slots[i].hash != hash || folded[slots[i].position - 1].id != version.id)) {
                i = (i + 1) & (slots.size() - 1);
            }
            if (slots[i].position != 0) {
                Workload::merge_into(folded[slots[i].position - 1], std::move(version));
                continue;
            }
            folded.push_back(std::move(version));
            slots[i] = {hash, folded.size()};
            if (2 * folded.size() > slots.size()) {
                slots = doubled(slots, --shift);
            }
        }
        return folded;
    }

    static std::vector<Slot> doubled(const std::vector<Slot>& slots, int shift) {
        std::vector<Slot> larger(2 * slots.size());
        for (const Slot& slot : slots) {
            if (slot.position != 0) {
                std::size_t i = slot.hash >> shift;
                while (larger[i].position != 0) {
                    i = (i + 1) & (larger.size() - 1);
                }
                larger[i] = slot;
            }
        }
        return larger;
    }
};

template <class Workload>
struct ByMerger {
    static auto fold(std::vector<typename Workload::Record>&& versions) {
        return dredge::fold_by_key<"id">(dredge::Merger<typename Workload::Policy>{}, std::move(versions));
    }
};

template <class Workload>
auto make_versions() {
    std::mt19937 random(1);
    std::vector<typename Workload::Record> versions;
    versions.reserve(4000);
    for (std::int64_t i = 0; i < 4000; ++i) {
        versions.push_back(Workload::make(i / 4, random));
    }
    std::ranges::shuffle(versions, random);
    return versions;
}

template <class Way, class Record>
[[gnu::noinline]] std::vector<Record> counted_fold(std::vector<Record>& versions) {
    return Way::fold(std::move(versions));
}

template <class Workload, class Way>
void measure(benchmark::State& state) {
    auto expected = make_versions<Workload>();
    expected = dredge::fold_by_key<"id">(dredge::Merger<typename Workload::Policy>{}, expected);
    for ([[maybe_unused]] const auto iteration : state) {
        state.PauseTiming();
        auto versions = make_versions<Workload>();
        const std::size_t before = allocations;
        state.ResumeTiming();
        const auto folded = counted_fold<Way>(versions);
        state.PauseTiming();
        const std::size_t allocated = allocations - before;
        state.counters["allocations"] = static_cast<double>(allocated);
        state.counters["records"] = static_cast<double>(versions.size());
        if (folded != expected) {
            state.SkipWithError("the answers differ");
        }
        state.ResumeTiming();
    }
}

template <class Workload>
bool add_ways(const std::string& name) {
    add_benchmark("fold_by_key/" + name + "/hand", measure<Workload, ByHand<Workload>>);
    add_benchmark("fold_by_key/" + name + "/merger", measure<Workload, ByMerger<Workload>>);
    return true;
}

[[maybe_unused]] const bool added = add_ways<workloads::Strings>("strings") && add_ways<workloads::Nested>("nested") &&
                                    add_ways<workloads::Sums>("sums");

}  // namespace folding
