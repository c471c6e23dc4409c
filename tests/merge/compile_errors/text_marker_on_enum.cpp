// error: error: .*MarkerDoesNotFitField<.*"kind".*Kind
#include <dredge/merge.hpp>

enum class Kind { put, del };

struct Change {
    BOOST_HANA_DEFINE_STRUCT(Change, (int, id), (Kind, kind));
};

auto merged = dredge::Merger<dredge::DeleteWhen<dredge::CommitTime, "kind", "del">>::merge(Change{}, Change{});
