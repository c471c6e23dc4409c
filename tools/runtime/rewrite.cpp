#include <dredge/rewrite/detail/impl/cells.hpp>
#include <dredge/rewrite/detail/impl/json.hpp>
#include <dredge/rewrite/detail/impl/plan.hpp>
#include <dredge/rewrite/detail/impl/read.hpp>
#include <dredge/rewrite/detail/impl/rounds.hpp>
#include <dredge/rewrite/detail/impl/run.hpp>
#include <dredge/rewrite/detail/impl/write.hpp>
