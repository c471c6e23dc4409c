// error: error: .*NoSuchField<.*"fruit.tss".*Crate
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

struct Crate {
    BOOST_HANA_DEFINE_STRUCT(Crate, (Fruit, fruit));
};

auto merged = dredge::Merger<dredge::EventTime<"fruit.tss">>::merge(Crate{}, Crate{});
