#include <dredge/iceberg/detail/impl/aws_rest.hpp>
#include <dredge/iceberg/detail/impl/glue.hpp>
