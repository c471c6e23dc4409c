#pragma once

#include <dredge/fs/detail/object/range.hpp>
#include <dredge/fs/detail/s3/connection.hpp>

#include <aws/s3/model/GetObjectRequest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

struct S3Read : TaggedFile {
    bool is_versioned = false;
};

inline S3Read read_object(S3Connection& s3, std::string_view path, ByteRange range) {
    auto request = S3Path(path).request<Aws::S3::Model::GetObjectRequest>();
    const ServedRange wanted(range);
    if (!wanted.is_whole()) {
        request.SetRange(wanted.header());
    }
    auto outcome = s3.send(&S3Connection::Client::GetObject, request);
    if (!outcome.IsSuccess() && has_status(outcome.GetError(), S3Status::REQUESTED_RANGE_NOT_SATISFIABLE)) {
        return {};
    }
    const auto reply = result_of(outcome, "read", path);
    // A chunked reply has no Content-Length. The SDK has written all of the body to this stream.
    const auto received = static_cast<std::uint64_t>(std::max<std::streamoff>(reply.GetBody().tellp(), 0));
    wanted.require_served(path, reply.GetContentRange(), received);
    std::string bytes(std::min(received, range.length), '\0');
    if (std::cmp_less(received, reply.GetContentLength()) ||
        !reply.GetBody().read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) {
        throw Error(ErrorKind::io, path, "cannot read: the reply was cut short");
    }

    return {{.content = std::move(bytes), .tag = reply.GetETag()},
            !reply.GetVersionId().empty() && reply.GetVersionId() != "null"};
}

}  // namespace dredge::detail
