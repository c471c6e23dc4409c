#include <dredge/iceberg/detail/impl/sqlite.hpp>
