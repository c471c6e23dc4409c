#pragma once

#include <dredge/fs/aws_options.hpp>
#include <dredge/iceberg/rest_options.hpp>

#include <string>

// REST catalogs behind AWS's signatures. These need the component `iceberg_aws`.
namespace dredge::iceberg {

/// `options`, with each request signed by SigV4 for `service`: "glue", "s3tables", or a gateway's "execute-api".
/// The first two get their own limits too.
[[nodiscard]] RestOptions with_sigv4(RestOptions options, const std::string& service, const AwsOptions& aws = {});

/// `options`, for the S3 Tables bucket with that ARN. Throws `invalid_argument` for another kind of ARN.
[[nodiscard]] RestOptions for_table_bucket(RestOptions options, const std::string& arn, AwsOptions aws = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/aws_rest.hpp>
#endif
