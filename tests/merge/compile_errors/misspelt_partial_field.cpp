// error: error: .*NoSuchField<.*"prise".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, ts), (std::string, name), (double, price));
};

struct Update {
    BOOST_HANA_DEFINE_STRUCT(Update, (double, prise));
};

auto merged = dredge::Merger<dredge::CommitTime>::partial_merge<Fruit>(Fruit{}, Update{});
