#pragma once

// The file systems that need no other library. The others are in fs/s3.hpp, fs/azure.hpp and fs/gcs.hpp.
#include <dredge/fs/any.hpp>
#include <dredge/fs/forwarding.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/fs/storage_options.hpp>
#include <dredge/fs/stores.hpp>
