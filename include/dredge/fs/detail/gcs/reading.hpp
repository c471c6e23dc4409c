#pragma once

#include <dredge/fs/detail/gcs/connection.hpp>
#include <dredge/fs/detail/object/conditions.hpp>
#include <dredge/fs/detail/object/range.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

inline KeyPage list_gcs_page(const GcsObject& folder, const KeyQuery& query) {
    const std::string prefix = key_prefix(folder.key);
    // It must be valid UTF-8, and inside a folder it would hide that.
    std::string_view from = query.from;
    const auto is_plain = [](char byte) { return byte != '/' && static_cast<unsigned char>(byte) < 0x80; };
    from = query.is_flat ? from : take_while(from, is_plain);
    const HttpReply reply =
        folder.send({.url = folder.bucket_url() + "/o?" +
                            url_encoded({{"prefix", prefix + query.prefix},
                                         {"delimiter", query.is_flat ? "" : "/"},
                                         {"startOffset", from.empty() ? "" : prefix + std::string(from)},
                                         {"pageToken", query.token},
                                         {"maxResults", "1000"},
                                         {"fields", "kind,items(name,size,timeCreated),prefixes,nextPageToken"},
                                         {"prettyPrint", "false"}})});
    const nlohmann::json listing = reply.json();
    if (!reply.is_success()) {
        folder.fail("list", reply);
    }
    if (text_in(listing, "kind") != "storage#objects") {
        throw Error(ErrorKind::io, folder.path(), "cannot list: the reply is not a listing");
    }
    KeyPage page{.token = text_in(listing, "nextPageToken")};
    for (const nlohmann::json& object : member_in(listing, "items")) {
        page.entries.push_back(
            gcs_file_info(folder.path(), key_below(prefix, text_in(object, "name"), folder.path()), object));
    }
    for (const nlohmann::json& child : member_in(listing, "prefixes")) {
        page.entries.push_back(
            {.name = key_below(prefix, child.is_string() ? child.get<std::string>() : "", folder.path()),
             .kind = FileKind::folder});
    }
    return page;
}

inline TaggedFile read_gcs_object(const GcsObject& source, ByteRange range) {
    const ServedRange wanted(range);
    // Otherwise the store inflates a file that is marked as gzip, and ignores the range.
    HttpRequest request{.url = source.url() + "?alt=media", .headers = {{"Accept-Encoding", "gzip"}}};
    if (!wanted.is_whole()) {
        request.headers.emplace("Range", wanted.header());
    }
    HttpReply reply = source.send(request);
    if (reply.status == 416) {
        return {};
    }
    if (source.is_missing(reply.status)) {
        throw_no_such_file(source.path());
    }
    if (!reply.is_success()) {
        source.fail("read", reply);
    }
    wanted.require_served(source.path(), reply.header("Content-Range"), reply.body.size());
    reply.body.resize(std::min<std::uint64_t>(reply.body.size(), range.length));
    return {.content = std::move(reply.body), .tag = reply.header("X-Goog-Generation")};
}

}  // namespace dredge::detail
