// error: error: .*NoSuchField<.*"idd".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

const std::vector<Fruit> none;
auto applied = dredge::apply_changes<"id", "idd">(dredge::Merger<dredge::CommitTime>{}, none, none);
