#include <dredge/fs/storage_options.hpp>

#include "support/support.hpp"

namespace dredge::test {
namespace {

TEST_CASE("deltalake's and PyIceberg's keys give the same options") {
    for (const StoreProperties& given : {StoreProperties{{"AWS_ENDPOINT_URL", "http://store"},
                                                         {"aws_access_key_id", "id"},
                                                         {"Secret_Access_Key", "secret"},
                                                         {"AWS_SESSION_TOKEN", "token"},
                                                         {"AWS_DEFAULT_REGION", "us-east-1"},
                                                         {"AWS_REGION", "eu-west-1"},
                                                         {"AWS_VIRTUAL_HOSTED_STYLE_REQUEST", "True"},
                                                         {"aws_server_side_encryption", "aws:kms"},
                                                         {"AWS_ALLOW_HTTP", "true"}},
                                         StoreProperties{{"s3.endpoint", "http://store"},
                                                         {"client.access-key-id", "id"},
                                                         {"client.secret-access-key", "secret"},
                                                         {"client.session-token", "token"},
                                                         {"client.region", "eu-west-1"},
                                                         {"s3.force-virtual-addressing", "true"},
                                                         {"s3.sse.type", "kms"}}}) {
        const S3Options s3 = parse_storage_options(given).s3;
        CHECK((s3.endpoint == "http://store" && s3.region == "eu-west-1" && s3.encryption == "kms"));
        CHECK((s3.access_key_id == "id" && s3.secret_access_key == "secret" && s3.session_token == "token"));
        CHECK(s3.path_style == false);
    }

    const StorageOptions others = parse_storage_options({{"account_name", "lake"},
                                                         {"AZURE_TENANT_ID", "tenant"},
                                                         {"adls.client-id", "client"},
                                                         {"client_secret", "secret"},
                                                         {"endpoint", "http://store"},
                                                         {"service_account_key", "{}"},
                                                         {"gcs.service.host", "http://gcs"}});
    CHECK((others.azure.account == "lake" && others.azure.endpoint == "http://store"));
    CHECK((others.azure.tenant_id == "tenant" && others.azure.client_secret == "secret"));
    CHECK((others.gcs.credentials == "{}" && others.gcs.endpoint == "http://gcs"));
}

TEST_CASE("a storage option that would be misread is an error, which never shows a value") {
    const auto kind_of = [](const StoreProperties& given) {
        const Error error = error_of([&] { return parse_storage_options(given); });
        CHECK_FALSE(mentions(error, "hush"));
        return error.kind();
    };
    CHECK(kind_of({{"AWS_ENDPIONT_URL", "hush"}}) == ErrorKind::invalid_argument);
    CHECK(kind_of({{"", "hush"}}) == ErrorKind::invalid_argument);
    CHECK(kind_of({{"AWS_SECRET_ACCESS_KEY", "hush"}}) == ErrorKind::invalid_argument);
    CHECK(kind_of({{"azure_client_secret", "hush"}}) == ErrorKind::invalid_argument);
    CHECK(kind_of({{"s3.endpoint", "hush"}, {"AWS_ENDPOINT_URL", "hush too"}}) == ErrorKind::invalid_argument);
    CHECK(kind_of({{"s3.path-style-access", "hush"}}) == ErrorKind::invalid_argument);
    CHECK(kind_of({{"AWS_S3_LOCKING_PROVIDER", "hush"}}) == ErrorKind::unsupported);
    CHECK(kind_of({{"AWS_PROFILE", "hush"}}) == ErrorKind::unsupported);
}

}  // namespace
}  // namespace dredge::test
