// error: error: .*NoSuchField<.*"tss".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

struct Latest {
    static dredge::Verdict decide(const auto& older, const auto& newer) {
        return older[dredge::field<"tss">] > newer[dredge::field<"ts">] ? dredge::Verdict::older
                                                                        : dredge::Verdict::newer;
    }
};

auto merged = dredge::Merger<Latest>::merge(Fruit{}, Fruit{});
