#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/fs/detail/azure/batch_check.hpp>
#include <dredge/fs/detail/azure/settings.hpp>
#include <dredge/fs/detail/certificates.hpp>
#include <dredge/fs/detail/object/path.hpp>

#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/client_secret_credential.hpp>
#include <azure/identity/default_azure_credential.hpp>
#include <azure/storage/blobs.hpp>
#include <azure/storage/files/datalake.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

namespace azure_blobs = Azure::Storage::Blobs;
namespace azure_files = Azure::Storage::Files::DataLake;

/// A request that failed for good. `status` is 0 if no proper reply came.
class AzureError : public Error {
public:
    AzureError(const Error& error, int reply_status, std::string reply_code)
        : Error(error), status(reply_status), code(std::move(reply_code)) {}

    /// Azure answers a false If-None-Match with 409.
    [[nodiscard]] bool is_condition_false() const {
        return code == "BlobAlreadyExists" || code == "PathAlreadyExists" || code == "ConditionNotMet" ||
               code == "TargetConditionNotMet" || (status == 412 && code.empty());
    }

    int status;
    std::string code;
};

inline std::optional<Time> time_from(const Azure::DateTime& date) {
    const Azure::DateTime epoch(1970);
    return date < epoch ? std::nullopt : std::optional(Time{std::chrono::floor<Duration>(date - epoch)});
}

/// With a hierarchical namespace a directory shows as such a blob. Hadoop leaves them on flat accounts too.
inline bool is_folder_blob(const Azure::Storage::Metadata& metadata) {
    const auto mark = metadata.find("hdi_isfolder");
    return mark != metadata.end() && lower_case(mark->second) == "true";
}

enum class Namespace { flat, hierarchical, unknown };

template <class Options>
Options with_system_certificates() {
    Azure::Core::Http::CurlTransportOptions transport;
    transport.CAInfo = system_certificates();
    Options options;
    options.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(transport);
    return options;
}

/// One container, and the way in which its requests are sent. Any thread may use it.
class AzureContainer {
public:
    using Identity = std::shared_ptr<Azure::Core::Credentials::TokenCredential>;

    /// `identity` is asked only if `access` has no secret.
    AzureContainer(const AzureAccess& access, const std::string& name, Retries retries,
                   const std::function<Identity()>& identity)
        : account_(access.account),
          service_(client_for<azure_blobs::BlobServiceClient, azure_blobs::BlobClientOptions>(access, access.blob_url,
                                                                                              identity)),
          blobs_(service_.GetBlobContainerClient(name)),
          files_(client_for<azure_files::DataLakeServiceClient, azure_files::DataLakeClientOptions>(
                     access, access.dfs_url, identity)
                     .GetFileSystemClient(name)),
          is_onelake_(access.blob_url.find(".fabric.microsoft.com") != std::string::npos),
          retries_(std::move(retries)) {}

    [[nodiscard]] const std::string& account() const { return account_; }
    [[nodiscard]] const azure_blobs::BlobServiceClient& service() const { return service_; }
    [[nodiscard]] const azure_blobs::BlobContainerClient& blobs() const { return blobs_; }
    [[nodiscard]] const azure_files::DataLakeFileSystemClient& files() const { return files_; }
    [[nodiscard]] const Retries& retries() const { return retries_; }
    [[nodiscard]] bool is_onelake() const { return is_onelake_; }

    /// Runs `request`, again while its failure may pass. Throws `AzureError`, or `cancelled` before the first try.
    template <class Request>
    auto send(std::string_view action, std::string_view path, Request request) const {
        require_not_stopped();
        for (std::int64_t retry = 0;; ++retry) {
            try {
                return request();
            } catch (const Azure::Core::RequestFailedException& failure) {
                const int status = static_cast<int>(failure.StatusCode);
                const bool may_pass = status == 0 || is_passing_failure(status);
                if (!may_pass || !retries_.wait(retry, is_throttling(status))) {
                    throw describe(action, path, failure);
                }
            } catch (const Error&) {
                throw;
            } catch (const std::exception& failure) {
                throw AzureError({ErrorKind::io, path, "cannot " + std::string(action) + ": " + failure.what()}, 0, "");
            }
        }
    }

    /// Nothing if there is no such blob.
    [[nodiscard]] std::optional<azure_blobs::Models::BlobProperties> properties(const std::string& key,
                                                                                std::string_view path) const {
        try {
            auto found = send("look up", path, [&] { return blobs_.GetBlobClient(key).GetProperties(); });
            note_version(found.Value.VersionId);
            if (found.RawResponse->GetHeaders().contains("x-ms-resource-type")) {
                is_hierarchical_ = true;
            }
            return std::move(found.Value);
        } catch (const AzureError& error) {
            if (error.kind() != ErrorKind::not_found) {
                throw;
            }
            return std::nullopt;
        }
    }

    /// A narrow token may not ask, but the blobs of a hierarchical namespace show it too.
    [[nodiscard]] Namespace kind_of_namespace(std::string_view path) const {
        if (is_hierarchical_ || is_onelake_) {
            return Namespace::hierarchical;
        }
        return namespace_.get("", [&] {
            try {
                const auto info = send("look up the account", path, [&] { return blobs_.GetAccountInfo().Value; });
                return info.IsHierarchicalNamespaceEnabled ? Namespace::hierarchical : Namespace::flat;
            } catch (const AzureError& error) {
                if (is_passing_failure(error.status)) {
                    throw;
                }
                return Namespace::unknown;
            }
        });
    }

