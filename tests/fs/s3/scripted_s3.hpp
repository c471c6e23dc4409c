#pragma once

#include <dredge/fs/s3.hpp>

#include "support/scripted_server.hpp"

namespace dredge::test {

struct ScriptedS3 : ScriptedServer {
    static constexpr std::size_t part_bytes = std::size_t{5} << 20U;

    using ScriptedServer::ScriptedServer;

    [[nodiscard]] S3Options options() const {
        return {.endpoint = url(),
                .region = "us-east-1",
                .access_key_id = "dummy",
                .secret_access_key = "dummy",
                .max_attempts = 2,
                .part_bytes = part_bytes,
                .clock = AnyClock(ManualClock{}),
                .copy_bytes = part_bytes};
    }
    [[nodiscard]] S3Fs fs() const { return S3Fs(options()); }

    static std::string error(int status, const std::string& code) {
        return reply(status, "<Error><Code>" + code + "</Code><Message>scripted</Message></Error>");
    }

    static std::string stored() { return reply(200, "", "ETag: \"e\"\r\n"); }

    static std::string upload_started() {
        return reply(200, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>");
    }
};

using S3 = ScriptedS3;

}  // namespace dredge::test
