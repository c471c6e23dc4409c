// error: error: .*FieldTypeMismatch<.*"price".*float, double
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, ts), (std::string, name), (double, price));
};

struct Update {
    BOOST_HANA_DEFINE_STRUCT(Update, (float, price));
};

auto merged = dredge::Merger<dredge::CommitTime>::partial_merge<Fruit>(Fruit{}, Update{});
