#include <dredge/hudi/detail/impl/clean.hpp>
#include <dredge/hudi/detail/impl/json.hpp>
#include <dredge/hudi/detail/impl/read.hpp>
#include <dredge/hudi/detail/impl/survey.hpp>
#include <dredge/hudi/detail/impl/table.hpp>
