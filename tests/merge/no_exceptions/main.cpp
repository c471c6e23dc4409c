// Built with -fno-exceptions. It merges in every way, and then overflows a sum, which must end it.
#include <dredge/merge.hpp>

#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>

namespace {

struct Tally {
    BOOST_HANA_DEFINE_STRUCT(Tally, (std::string, id), (std::optional<int>, ts), (int, count));
};

template <class Policy>
int count_after_merging(const std::vector<Tally>& versions) {
    constexpr dredge::Merger<Policy> merger;
    const std::vector runs{dredge::apply_changes<"id">(merger, std::vector{versions[0]}, versions),
                           dredge::fold_by_key<"id">(merger, versions)};
    auto merged = dredge::merged_runs(merger, dredge::Compaction::major, runs, &Tally::id);
    return merger.full_outer_merge(*merged.begin(), versions[1]).back().count;
}

}  // namespace

int main() {
    using Sum = dredge::PerField<dredge::rule::Sum<"count">>;
    const std::vector<Tally> versions{{"a", 2, 1}, {"a", 1, 10}};
    if (count_after_merging<Sum>(versions) != 33 ||
        count_after_merging<dredge::KeepBoth<dredge::EventTime<"ts">, "id">>(versions) != 10) {
        return 1;
    }
    std::signal(SIGABRT, [](int /*signal*/) { ::_exit(0); });
    std::printf("%d\n", count_after_merging<Sum>({{"a", 1, INT_MAX}, {"a", 1, 1}}));
    return 1;
}
