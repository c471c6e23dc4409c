#pragma once

#include <dredge/fs/detail/object/range.hpp>
#include <dredge/fs/detail/s3/connection.hpp>

#include <aws/core/http/HttpResponse.h>
#include <aws/s3/model/GetObjectRequest.h>

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

struct S3Read : TaggedFile {
    bool is_versioned = false;
};

/// A buffer that grew by itself would be copied often, and end up to twice as large.
inline void make_room(std::stringbuf& body, const Aws::Http::HttpResponse& reply) {
    constexpr std::size_t most_bytes = std::size_t{64} << 20U;
    if (body.view().empty() && reply.HasHeader(Aws::Http::CONTENT_LENGTH_HEADER)) {
        const auto stated = parse_integer<std::size_t>(reply.GetHeader(Aws::Http::CONTENT_LENGTH_HEADER));
        std::string room;
        room.reserve(std::min(stated.value_or(0), most_bytes));
        body.str(std::move(room));
    }
}

inline S3Read read_object(S3Connection& s3, std::string_view path, ByteRange range) {
    auto request = S3Path(path).request<Aws::S3::Model::GetObjectRequest>();
    const ServedRange wanted(range);
    if (!wanted.is_whole()) {
        request.SetRange(wanted.header());
    }
    // So that the bytes can be moved out.
    std::stringbuf body;
    request.SetResponseStreamFactory([&] {
        body.str("");
        return Aws::New<Aws::IOStream>("dredge", &body);
    });
    request.SetHeadersReceivedEventHandler(
        [&](const Aws::Http::HttpRequest* /*sent*/, Aws::Http::HttpResponse* reply) { make_room(body, *reply); });
    auto outcome = s3.send(&S3Connection::Client::GetObject, request);
    if (!outcome.IsSuccess() && has_status(outcome.GetError(), S3Status::REQUESTED_RANGE_NOT_SATISFIABLE)) {
        return {};
    }
    const auto reply = result_of(outcome, "read", path);
    std::string bytes = std::move(body).str();
    wanted.require_served(path, reply.GetContentRange(), bytes.size());
    if (std::cmp_less(bytes.size(), reply.GetContentLength())) {
        throw Error(ErrorKind::io, path, "cannot read: the reply was cut short");
    }
    bytes.resize(std::min<std::uint64_t>(bytes.size(), range.length));
    return {{.content = std::move(bytes), .tag = reply.GetETag()},
            !reply.GetVersionId().empty() && reply.GetVersionId() != "null"};
}

}  // namespace dredge::detail
