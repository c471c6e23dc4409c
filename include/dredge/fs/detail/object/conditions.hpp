#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/core/file_system.hpp>

#include <optional>
#include <string>
#include <string_view>

// Conditional writes to an object store.
namespace dredge::detail {

/// What must be true of a name for a write to it to land. By default, nothing.
struct Condition {
    bool is_absent = false;
    std::optional<std::string> tag{};

    [[nodiscard]] bool is_set() const { return is_absent || tag; }

    [[noreturn]] void fail(std::string_view path) const {
        throw tag ? Error(ErrorKind::conflict, path, "another writer has replaced or removed the file")
                  : Error(ErrorKind::already_exists, path, "the file already exists");
    }
};

inline constexpr const char* writer_key = "dredge-writer";

/// When a reply is lost, the retry collides with our own first try. So each write leaves an id of its own in the
/// object's metadata, which tells that apart from another writer's file.
inline std::string new_writer_id() { return random_hex(32); }

[[noreturn]] inline void throw_name_taken(std::string_view path) { Condition{.is_absent = true}.fail(path); }

[[noreturn]] inline void throw_no_such_file(std::string_view path) {
    throw Error(ErrorKind::not_found, path, "there is no such file");
}

/// Ends a move whose copy is in place.
inline void require_original_gone(const Removal& result, std::string_view source) {
    if (result.outcome == Removal::Outcome::failed) {
        throw Error(ErrorKind::io, source, "copied, but cannot delete the original: " + result.error);
    }
}

}  // namespace dredge::detail
