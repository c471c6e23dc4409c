#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/fs/detail/aws/service.hpp>
#include <dredge/iceberg/catalogs/aws_rest.hpp>
#include <dredge/iceberg/detail/common.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

DREDGE_INLINE RestOptions with_sigv4(RestOptions options, const std::string& service, const AwsOptions& aws) {
    options.sign = [signer = std::make_shared<detail::AwsService>(service, aws)](const RestRequest& request) {
        return signer->sign(request.is_post, request.url, request.headers, request.body);
    };
    if (service == "glue" || service == "s3tables") {
        options.has_one_level = true;
        // Asked for credentials, Glue refuses every table that Lake Formation does not govern.
        options.properties.try_emplace("header.X-Iceberg-Access-Delegation");
    }
    if (service == "s3tables") {
        options.bans = table_bucket_bans();
    }
    return options;
}

DREDGE_INLINE RestOptions for_table_bucket(RestOptions options, const std::string& arn, AwsOptions aws) {
    const std::vector<std::string_view> parts = detail::split(arn, ':');
    if (parts.size() != 6 || parts[0] != "arn" || parts[2] != "s3tables" || !detail::is_region(parts[3]) ||
        !parts[5].starts_with("bucket/") || std::ranges::count(parts[5], '/') != 1) {
        throw Error(ErrorKind::invalid_argument, "",
                    detail::in_quotes(arn) + " is not like arn:aws:s3tables:REGION:ACCOUNT:bucket/NAME");
    }
    aws.region = parts[3];
    detail::start_aws_sdk();
    options.url = join_path(aws.endpoint.empty() ? detail::aws_url("s3tables", aws.region) : aws.endpoint, "iceberg");
    options.warehouse = arn;
    options.properties.try_emplace("client.region", aws.region);
    if (options.ca_file.empty()) {
        options.ca_file = aws.ca_bundle.empty() ? detail::aws_setting("AWS_CA_BUNDLE", "ca_bundle") : aws.ca_bundle;
    }
    return with_sigv4(std::move(options), "s3tables", aws);
}

}  // namespace dredge::iceberg
