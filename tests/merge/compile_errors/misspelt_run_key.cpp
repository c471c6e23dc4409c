// error: error: .*NoSuchField<.*"idd".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

const std::vector<std::vector<Fruit>> runs;
auto merged =
    dredge::merged_runs(dredge::Merger<dredge::CommitTime>{}, dredge::Compaction::major, runs, dredge::key_of<"idd">);
