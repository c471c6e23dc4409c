// error: error: .*NoSuchField<.*"tss".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, ts), (std::string, name), (double, price));
};

auto merged = dredge::Merger<dredge::EventTime<"tss">>::merge(Fruit{}, Fruit{});
