#include <dredge/iceberg/detail/impl/hive.hpp>
