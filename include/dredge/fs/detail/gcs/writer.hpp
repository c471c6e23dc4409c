#pragma once

#include <dredge/fs/detail/gcs/connection.hpp>
#include <dredge/fs/detail/object/conditions.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Sends a small file in one request and a large one in pieces, holding one piece in memory.
/// The store drops an upload that is never finished, after a week.
class GcsWriter {
public:
    GcsWriter(GcsObject target, Condition condition, std::size_t piece_bytes)
        : target_(std::move(target)),
          condition_(std::move(condition)),
          piece_bytes_(std::max((piece_bytes + piece_unit - 1) / piece_unit, std::size_t{1}) * piece_unit) {}

    void write(std::string_view bytes) {
        require_unbroken();
        checksum_.add(bytes);
        while (buffer_.size() + bytes.size() > piece_bytes_ && !refusal_) {
            const std::size_t room = piece_bytes_ - buffer_.size();
            buffer_ += bytes.substr(0, room);
            bytes.remove_prefix(room);
            lost_a_piece_ = true;
            if (HttpReply reply = send_piece(false); reply.status == 412) {
                refusal_ = std::move(reply);  // As the contract has it, `commit` reports that.
            } else if (reply.status != resume_incomplete) {
                target_.fail("write", reply);
            }
            lost_a_piece_ = false;
        }
        buffer_ += refusal_ ? "" : bytes;
    }

    void commit() {
        require_unbroken();
        const HttpReply reply = refusal_ ? *refusal_ : (session_.empty() ? send_whole() : send_piece(true));
        auto written = target_.described_by(reply);
        if (!written && (reply.status == 412 || reply.is_success())) {
            const StopScope finishing = StopScope::finishing();
            written = target_.description();
            written =
                written && text_in(member_in(*written, "metadata"), writer_key) == writer_id_ ? written : std::nullopt;
        }
        if (!written) {
            reply.status == 412 && condition_.is_set() ? condition_.fail(target_.path()) : target_.fail("write", reply);
        }
        generation_ = text_in(written.value(), "generation");
    }

    /// Of the committed file.
    [[nodiscard]] const std::string& generation() const { return generation_; }

private:
    static constexpr std::size_t piece_unit = 256U << 10U;
    static constexpr int resume_incomplete = 308;

    void require_unbroken() const {
        if (lost_a_piece_) {
            throw Error(ErrorKind::io, target_.path(), "cannot write: an earlier part of the file failed to upload");
        }
    }

    /// Generation 0 stands for no object, so a tag that is no generation must not become that.
    [[nodiscard]] std::string upload_url(const char* type) const {
        std::string generation = condition_.is_absent ? "0" : "";
        if (condition_.tag) {
            generation =
                std::to_string(std::max<std::int64_t>(parse_integer<std::int64_t>(*condition_.tag).value_or(1), 1));
        }
        return "/upload" + target_.bucket_url() + "/o?" +
               url_encoded({{"uploadType", type}, {"name", target_.key}, {"ifGenerationMatch", generation}});
    }

    [[nodiscard]] std::string description(const std::string& md5) const {
        nlohmann::json fields{{"name", target_.key},
                              {"contentType", "application/octet-stream"},
                              {"metadata", {{writer_key, writer_id_}}}};
        if (!md5.empty()) {
            fields["md5Hash"] = md5;
        }
        return fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }

    /// The writer's id is random, so the content cannot hold it.
    [[nodiscard]] HttpReply send_whole() {
        const std::string boundary = "--" + writer_id_ + "x";
        return target_.send({"POST",
                             upload_url("multipart"),
                             {{"Content-Type", "multipart/related; boundary=" + boundary.substr(2)}},
                             boundary + "\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n" +
                                 description(checksum_.finish()) + "\r\n" + boundary +
                                 "\r\nContent-Type: application/octet-stream\r\n\r\n" + buffer_ + "\r\n" + boundary +
                                 "--\r\n"});
    }

    /// The store may keep only the start of what it is sent, and says how much.
    [[nodiscard]] HttpReply send_piece(bool is_last) {
        if (session_.empty()) {
            HttpReply reply = target_.send({"POST",
                                            upload_url("resumable"),
                                            {{"Content-Type", "application/json; charset=UTF-8"}},
                                            description("")});
            const std::string location = reply.header("Location");
            const auto start = location.find("/upload/storage/");
            if (!reply.is_success() || start == std::string::npos) {
                return reply;
            }
            session_ = location.substr(start);
        }
        const std::uint64_t end = stored_bytes_ + buffer_.size();
        const std::string md5 = is_last ? checksum_.finish() : "";
        while (true) {
            httplib::Headers headers{
                {"Content-Type", "application/octet-stream"},
                {"Content-Range", "bytes " + std::to_string(stored_bytes_) + "-" + std::to_string(end - 1) + "/" +
                                      (is_last ? std::to_string(end) : "*")}};
            if (!md5.empty()) {
                headers.emplace("X-Goog-Hash", "md5=" + md5);
            }
            HttpReply reply = target_.send({"PUT", session_, headers, buffer_});
            if (reply.status != resume_incomplete) {
                return reply;
            }
            take_stored(reply.header("Range"), end);
            if (buffer_.empty()) {
                return reply;
            }
        }
    }

    /// `range` is like "bytes=0-262143".
    void take_stored(std::string_view range, std::uint64_t end) {
        const auto last = parse_integer<std::uint64_t>(range.substr(range.find('-') + 1));
        if (!last || *last < stored_bytes_ || *last >= end) {
            throw Error(ErrorKind::io, target_.path(), "cannot write: the store did not keep what it was sent");
        }
        buffer_.erase(0, *last + 1 - stored_bytes_);
        stored_bytes_ = *last + 1;
    }

    GcsObject target_;
    Condition condition_;
    std::size_t piece_bytes_;
    std::string writer_id_ = new_writer_id();
    Md5 checksum_;
    std::string buffer_;
    std::string session_;  ///< The URL of a resumable upload, from the endpoint on.
    std::uint64_t stored_bytes_ = 0;
    std::optional<HttpReply> refusal_;
    std::string generation_;
    bool lost_a_piece_ = false;
};

}  // namespace dredge::detail
