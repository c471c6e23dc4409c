// error: error: .*NoSuchField<.*"idd".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

auto folded = dredge::fold_by_key<"idd">(dredge::Merger<dredge::CommitTime>{}, std::vector<Fruit>{});
