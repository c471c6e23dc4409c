#pragma once

// The file systems that need no other library. S3 is in <dredge/fs/s3.hpp>.
#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/fs/stores.hpp>
