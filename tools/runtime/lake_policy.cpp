#include <dredge/lake/detail/impl/policy_file.hpp>
