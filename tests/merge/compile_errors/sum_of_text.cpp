// error: error: .*FieldIsNotANumber<.*"name"
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, ts), (std::string, name), (double, price));
};

auto merged = dredge::Merger<dredge::PerField<dredge::rule::Sum<"name">>>::merge(Fruit{}, Fruit{});
