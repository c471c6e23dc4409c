#pragma once

#include <dredge/fs/any.hpp>

#include <string>

namespace dredge {

/// A path together with the file system that serves it. `Stores` makes one from a URL.
struct Location {
    AnyFs fs;
    std::string path;
};

}  // namespace dredge
