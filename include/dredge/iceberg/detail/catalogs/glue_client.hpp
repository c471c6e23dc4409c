#pragma once

#include <dredge/fs/detail/aws/service.hpp>
#include <dredge/iceberg/detail/metadata/json_fields.hpp>

#include <cstdint>
#include <set>
#include <string>
#include <utility>

namespace dredge::iceberg::detail {

/// Glue's JSON protocol. Any thread may use it.
class GlueClient {
public:
    GlueClient(std::string catalog_id, const AwsOptions& options)
        : service_("glue", options), catalog_id_(std::move(catalog_id)) {}

    [[nodiscard]] const std::string& endpoint() const { return service_.endpoint(); }

    /// For an action that changes nothing.
    [[nodiscard]] JsonDocument ask(const std::string& action, const Json& request) const {
        for (std::int64_t retry = 0;; ++retry) {
            require_not_stopped();
            const Answer answer = send(action, request, false);
            if (answer.is_success()) {
                return parse_json_document(answer.reply.body, endpoint(), "Glue's reply");
            }
            if (answer.is_denial()) {
                throw Error::denied(endpoint(), answer.message);
            }
            const bool may_pass = answer.is_throttled() || answer.is_undecided();
            if (!may_pass || !service_.retries().wait(retry, answer.is_throttled())) {
                throw Error(answer.is_missing() ? ErrorKind::not_found : ErrorKind::io, endpoint(), answer.message);
            }
        }
    }

    /// Calls `visit(const Fields&)` for each item of the list `key`, on every page.
    template <class Visit>
    void for_each_listed(const std::string& action, Json request, const char* key, Visit visit) const {
        for (std::set<std::string> tokens;;) {
            const JsonDocument reply = ask(action, request);
            const Fields page(reply, endpoint());
            for (const Json& item : page.list(key)) {
                visit(page.child(item));
            }
            const std::string token = page.text_or("NextToken");
            if (token.empty()) {
                return;
            }
            page.expect(tokens.insert(token).second, "NextToken", "new");
            request["NextToken"] = token;
        }
    }

    /// One try. It throws as `MetadataPointer::compare_and_swap` does.
    void update_table(const Json& request) const {
        const Answer answer = send("UpdateTable", request, true);
        if (answer.is_success()) {
            return;
        }
        if (answer.type == "ConcurrentModificationException" || answer.is_throttled()) {
            throw Error(ErrorKind::conflict, endpoint(), answer.message);
        }
        const ErrorKind certain = answer.is_missing() ? ErrorKind::not_found : ErrorKind::refused;
        throw Error(answer.is_undecided() ? ErrorKind::unknown_outcome : certain, endpoint(), answer.message);
    }

private:
    struct Answer {
        AwsService::Reply reply;
        std::string type{};
        std::string message{};

        [[nodiscard]] bool is_success() const { return reply.status == 200; }
        [[nodiscard]] bool is_missing() const { return type == "EntityNotFoundException"; }
        [[nodiscard]] bool is_denial() const { return type == "AccessDeniedException"; }
        [[nodiscard]] bool is_throttled() const { return type == "ThrottlingException" || reply.status == 429; }

        /// Glue gives its own time-outs the status 400.
        [[nodiscard]] bool is_undecided() const {
            return reply.status / 100 != 4 || reply.status == 408 || type == "OperationTimeoutException" ||
                   type == "InternalServiceException" || type.starts_with("FederationSource");
        }
    };

    [[nodiscard]] Answer send(const std::string& action, Json request, bool once) const {
        if (!catalog_id_.empty()) {
            request["CatalogId"] = catalog_id_;
        }
        // A name that is not UTF-8 is no name of Glue's, and stays one that it lacks.
        const std::string body = request.dump(-1, ' ', false, Json::error_handler_t::replace);
        Answer answer{service_.post(
            {{"Content-Type", "application/x-amz-json-1.1"}, {"X-Amz-Target", "AWSGlue." + action}}, body, once)};
        if (answer.reply.status == 0) {
            answer.message = "no reply to " + action + ": " + answer.reply.body;
        } else if (!answer.is_success()) {
            explain(action, answer);
        }
        return answer;
    }

    void explain(const std::string& action, Answer& answer) const {
        const Json body = Json::parse(answer.reply.body, nullptr, false);
        const auto text = [&](const char* key) {
            return body.contains(key) && body[key].is_string() ? body[key].get<std::string>() : "";
        };
        const std::string type = text("__type");
        answer.type = type.substr(type.find('#') + 1);
        answer.message = "Glue answered " + action + " with " +
                         (answer.type.empty() ? std::to_string(answer.reply.status) : answer.type) + ": " +
                         service_.scrubbed(text("Message") + text("message"));
    }

    AwsService service_;
    std::string catalog_id_;
};

}  // namespace dredge::iceberg::detail
