#include <dredge/table/detail/impl/json.hpp>
