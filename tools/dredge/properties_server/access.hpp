#pragma once

#include <dredge/fs/posix.hpp>
#include <dredge/fs/stores.hpp>
#include <dredge/properties.hpp>

#include "command.hpp"

#include <optional>
#include <string>
#include <string_view>

// What the properties commands share.
namespace dredge::cli {

using Store = properties::PropertyStore<properties::RocksKv>;

struct Credentials {
    std::string user;
    std::string password;
};

/// The password is empty if none was given.
inline Credentials read_credentials(const std::optional<std::string>& file) {
    if (!file) {
        const std::string user = environment_variable("DREDGE_USER");
        return {user.empty() ? "dredge" : user, environment_variable("DREDGE_PASSWORD")};
    }
    const std::string content = read_file(PosixFs{}, *file, 4096);
    std::string_view line = content;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    line.remove_prefix(line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    line = line.substr(0, line.find_first_of("\r\n"));
    const auto colon = line.find(':');
    if (colon == std::string_view::npos || colon == 0 || colon + 1 == line.size()) {
        throw Error(ErrorKind::invalid_argument, *file, "the first line must be user:password");
    }
    return {std::string(line.substr(0, colon)), std::string(line.substr(colon + 1))};
}

inline properties::RocksKv open_folder(const std::string& location, bool create) {
    if (location.empty() || !is_local(location)) {
        throw Error(ErrorKind::invalid_argument, location, "a property store needs a local folder");
    }
    return properties::RocksKv(Stores().canonical(location), {.create = create});
}

void add_serve(Command group);

}  // namespace dredge::cli
