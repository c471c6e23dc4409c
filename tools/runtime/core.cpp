#include <dredge/fs/detail/impl/storage_options.hpp>
#include <dredge/fs/detail/impl/stores.hpp>
