// error: error: .*does not describe would be lost
#include <dredge/merge.hpp>

struct Whole {
    BOOST_HANA_DEFINE_STRUCT(Whole, (int, id), (int, ts));
    std::string payload;
};

struct Update {
    BOOST_HANA_DEFINE_STRUCT(Update, (int, ts));
    std::string payload;
};

auto merged = dredge::Merger<dredge::CommitTime>::partial_merge<Whole>(Whole{}, Update{});
