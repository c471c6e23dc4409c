// Compacts a small LSM tree of page-view counters: first its young runs, then all of it.
#include <dredge/merge.hpp>

#include <array>
#include <iostream>
#include <span>
#include <string>
#include <vector>

namespace {

enum class Kind { add, reset };

struct Views {
    BOOST_HANA_DEFINE_STRUCT(Views, (std::string, page), (Kind, kind), (std::int64_t, count));
    bool operator==(const Views&) const = default;
};

using Run = std::vector<Views>;

using Counting = dredge::DeleteWhen<dredge::PerField<dredge::rule::Sum<"count">>, "kind", Kind::reset>;
static_assert(dredge::StrictMergePolicy<Counting, Views>);

Run compact(dredge::Compaction kind, std::vector<Run> oldest_first) {
    Run merged;
    dredge::merge_runs(dredge::Merger<Counting>{}, kind, std::move(oldest_first), std::back_inserter(merged),
                       dredge::key_of<"page">);
    return merged;
}

void show(std::string_view title, const Run& run) {
    std::cout << title << ':';
    for (const Views& views : run) {
        std::cout << "  " << views.page << ' ' << (views.kind == Kind::reset ? "reset" : std::to_string(views.count));
    }
    std::cout << '\n';
}

}  // namespace

int main() {
    const Run bottom{{"/about", Kind::add, 40}, {"/home", Kind::add, 900}, {"/old", Kind::add, 7}};
    const Run monday{{"/about", Kind::reset, 0}, {"/home", Kind::add, 20}};
    const Run tuesday{{"/about", Kind::add, 2}, {"/home", Kind::add, 5}, {"/old", Kind::reset, 0}};

    // The resets must stay, to hide the bottom run's counts. The two additions to /home become one.
    const Run young = compact(dredge::Compaction::minor, {monday, tuesday});
    show("Minor", young);

    // A reader sees the final counts without compacting anything.
    const std::array levels{std::span(bottom), std::span(young)};
    Run seen;
    for (Views&& views :
         dredge::merged_runs(dredge::Merger<Counting>{}, dredge::Compaction::major, levels, &Views::page)) {
        seen.push_back(std::move(views));
    }
    show("Read ", seen);

    const Run all = compact(dredge::Compaction::major, {bottom, young});
    show("Major", all);
    const Run expected{{"/about", Kind::add, 2}, {"/home", Kind::add, 925}};
    return all == expected && seen == expected ? 0 : 1;
}
