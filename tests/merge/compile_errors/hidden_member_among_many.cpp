// error: error: .*does not describe would be lost
#include <dredge/merge.hpp>

struct Narrow {
    Narrow() {}
    BOOST_HANA_DEFINE_STRUCT(Narrow, (int, id), (int, ts), (long, count));
    long position = 0;
};

struct Wide {
    BOOST_HANA_DEFINE_STRUCT(Wide, (int, id), (int, ts), (long, count), (long, more));
};

auto merged = dredge::Merger<dredge::CommitTime>::merge(Narrow{}, Wide{});
