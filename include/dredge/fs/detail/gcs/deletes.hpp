#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/fs/detail/gcs/connection.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

inline constexpr std::size_t gcs_batch_objects = 100;

/// The store confirms a delete with 204, which a proxy's empty 200 is not. After any other success it looks.
inline Removal delete_gcs_object(const GcsObject& object, const std::string& only_generation = {}) {
    return removal_by([&] {
        const HttpReply reply =
            object.send({"DELETE", object.url() + "?" + url_encoded({{"ifGenerationMatch", only_generation}})});
        if (object.is_missing(reply.status)) {
            return Removal{Removal::Outcome::missing};
        }
        if (!reply.is_success() || (reply.status != 204 && object.description())) {
            object.fail("delete", reply);
        }
        return Removal{};
    });
}

/// Only in a bucket with a hierarchical namespace does a folder outlive its files.
inline Removal delete_gcs_folder(const GcsObject& folder) {
    if (member_in(member_in(folder.bucket_settings(), "hierarchicalNamespace"), "enabled") != true) {
        return {Removal::Outcome::missing};
    }
    return removal_by([&] {
        const HttpReply reply =
            folder.send({"DELETE", folder.bucket_url() + "/folders/" + httplib::encode_uri_component(folder.key)});
        if (!reply.is_success() && reply.status != 404 && reply.status != 409) {
            folder.fail("delete", reply);
        }
        return reply.is_success() ? Removal{} : Removal{Removal::Outcome::missing};
    });
}

/// One request's worth of deletes, for `remove_in_batches`.
class GcsDeleteBatch {
public:
    explicit GcsDeleteBatch(GcsObject root) : root_(std::move(root)) {}

    void add(std::string_view path, Removal& result) {
        if (path.ends_with('/')) {
            result = delete_gcs_folder(root_.below(path));
        } else {
            waiting_.push_back({root_.below(path), &result});
        }
    }

    /// What the batch does not settle is deleted singly, with retries.
    void send() && {
        if (waiting_.size() > 1) {
            const Removal whole = removal_by([&] { return send_together(); });
            if (whole.outcome == Removal::Outcome::failed) {
                for (const Delete& each : std::exchange(waiting_, {})) {
                    *each.result = whole;
                }
            }
        }
        std::erase_if(waiting_, [](const Delete& each) { return each.is_settled; });
        parallel_waits(waiting_.size(), 0,
                       [&](std::size_t i) { *waiting_[i].result = delete_gcs_object(waiting_[i].object); });
    }

private:
    struct Delete {
        GcsObject object;
        Removal* result;
        bool is_settled = false;
    };

    /// Throws only if single deletes would fare no better.
    Removal send_together() {
        const std::string boundary = random_hex(32);
        std::string body;
        for (std::size_t i = 0; i < waiting_.size(); ++i) {
            body += "--" + boundary + "\r\nContent-Type: application/http\r\nContent-ID: <" + std::to_string(i) +
                    ">\r\n\r\nDELETE " + waiting_[i].object.url() + " HTTP/1.1\r\n\r\n\r\n";
        }
        const HttpReply reply = root_.send({"POST",
                                            "/batch/storage/v1",
                                            {{"Content-Type", "multipart/mixed; boundary=" + boundary}},
                                            body + "--" + boundary + "--\r\n"});
        if (reply.status == 0 || is_passing_failure(reply.status)) {
            root_.fail("delete", reply);
        }
        read_answers(reply.is_success() ? reply.body : "");
        return {};
    }

    /// Each part has a line "Content-ID: <response-N>", and then a status line. Only a success settles a delete: a 404
    /// may be about the bucket.
    void read_answers(std::string_view body) {
        std::size_t answered = waiting_.size();
        for (const std::string_view raw : split(body, '\n')) {
            const std::string text = lower_case(trim(raw));
            std::string_view line = text;
            if (take_prefix(line, "content-id: <response-")) {
                answered = parse_integer<std::size_t>(take_while(line, is_digit)).value_or(waiting_.size());
            } else if (line.starts_with("http/1.1 ") && answered < waiting_.size()) {
                waiting_[std::exchange(answered, waiting_.size())].is_settled =
                    line.starts_with("http/1.1 204") || line.starts_with("http/1.1 200");
            }
        }
    }

    GcsObject root_;
    std::vector<Delete> waiting_;
};

}  // namespace dredge::detail
