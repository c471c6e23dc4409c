// error: error: .*NoSuchField<.*"tss".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts));
};

void touch(dredge::Partial<Fruit>& fruit) { fruit.set<"tss">(1); }
