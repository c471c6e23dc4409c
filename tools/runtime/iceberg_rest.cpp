#include <dredge/iceberg/detail/impl/rest_catalog.hpp>
