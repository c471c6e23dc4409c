#pragma once

#include <dredge/fs/detail/object/path.hpp>
#include <dredge/fs/detail/s3/roles.hpp>

#include <aws/s3/S3Client.h>
#include <aws/s3/S3ErrorMarshaller.h>
#include <aws/s3/model/ServerSideEncryption.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>

namespace dredge::detail {

struct S3Path : ObjectPath {
    explicit S3Path(std::string_view path) : ObjectPath("s3", path) {}

    template <class Request>
    [[nodiscard]] Request request() const {
        Request result;
        result.SetBucket(bucket);
        result.SetKey(key);
        return result;
    }
};

/// Sends requests, each to the region of its bucket. Any thread may use it.
class S3Connection {
public:
    using Client = Aws::S3::S3Client;

    explicit S3Connection(const S3Options& options)
        : config_(s3_configuration(options)),
          credentials_(aws_credentials(options, config_)),
          home_(client_in(config_.region)),
          encryption_(encryption_named(lower_case(options.encryption))),
          kms_key_(lower_case(options.encryption).ends_with("kms") ? options.kms_key : "") {}

    /// For a request that starts a new file.
    template <class Request>
    Request& encrypted(Request& request) const {
        if (encryption_ != Encryption::NOT_SET) {
            request.SetServerSideEncryption(encryption_);
        }
        return kms_key_.empty() ? request : request.WithSSEKMSKeyId(kms_key_);
    }

    /// Throws only if the request was not sent.
    template <class Request, class Outcome>
    Outcome send(Outcome (Client::*call)(const Request&) const, const std::type_identity_t<Request>& request) {
        require_not_stopped();
        RoleCredentials::refresh_if_role(credentials_);
        const Regional first = client_for(request.GetBucket());
        Outcome outcome = ((*first.client).*call)(request);
        const std::string region = outcome.IsSuccess() ? "" : region_named_by(outcome.GetError());
        if (region.empty() || region == first.region) {
            return outcome;
        }
        if (const auto body = request.GetBody()) {
            body->clear();
            body->seekg(0);
        }
        return ((*move_bucket(request.GetBucket(), region).client).*call)(request);
    }

private:
    using Encryption = Aws::S3::Model::ServerSideEncryption;

    static Encryption encryption_named(const std::string& name) {
        const std::map<std::string, Encryption> known{{"", Encryption::NOT_SET},
                                                      {"none", Encryption::NOT_SET},
                                                      {"s3", Encryption::AES256},
                                                      {"kms", Encryption::aws_kms},
                                                      {"dsse-kms", Encryption::aws_kms_dsse}};
        if (!known.contains(name)) {
            throw Error(ErrorKind::unsupported, "", "Dredge cannot use S3 encryption of the type " + in_quotes(name));
        }
        return known.at(name);
    }

    struct Regional {
        std::string region;
        std::shared_ptr<const Client> client;
    };

    [[nodiscard]] Regional client_in(const std::string& region) const {
        Aws::S3::S3ClientConfiguration config = config_;
        config.region = region;
        return {region, std::make_shared<Client>(credentials_, nullptr, config)};
    }

    static std::string region_named_by(const Aws::S3::S3Error& error) {
        const bool may_be_elsewhere =
            has_status(error, S3Status::MOVED_PERMANENTLY) || has_status(error, S3Status::BAD_REQUEST);
        const std::string region = may_be_elsewhere ? Aws::Client::S3ErrorMarshaller().ExtractRegion(error) : "";
        return is_region(region) ? region : "";
    }

    Regional client_for(const std::string& bucket) {
        const std::scoped_lock lock(mutex_);
        const auto found = elsewhere_.find(bucket);
        return found == elsewhere_.end() ? home_ : found->second;
    }

    Regional move_bucket(const std::string& bucket, const std::string& region) {
        const std::scoped_lock lock(mutex_);
        Regional& known = elsewhere_[bucket];
        return known.region == region ? known : known = client_in(region);
    }

    Aws::S3::S3ClientConfiguration config_;
    AwsCredentials credentials_;
    Regional home_;
    Encryption encryption_;
    std::string kms_key_;
    std::mutex mutex_;
    std::map<std::string, Regional> elsewhere_;
};

}  // namespace dredge::detail
