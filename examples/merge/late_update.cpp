// An update that arrives late loses to the newer event. It needs only Boost's headers.

#include <dredge/merge.hpp>

struct Price {
    BOOST_HANA_DEFINE_STRUCT(Price, (int, cents), (long, ts));
};

using ByEventTime = dredge::Merger<dredge::EventTime<"ts">>;
static_assert(ByEventTime::merge(Price{250, 9}, Price{199, 4})->cents == 250);  // The late update loses.

int main() { return ByEventTime::merge(Price{250, 9}, Price{275, 10})->cents == 275 ? 0 : 1; }
