// error: error: .*member function
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id));
};

struct Oldest final {
    dredge::Verdict decide(const auto& /*older*/, const auto& /*newer*/) const { return dredge::Verdict::older; }
};

auto merged = dredge::Merger<Oldest>::merge(Fruit{}, Fruit{});
