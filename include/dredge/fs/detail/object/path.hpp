#pragma once

#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <string>
#include <string_view>

namespace dredge::detail {

struct ObjectPath {
    std::string bucket;
    std::string key;

    ObjectPath(std::string_view scheme, std::string_view path) {
        std::string_view rest = path;
        if (!take_prefix(rest, scheme) || !take_prefix(rest, "://") || rest.empty() || rest.starts_with('/')) {
            throw Error(ErrorKind::invalid_argument, path,
                        "a path of this store looks like " + std::string(scheme) + "://bucket/key");
        }
        bucket = take_while(rest, [](char letter) { return letter != '/'; });
        take_prefix(rest, "/");
        key = rest;
    }
};

}  // namespace dredge::detail
