// error: error: .*does not describe would be lost
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

struct Update {
    BOOST_HANA_DEFINE_STRUCT(Update, (int, ts));
    std::string payload;
};

auto merged = dredge::Merger<dredge::CommitTime>::merge(Fruit{}, Update{});
