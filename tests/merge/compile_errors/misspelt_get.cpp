// error: error: .*NoSuchField<.*"nmae".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

std::size_t length(const Fruit& fruit) { return dredge::get<"nmae">(fruit).size(); }
