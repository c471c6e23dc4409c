#pragma once

#include <dredge/properties/detail/names.hpp>
#include <dredge/table/json.hpp>

#include <httplib.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <zlib.h>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::properties::detail {

// Clients live in real time, whatever the store's clock says.
using Timer = std::chrono::steady_clock;
using Instant = Timer::time_point;

inline constexpr const char* json_type = "application/json";

/// Checks Basic credentials. It compares digests, so that the time taken tells nothing, not even a length.
class BasicAuthenticator {
public:
    BasicAuthenticator(std::string_view user, std::string_view password)
        : user_(digest(user)), password_(digest(password)) {
        if (user.empty() || password.empty() || user.find(':') != std::string_view::npos) {
            reject("the server needs a user name without a colon, and a password");
        }
    }

    /// Nothing if the header is right, and otherwise ATSD's text for the failure.
    [[nodiscard]] std::optional<std::string> refusal(std::string_view header) const {
        constexpr std::string_view scheme = "basic ";
        if (dredge::detail::lower_case(header.substr(0, scheme.size())) != scheme) {
            return "Basic authentication is required";
        }
        const std::string pair = decode_base64(trim(header.substr(scheme.size())));
        const auto colon = std::min(pair.find(':'), pair.size());
        const bool knows_user = equal(digest(pair.substr(0, colon)), user_);
        const bool knows_password = equal(digest(pair.substr(std::min(colon + 1, pair.size()))), password_);
        if (knows_user && knows_password) {
            return std::nullopt;
        }
        return knows_user ? "code 03" : "code 02";
    }

private:
    using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

    static Digest digest(std::string_view text) {
        Digest result{};
        if (::SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), result.data()) == nullptr) {
            throw Error(ErrorKind::io, "", "OpenSSL cannot compute SHA-256");
        }
        return result;
    }

    static bool equal(const Digest& left, const Digest& right) {
        return ::CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
    }

    /// Empty if it is malformed.
    static std::string decode_base64(std::string_view text) {
        std::string bytes(text.size(), '\0');
        int size =
            ::EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                              reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
        while (dredge::detail::take_suffix(text, "=")) {
            --size;
        }
        bytes.resize(static_cast<std::size_t>(std::max(size, 0)));
        return bytes;
    }

    Digest user_;
    Digest password_;
};

[[noreturn]] inline void throw_body_too_large(std::size_t max_bytes) {
    throw Error(ErrorKind::limit_exceeded, "",
                "the body is larger than the limit of " + std::to_string(max_bytes) + " bytes; split the request");
}

/// Stops as soon as the output passes `max_bytes`.
inline std::string gunzip(std::string& packed, std::size_t max_bytes) {
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, ::inflateEnd);
    stream.next_in = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(packed.size());
    std::string body;
    std::array<char, 16 << 10> chunk{};
    while (true) {
        stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
        stream.avail_out = chunk.size();
        const int result = ::inflate(&stream, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END) {
            reject("the body is not whole gzip data");
        }
        body.append(chunk.data(), chunk.size() - stream.avail_out);
        if (body.size() > max_bytes) {
            throw_body_too_large(max_bytes);
        }
        if (result == Z_STREAM_END) {
            if (stream.avail_in == 0) {
                return body;
            }
            ::inflateReset(&stream);  // Another gzip member follows.
        }
    }
}

inline std::string read_body(const httplib::Request& request, const httplib::ContentReader& reader,
                             std::size_t max_bytes) {
    const std::string encoding = dredge::detail::lower_case(trim(request.get_header_value("Content-Encoding")));
    const bool is_gzip = encoding == "gzip" || encoding == "x-gzip";
    if (!is_gzip && !encoding.empty() && encoding != "identity") {
        throw Error(ErrorKind::unsupported, "",
                    "Content-Encoding " + in_quotes(encoding) + " is unsupported; use gzip");
    }
    if (request.get_header_value_u64("Content-Length") > max_bytes) {
        throw_body_too_large(max_bytes);
    }
    // httplib hands over the raw bytes only without these headers. It owns the request as a mutable object.
    auto& headers = const_cast<httplib::Headers&>(request.headers);
    headers.erase("Content-Encoding");
    headers.erase("Content-Type");
    std::string body;
    bool too_large = false;
    const bool whole = reader([&](const char* bytes, std::size_t size) {
        too_large = too_large || size > max_bytes - body.size();
        body.append(bytes, too_large ? 0 : size);
        return true;  // The rest is read and dropped, so that it is never taken for the next request.
    });
    if (too_large) {
        throw_body_too_large(max_bytes);
    }
    if (!whole) {
        reject("the body was cut short");
    }
    return is_gzip ? gunzip(body, max_bytes) : std::move(body);
}

inline void set_error(httplib::Response& response, int status, const std::string& message) {
    response.status = status;
    response.set_content(format_json({{"error", (status == 400 ? "IllegalArgumentException: " : "") + message}}),
                         json_type);
}

inline int status_for(ErrorKind kind) {
    switch (kind) {
        case ErrorKind::invalid_argument:
        case ErrorKind::unsupported: return 400;
        case ErrorKind::limit_exceeded: return 413;
        case ErrorKind::cancelled: return 503;
        default: return 500;
    }
}

}  // namespace dredge::properties::detail
