#pragma once

#include <dredge/core/detail/text.hpp>

#include <algorithm>
#include <array>
#include <string_view>

// The names that other tools give to the settings of a store. Each list is of words with one space between them.
namespace dredge::detail {

struct StorageKey {
    std::string_view meaning;
    std::string_view names;
};

/// The meaning is Iceberg's key, or one in its style.
inline constexpr auto other_storage_names = std::to_array<StorageKey>({
    {"s3.endpoint", "aws_endpoint_url aws_endpoint_url_s3 aws_endpoint endpoint_url"},
    {"s3.region", "aws_region region"},
    {"client.region", "aws_default_region default_region"},
    {"s3.access-key-id", "aws_access_key_id access_key_id"},
    {"s3.secret-access-key", "aws_secret_access_key secret_access_key"},
    {"s3.session-token", "aws_session_token aws_token session_token"},
    {"s3.force-virtual-addressing", "aws_virtual_hosted_style_request virtual_hosted_style_request"},
    {"s3.addressing-style", "aws_s3_addressing_style"},
    {"s3.path-style-access", ""},
    {"s3.sse.type", "aws_server_side_encryption server_side_encryption"},
    {"s3.sse.key", "aws_sse_kms_key_id sse_kms_key_id"},
    {"s3.ca-bundle", "aws_ca_bundle"},
    {"client.access-key-id", ""},
    {"client.secret-access-key", ""},
    {"client.session-token", ""},
    {"adls.account-name", "azure_storage_account_name azure_storage_account account_name"},
    {"adls.account-key",
     "azure_storage_account_key azure_storage_access_key azure_storage_master_key azure_storage_key account_key "
     "access_key master_key"},
    {"adls.connection-string", "azure_storage_connection_string connection_string"},
    {"adls.sas-token", "azure_storage_sas_token azure_storage_sas_key sas_token sas_key"},
    {"adls.token", "azure_storage_token bearer_token"},
    {"adls.endpoint", "azure_storage_endpoint azure_endpoint"},
    {"adls.tenant-id", "azure_storage_tenant_id azure_tenant_id tenant_id azure_storage_authority_id authority_id"},
    {"adls.client-id", "azure_storage_client_id azure_client_id client_id"},
    {"adls.client-secret", "azure_storage_client_secret azure_client_secret client_secret"},
    {"gcs.credentials-file",
     "google_service_account google_service_account_path service_account service_account_path "
     "google_application_credentials application_credentials"},
    {"gcs.credentials", "google_service_account_key service_account_key"},
    {"gcs.oauth2.token", "google_bearer_token"},
    {"gcs.service.host", "google_base_url"},
    {"gcs.no-auth", "google_skip_signature"},
    {"gcs.user-project", ""},
    // These two mean the same for each store that has such a setting.
    {"endpoint", ""},
    {"token", ""},
});

/// They tune a client, or ask for what Dredge does anyway.
inline constexpr std::string_view idle_storage_names =
    "allow_http aws_allow_http azure_allow_http azure_storage_use_http aws_s3_allow_unsafe_rename conditional_put "
    "aws_conditional_put copy_if_not_exists aws_copy_if_not_exists aws_ec2_metadata_disabled azure_use_azure_cli "
    "use_azure_cli timeout connect_timeout pool_idle_timeout pool_max_idle_per_host max_retries retry_timeout "
    "user_agent py-io-impl s3.connect-timeout s3.request-timeout s3.resolve-region gcs.project-id "
    "gcs.oauth2.token-expires-at";

/// The meaning is what to do instead.
inline constexpr auto unmet_storage_names = std::to_array<StorageKey>({
    {"set AWS_PROFILE in the environment", "aws_profile profile s3.profile-name client.profile-name"},
    {"name the role in a profile, or in AWS_ROLE_ARN with a web identity",
     "aws_role_arn aws_iam_role_arn role_arn s3.role-arn client.role-arn"},
    {"set HTTPS_PROXY in the environment", "proxy_url s3.proxy-uri"},
    {"certificates are always checked; name yours in SSL_CERT_FILE",
     "allow_invalid_certificates aws_allow_invalid_certificates"},
    {"Dredge takes no such lock, so leave it out, and commit only while those writers are stopped",
     "aws_s3_locking_provider delta_dynamo_table_name"},
    {"give the emulator's connection string", "azure_storage_use_emulator use_emulator"},
    {"Dredge signs every request", "aws_skip_signature skip_signature s3.anonymous s3.signer"},
    {"Dredge cannot use a customer-supplied key", "aws_sse_customer_key_base64 gcs.encryption-key"},
});

inline bool has_word(std::string_view words, std::string_view word) {
    return !word.empty() && std::ranges::count(split(words, ' '), word) != 0;
}

}  // namespace dredge::detail
