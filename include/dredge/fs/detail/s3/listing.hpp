#pragma once

#include <dredge/fs/detail/object/pages.hpp>
#include <dredge/fs/detail/s3/connection.hpp>

#include <aws/s3/model/ListObjectsV2Request.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::detail {

/// S3 starts after a key and we start at one. This key is valid UTF-8, has no part that a store could take for ".", and
/// is a little too early.
inline std::string key_just_before(std::string_view from) {
    const std::string_view plain = take_while(from, [](char letter) { return letter >= ' ' && letter < '\x7F'; });
    if (plain.empty() || plain.find("//") != std::string_view::npos || plain.find("./") != std::string_view::npos) {
        return {};
    }
    std::string key(plain.substr(0, plain.size() - 1));
    if (plain.back() > '0') {
        return key + static_cast<char>(plain.back() - 1) + "\U0010FFFF";
    }
    return key.erase(key.find_last_not_of("./") + 1);
}

/// The SDK would parse each page twice, first to look for an error in it. Such a page is found to be no listing.
struct S3ListRequest : Aws::S3::Model::ListObjectsV2Request {
    bool HasEmbeddedError(Aws::IOStream& /*body*/, const Aws::Http::HeaderValueCollection& /*headers*/) const override {
        return false;
    }
};

inline KeyPage list_s3_page(S3Connection& s3, std::string_view folder, const KeyQuery& query) {
    const S3Path target(folder);
    if (target.bucket.ends_with("--x-s3") || target.bucket.ends_with("--xa-s3")) {
        throw Error(ErrorKind::unsupported, folder, "cannot list: a directory bucket gives its keys in no order");
    }
    const std::string prefix = key_prefix(target.key);
    S3ListRequest request;
    // XML cannot carry every character that a key can.
    request.WithBucket(target.bucket)
        .WithPrefix(prefix + query.prefix)
        .WithEncodingType(Aws::S3::Model::EncodingType::url);
    if (!query.is_flat) {
        request.SetDelimiter("/");
    }
    if (!query.token.empty()) {
        request.SetContinuationToken(query.token);
    } else if (const std::string start = key_just_before(query.from);
               !start.empty() && start.starts_with(query.prefix)) {
        request.SetStartAfter(prefix + start);
    }
    const auto reply = result_of(s3.send(&S3Connection::Client::ListObjectsV2, request), "list", folder);
    // The SDK takes an empty body, or any other XML, for a listing of nothing.
    if (reply.GetName().empty() && reply.GetContents().empty() && reply.GetCommonPrefixes().empty() &&
        !reply.GetIsTruncated()) {
        throw Error(ErrorKind::io, folder, "cannot list: the reply is not a listing");
    }
    if (reply.GetIsTruncated() && reply.GetNextContinuationToken().empty()) {
        throw_cut_short(folder);
    }
    const auto name_of = [&](std::string key) {
        if (reply.GetEncodingType() == Aws::S3::Model::EncodingType::url) {
            std::ranges::replace(key, '+', ' ');
            key = percent_decode(key);
        }
        return key_below(prefix, key, folder);
    };
    KeyPage page{.token = reply.GetIsTruncated() ? reply.GetNextContinuationToken() : ""};
    page.entries.reserve(reply.GetContents().size() + reply.GetCommonPrefixes().size());
    for (const auto& object : reply.GetContents()) {
        const bool is_dated = object.LastModifiedHasBeenSet() && object.GetLastModified().WasParseSuccessful();
        const Time modified{Duration{object.GetLastModified().Millis()}};
        page.entries.push_back(listed_object(folder, name_of(object.GetKey()),
                                             static_cast<std::uint64_t>(object.GetSize()),
                                             is_dated ? std::optional(modified) : std::nullopt));
    }
    for (const auto& child : reply.GetCommonPrefixes()) {
        page.entries.push_back({.name = name_of(child.GetPrefix()), .kind = FileKind::folder});
    }
    return page;
}

}  // namespace dredge::detail
