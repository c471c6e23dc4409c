#pragma once

#include <dredge/fs/location.hpp>
#include <dredge/fs/posix.hpp>

#ifdef DREDGE_WITH_S3
#include <dredge/fs/s3.hpp>
#endif

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace dredge {

/// Opens a path, a `file://` URL or an `s3://` URL, with or without a final slash.
///
/// A local path comes back absolute, with links resolved as far as it exists. S3 takes the standard
/// AWS settings, and is there when the program links `dredge::s3`. Other schemes are refused.
[[nodiscard]] inline Location open_location(std::string_view text) {
    if (text.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "the path is empty; write '.' for the current folder");
    }
    const detail::Uri uri = detail::parse_uri(text);
    if (uri.scheme.empty()) {
        const bool is_url = !detail::scheme_of(text).empty();
        const std::string local = is_url ? detail::percent_decode(uri.path) : std::string(text);
        std::error_code error;
        const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(local), error);
        if (error) {
            detail::throw_system_error("resolve the path", local, error.value());
        }
        return {AnyFs(PosixFs{}), std::string(detail::without_final_slashes(resolved.native()))};
    }
    if (uri.scheme != "s3") {
        throw Error(ErrorKind::invalid_argument, text, "only local paths, file:// and s3:// are supported");
    }
    if (uri.authority.empty()) {
        throw Error(ErrorKind::invalid_argument, text, "the URL has no bucket; write s3://bucket/folder");
    }
#ifdef DREDGE_WITH_S3
    const std::string_view bucket_and_key = text.substr(text.find("//") + 2);
    return {AnyFs(S3Fs{}), "s3://" + std::string(detail::without_final_slashes(bucket_and_key))};
#else
    throw Error(ErrorKind::unsupported, text, "this build has no S3 support; build it with the AWS SDK");
#endif
}

}  // namespace dredge
