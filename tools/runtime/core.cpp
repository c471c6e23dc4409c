#include <dredge/fs/detail/impl/stores.hpp>
