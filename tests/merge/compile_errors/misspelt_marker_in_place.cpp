// error: error: .*NoSuchField<.*"goen".*Fruit
#include <dredge/merge.hpp>

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (int, id), (int, ts), (std::string, name));
};

void apply(Fruit& stored) {
    dredge::Merger<dredge::DeleteWhen<dredge::CommitTime, "goen">>::merge_into(stored, Fruit{});
}
