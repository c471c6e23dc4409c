#pragma once

#include <dredge/core/error.hpp>

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::detail {

inline std::string base64(std::string_view bytes) {
    std::string text((4 * ((bytes.size() + 2) / 3)) + 1, '\0');
    text.resize(static_cast<std::size_t>(::EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                                           reinterpret_cast<const unsigned char*>(bytes.data()),
                                                           static_cast<int>(bytes.size()))));
    return text;
}

inline std::string base64_url(std::string_view bytes) {
    return replaced(replaced(replaced(base64(bytes), "+", "-"), "/", "_"), "=", "");
}

using DigestContext = std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>;

/// The checksum against which the store checks an upload.
class Md5 {
public:
    Md5() : is_available_(::EVP_DigestInit_ex(context_.get(), ::EVP_md5(), nullptr) == 1) {}

    void add(std::string_view bytes) {
        is_available_ = is_available_ && ::EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1;
    }

    /// In base64. Empty where OpenSSL is set to forbid MD5.
    [[nodiscard]] std::string finish() {
        std::array<unsigned char, 16> digest{};
        const bool is_made = is_available_ && ::EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1;
        return is_made ? base64({reinterpret_cast<const char*>(digest.data()), digest.size()}) : "";
    }

private:
    DigestContext context_{::EVP_MD_CTX_new(), ::EVP_MD_CTX_free};
    bool is_available_;
};

/// RS256. Nothing if `pem` is no private key.
inline std::optional<std::string> rsa_signature(std::string_view text, std::string_view pem) {
    const std::unique_ptr<BIO, int (*)(BIO*)> source(::BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                     ::BIO_free);
    std::array<char, 1> no_password{};
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
        ::PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, no_password.data()), ::EVP_PKEY_free);
    const DigestContext context(::EVP_MD_CTX_new(), ::EVP_MD_CTX_free);
    if (!key || ::EVP_DigestSignInit(context.get(), nullptr, ::EVP_sha256(), nullptr, key.get()) != 1) {
        return std::nullopt;
    }
    auto length = static_cast<std::size_t>(::EVP_PKEY_size(key.get()));
    std::string signature(length, '\0');
    const int result = ::EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &length,
                                        reinterpret_cast<const unsigned char*>(text.data()), text.size());
    return result == 1 ? std::optional(signature.substr(0, length)) : std::nullopt;
}

}  // namespace dredge::detail
