#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/time.hpp>
#include <dredge/fs/detail/gcs/credentials.hpp>
#include <dredge/fs/detail/object/pages.hpp>
#include <dredge/fs/detail/object/path.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// What the copies of a `GcsFs` share. Any thread may use it.
class GcsConnection {
public:
    explicit GcsConnection(const GcsOptions& options)
        : endpoint_(endpoint_for(options)),
          http_({options.max_attempts, options.clock}),
          credentials_(options, !emulator().empty()) {}

    /// `request.url` is from the endpoint on, so the credentials go nowhere else.
    HttpReply send(HttpRequest request) {
        request.url.insert(0, endpoint_);
        const httplib::Headers own = request.headers;
        const auto signed_in = [&]() -> const HttpRequest& {
            request.headers = credentials_.headers(http_);
            request.headers.insert(own.begin(), own.end());
            return request;
        };
        HttpReply reply = http_.send(signed_in());
        return reply.status == 401 && credentials_.renew() ? http_.send(signed_in()) : reply;
    }

    BucketSet existing;
    /// Null for a bucket that would not say.
    PerBucket<nlohmann::json> settings;

private:
    static std::string emulator() {
        return first_variable({"CLOUD_STORAGE_EMULATOR_ENDPOINT", "STORAGE_EMULATOR_HOST"});
    }

    static std::string endpoint_for(const GcsOptions& options) {
        const std::string given = options.endpoint.empty() ? emulator() : options.endpoint;
        if (given.empty()) {
            return "https://storage.googleapis.com";
        }
        std::string_view base = without_final_slashes(given);
        take_suffix(base, "/storage/v1");
        return (scheme_of(base).empty() ? (options.endpoint.empty() ? "http://" : "https://") : "") + std::string(base);
    }

    std::string endpoint_;
    HttpPool http_;
    GcsCredentials credentials_;
};

/// A path, and the means to send requests about it.
class GcsObject : public ObjectPath {
public:
    GcsObject(std::shared_ptr<GcsConnection> connection, std::string_view whole)
        : ObjectPath("gs", whole), connection_(std::move(connection)), path_(whole) {}

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] GcsObject below(std::string_view name) const { return {connection_, join_path(path_, name)}; }

    [[nodiscard]] std::string bucket_url() const { return "/storage/v1/b/" + httplib::encode_uri_component(bucket); }
    [[nodiscard]] std::string url() const { return bucket_url() + "/o/" + httplib::encode_uri_component(key); }

    [[nodiscard]] HttpReply send(HttpRequest request) const {
        const bool is_about_bucket = request.url.starts_with(bucket_url());
        HttpReply reply = connection_->send(std::move(request));
        if (reply.is_success() && is_about_bucket) {
            connection_->existing.add(bucket);
        }
        return reply;
    }

    /// A 404 is an `io` error here, because only `is_missing` can tell what is missing.
    [[noreturn]] void fail(std::string_view action, const HttpReply& reply) const {
        const std::string cause =
            reply.is_success() ? "the store did not confirm it" : text_in(member_in(reply.json(), "error"), "message");
        const std::string message =
            "cannot " + std::string(action) + ": " +
            (reply.status == 0 ? reply.body : cause + " (HTTP " + std::to_string(reply.status) + ")");
        throw reply.status == 403 ? Error::denied(path_, message) : Error(ErrorKind::io, path_, message);
    }

    /// A missing bucket answers 404 too, so one that has not answered yet is asked for a listing.
    [[nodiscard]] bool is_missing(int status) const {
        if (status == 404 && !connection_->existing.contains(bucket)) {
            const HttpReply listing =
                send({.url = bucket_url() + "/o?" + url_encoded({{"prefix", key}, {"maxResults", "1"}})});
            if (!listing.is_success() && listing.status != 403) {
                fail("find the bucket", listing);
            }
        }
        return status == 404;
    }

    /// The object's description in a reply, if that is a success and has it.
    [[nodiscard]] std::optional<nlohmann::json> described_by(const HttpReply& reply) const {
        nlohmann::json description = reply.json();
        return reply.is_success() && text_in(description, "name") == key ? std::optional(std::move(description))
                                                                         : std::nullopt;
    }

    /// Nothing if there is no such file.
    [[nodiscard]] std::optional<nlohmann::json> description() const {
        if (key.empty() || key.ends_with('/')) {
            return std::nullopt;
        }
        const HttpReply reply = send({.url = url()});
        auto found = described_by(reply);
        if (!found && !is_missing(reply.status)) {
            fail("look up", reply);
        }
        return found;
    }

    /// Null if the credentials may not ask.
    [[nodiscard]] nlohmann::json bucket_settings() const {
        return connection_->settings.get(bucket, [&] {
            nlohmann::json settings;
            attempt([&] { settings = send({.url = bucket_url()}).json(); });
            return text_in(settings, "name") == bucket ? settings : nlohmann::json();
        });
    }

private:
    std::shared_ptr<GcsConnection> connection_;
    std::string path_;
};

/// Its time is `timeCreated`, because `updated` moves with any change of metadata, the service's own too.
inline FileInfo gcs_file_info(std::string_view folder, std::string name, const nlohmann::json& description) {
    std::optional<Time> created;
    attempt([&] { created = parse_time(text_in(description, "timeCreated")); });
    return listed_object(folder, std::move(name),
                         parse_integer<std::uint64_t>(text_in(description, "size")).value_or(0), created);
}

}  // namespace dredge::detail
