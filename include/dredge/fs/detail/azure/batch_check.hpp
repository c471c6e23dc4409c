#pragma once

#include <azure/core/http/policies/policy.hpp>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace dredge::detail {

/// Throws unless the reply to a batch answers each of its parts. On one that does not, the SDK ends the process.
class AzureBatchCheck : public Azure::Core::Http::Policies::HttpPolicy {
public:
    /// For the call that submits a batch of that many parts.
    [[nodiscard]] static Azure::Core::Context expecting(std::size_t parts) {
        return Azure::Core::Context().WithValue(parts_key(), std::size_t{parts});
    }

    [[nodiscard]] std::unique_ptr<HttpPolicy> Clone() const override { return std::make_unique<AzureBatchCheck>(); }

    std::unique_ptr<Azure::Core::Http::RawResponse> Send(Azure::Core::Http::Request& request,
                                                         Azure::Core::Http::Policies::NextHttpPolicy next,
                                                         const Azure::Core::Context& context) const override {
        auto reply = next.Send(request, context);
        std::size_t parts = 0;
        if (request.GetMethod() == Azure::Core::Http::HttpMethod::Post && context.TryGetValue(parts_key(), parts) &&
            reply->GetStatusCode() == Azure::Core::Http::HttpStatusCode::Accepted) {
            if (const auto stream = reply->ExtractBodyStream()) {
                reply->SetBody(stream->ReadToEnd(context));
            }
            require_answers(*reply, parts);
            reply->SetBodyStream(std::make_unique<Azure::Core::IO::MemoryBodyStream>(reply->GetBody()));
        }
        return reply;
    }

private:
    static const Azure::Core::Context::Key& parts_key() {
        static const Azure::Core::Context::Key key;
        return key;
    }

    static void require_answers(const Azure::Core::Http::RawResponse& reply, std::size_t parts) {
        constexpr std::string_view multipart = "multipart/mixed; boundary=";
        const auto type = reply.GetHeaders().find("Content-Type");
        const std::string body(reply.GetBody().begin(), reply.GetBody().end());
        bool is_whole = type != reply.GetHeaders().end() && type->second.starts_with(multipart) &&
                        body.find("--" + type->second.substr(multipart.size()) + "--") != std::string::npos;
        for (std::size_t i = 0; i < parts && is_whole; ++i) {
            is_whole = body.find("Content-ID: " + std::to_string(i) + "\r\n") != std::string::npos;
        }
        if (!is_whole) {
            throw std::runtime_error("the store did not answer each part of the batch");
        }
    }
};

}  // namespace dredge::detail