    /// No request tells whether an account keeps versions, but its blobs then have ids for them.
    void note_version(const Azure::Nullable<std::string>& id) const {
        if (id.HasValue()) {
            has_versions_ = true;
        }
    }
    [[nodiscard]] bool has_versions() const { return has_versions_; }

    /// Only BlobNotFound means a missing file: a missing container, and a proxy with nothing behind it, answer 404 too.
    static AzureError describe(std::string_view action, std::string_view path,
                               const Azure::Core::RequestFailedException& failure) {
        const int status = static_cast<int>(failure.StatusCode);
        const std::string& code = failure.ErrorCode;
        const std::string text =
            status == 0 ? failure.what() : (failure.Message.empty() ? failure.ReasonPhrase : failure.Message);
        const std::string message = "cannot " + std::string(action) + ": " + (code.empty() ? "" : code + ": ") +
                                    text.substr(0, text.find('\n')) +
                                    (status == 0 ? "" : " (HTTP " + std::to_string(status) + ")");
        const bool is_missing = code == "BlobNotFound" || code == "PathNotFound" || code == "SourcePathNotFound";
        return {status == 403 ? Error::denied(path, message)
                              : Error(is_missing ? ErrorKind::not_found : ErrorKind::io, path, message),
                status, code};
    }

private:
    class GivenToken : public Azure::Core::Credentials::TokenCredential {
    public:
        explicit GivenToken(std::string token) : TokenCredential("GivenToken"), token_(std::move(token)) {}

        [[nodiscard]] Azure::Core::Credentials::AccessToken GetToken(
            const Azure::Core::Credentials::TokenRequestContext& /*request*/,
            const Azure::Core::Context& /*context*/) const override {
            return {.Token = token_, .ExpiresOn = Azure::DateTime(9000)};
        }

    private:
        std::string token_;
    };

    template <class Client, class Options>
    static Client client_for(const AzureAccess& access, const std::string& url,
                             const std::function<Identity()>& identity) {
        auto options = with_system_certificates<Options>();
        options.Retry.MaxRetries = 0;  // `send` retries, and heeds a stop.
        options.PerRetryPolicies.push_back(std::make_unique<AzureBatchCheck>());
        if (!access.sas_token.empty()) {
            return Client(url + "?" + access.sas_token, options);
        }
        if (!access.key.empty()) {
            return Client(url, std::make_shared<Azure::Storage::StorageSharedKeyCredential>(access.account, access.key),
                          options);
        }
        return Client(url, access.bearer_token.empty() ? identity() : std::make_shared<GivenToken>(access.bearer_token),
                      options);
    }

    std::string account_;
    azure_blobs::BlobServiceClient service_;
    azure_blobs::BlobContainerClient blobs_;
    azure_files::DataLakeFileSystemClient files_;
    bool is_onelake_;
    Retries retries_;
    mutable PerBucket<Namespace> namespace_;
    mutable std::atomic<bool> is_hierarchical_{false};
    mutable std::atomic<bool> has_versions_{false};
};

/// A path, and the container that it lies in.
struct AzureBlob {
    std::shared_ptr<const AzureContainer> container;
    std::string key;
    std::string path;

    [[nodiscard]] azure_blobs::BlockBlobClient client() const { return container->blobs().GetBlockBlobClient(key); }
    [[nodiscard]] AzureBlob below(std::string_view name) const {
        return {container, join_path(key, name), join_path(path, name)};
    }

    template <class Request>
    auto send(std::string_view action, Request request) const {
        return container->send(action, path, request);
    }

    /// Nothing for a directory.
    [[nodiscard]] std::optional<azure_blobs::Models::BlobProperties> file_properties() const {
        auto found = key.empty() || key.ends_with('/') ? std::nullopt : container->properties(key, path);
        return found && is_folder_blob(found->Metadata) ? std::nullopt : found;
    }
};

/// Makes the client of each container once. Any thread may use it.
class AzureConnection {
public:
    explicit AzureConnection(const AzureOptions& options)
        : settings_(options), retries_{options.max_attempts, options.clock} {}

    [[nodiscard]] AzureBlob find(std::string_view path) {
        ObjectPath target("abfss", path);
        const std::string authority = settings_.with_account(target.bucket, path);
        return {containers_.get(authority, [&] { return connect(authority, path); }), std::move(target.key),
                std::string(path)};
    }

private:
    static AzureContainer::Identity sign_in(const AzureOptions& given) {
        const auto options = with_system_certificates<Azure::Core::Credentials::TokenCredentialOptions>();
        if (given.client_secret.empty()) {
            return std::make_shared<Azure::Identity::DefaultAzureCredential>(options);
        }
        return std::make_shared<Azure::Identity::ClientSecretCredential>(given.tenant_id, given.client_id,
                                                                         given.client_secret, options);
    }

    std::shared_ptr<const AzureContainer> connect(const std::string& authority, std::string_view path) {
        const auto at = authority.find('@');
        const AzureAccess access = settings_.access_to(authority.substr(at + 1), path);
        const auto identity = [&] { return identities_.get("", [&] { return sign_in(settings_.given()); }); };
        try {
            return std::make_shared<AzureContainer>(access, authority.substr(0, at), retries_, identity);
        } catch (const std::exception& failure) {
            throw Error(ErrorKind::invalid_argument, path,
                        std::string("the Azure settings cannot be used: ") + failure.what());
        }
    }

    AzureSettings settings_;
    Retries retries_;
    PerBucket<AzureContainer::Identity> identities_;
    PerBucket<std::shared_ptr<const AzureContainer>> containers_;
};

}  // namespace dredge::detail
