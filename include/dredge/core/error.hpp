#pragma once

#include <dredge/core/detail/secrets.hpp>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace dredge {

enum class ErrorKind {
    io,                ///< Storage or the network failed. A write may have taken effect.
    not_found,         ///< A file, table or version does not exist.
    already_exists,    ///< A name that had to be free was taken.
    corrupt,           ///< Stored bytes do not follow their format.
    limit_exceeded,    ///< Input is larger or deeper than a documented limit.
    invalid_argument,  ///< The caller asked for something that makes no sense.
    unsupported,       ///< Valid input uses a feature or version that Dredge does not know.
    refused,           ///< Going on could lose data.
    conflict,          ///< Another writer or job was there first; nothing was changed.
    unknown_outcome,   ///< A commit may or may not have landed; nothing was deleted.
    cancelled,         ///< The caller asked to stop.
};

[[nodiscard]] constexpr std::string_view to_string(ErrorKind kind) {
    switch (kind) {
        case ErrorKind::io: return "io";
        case ErrorKind::not_found: return "not_found";
        case ErrorKind::already_exists: return "already_exists";
        case ErrorKind::corrupt: return "corrupt";
        case ErrorKind::limit_exceeded: return "limit_exceeded";
        case ErrorKind::invalid_argument: return "invalid_argument";
        case ErrorKind::unsupported: return "unsupported";
        case ErrorKind::refused: return "refused";
        case ErrorKind::conflict: return "conflict";
        case ErrorKind::unknown_outcome: return "unknown_outcome";
        case ErrorKind::cancelled: return "cancelled";
    }
    return "unknown";
}

/// The one exception type of Dredge. `what()` is "<path>: <message>". URLs in both lose their passwords and signatures.
class Error : public std::runtime_error {
public:
    /// `path` is the file concerned, or empty. `message` says what is wrong and what to do.
    Error(ErrorKind kind, std::string_view path, std::string message)
        : Error(detail::without_secrets(path), detail::without_secrets(std::exchange(message, {})), kind) {}

    /// An `io` error from a store that answered, and denied access.
    [[nodiscard]] static Error denied(std::string_view path, std::string message) {
        Error error(ErrorKind::io, path, std::move(message));
        error.is_denied_ = true;
        return error;
    }

    [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
    [[nodiscard]] const std::string& path() const noexcept { return path_; }
    [[nodiscard]] const std::string& message() const noexcept { return message_; }
    [[nodiscard]] bool is_denied() const noexcept { return is_denied_; }

private:
    Error(std::string path, std::string message, ErrorKind kind)
        : std::runtime_error(path.empty() ? message : path + ": " + message),
          kind_(kind),
          path_(std::move(path)),
          message_(std::move(message)) {}

    ErrorKind kind_;
    std::string path_;
    std::string message_;
    bool is_denied_ = false;
};

}  // namespace dredge
