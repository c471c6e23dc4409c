#include <dredge/iceberg/detail/impl/postgres.hpp>
