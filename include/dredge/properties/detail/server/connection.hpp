#pragma once

#include <dredge/properties/detail/server/http.hpp>
#include <dredge/properties/listen_options.hpp>

#include <httplib.h>
#include <netinet/tcp.h>
#include <openssl/bio.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace dredge::properties::detail {

/// A client's socket, which gives up on a client that is too slow.
///
/// Each request starts with a credit of time. Waiting for the client spends it, and each byte earns some back.
/// One thread serves it. Any other may call `cut`, `is_logged_in` and `stalled_since`.
class Connection : public httplib::Stream {
public:
    /// Owns `socket`, which does not block. `tls` may be null.
    Connection(int socket, SSL_CTX* tls, const ListenOptions& options)
        : socket_(socket), options_(&options), plain_(::BIO_new_socket(socket, BIO_CLOSE)), top_(plain_) {
        BIO* const secure = tls != nullptr ? ::BIO_new_ssl(tls, 0) : nullptr;
        if (plain_ == nullptr || (tls != nullptr && secure == nullptr)) {
            throw std::bad_alloc();
        }
        if (secure != nullptr) {
            top_.reset(::BIO_push(secure, top_.release()));
        }
        httplib::set_socket_opt(socket, IPPROTO_TCP, TCP_NODELAY, 1);
        // Otherwise the kernel takes megabytes at once, and a client that reads steadily looks silent for long.
        httplib::set_socket_opt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 64 << 10);
    }

    void await_request() {
        is_logged_in_ = false;
        has_begun_ = false;
        has_replied_ = false;
        waited_ = {};
        credit_ = options_->idle_timeout;
        deadline_ = Instant::max();
        if (!unread_.empty()) {
            begin();
        }
    }

    void log_in(Duration request_timeout) {
        is_logged_in_ = true;
        deadline_ = Timer::now() + request_timeout;
    }

    /// Tells a client that was too slow why it is closed, if that can be done at once.
    void explain_lapse() {
        constexpr std::string_view reply =
            "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Type: application/json\r\n\r\n"
            R"({"error":"the request came too slowly; nothing was changed"})";
        if (has_lapsed_ && has_begun_ && !has_replied_) {
            ::BIO_write(top_.get(), reply.data(), static_cast<int>(reply.size()));
        }
    }

    void cut() {
        is_cut_ = true;
        ::shutdown(socket_, SHUT_RDWR);
    }

    [[nodiscard]] bool is_logged_in() const { return is_logged_in_; }
    /// As if all of this request's waits had been the present one. The far future if it is not waiting.
    [[nodiscard]] Instant stalled_since() const { return stalled_since_; }

    ssize_t read(char* bytes, std::size_t size) override {
        if (unread_.empty()) {
            has_lapsed_ = has_lapsed_ || Timer::now() >= deadline_;
            const int count = transfer(options_->idle_timeout, [this] {
                return ::BIO_read(top_.get(), buffer_.data(), static_cast<int>(buffer_.size()));
            });
            if (count <= 0) {
                return is_cut_ ? -1 : count;
            }
            unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
        }
        const std::size_t count = unread_.copy(bytes, size);
        unread_.remove_prefix(count);
        return static_cast<ssize_t>(count);
    }

    ssize_t write(const char* bytes, std::size_t size) override {
        // A reader's progress shows only when its kernel opens the window, which it does in large steps.
        const auto most_credit = 4 * options_->idle_timeout;
        has_replied_ = has_replied_ || !has_lapsed_;
        const int most = static_cast<int>(std::min(size, buffer_.size() * 4));
        const int count = transfer(most_credit, [&] { return ::BIO_write(top_.get(), bytes, most); });
        return count > 0 ? count : -1;
    }

    [[nodiscard]] bool is_readable() const override { return !unread_.empty(); }
    [[nodiscard]] bool wait_readable() const override { return is_open(); }
    [[nodiscard]] bool wait_writable() const override { return is_open(); }
    void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
    void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
    [[nodiscard]] socket_t socket() const override { return socket_; }
    [[nodiscard]] time_t duration() const override { return 0; }

private:
    struct Free {
        void operator()(BIO* chain) const { ::BIO_free_all(chain); }
    };

    [[nodiscard]] bool is_open() const { return !is_cut_ && !has_lapsed_; }

    void begin() {
        has_begun_ = true;
        waited_ = {};
        credit_ = options_->idle_timeout;
        deadline_ = Timer::now() + options_->login_timeout;
    }

    template <class Attempt>
    int transfer(Timer::duration most_credit, Attempt attempt) {
        while (is_open()) {
            const int count = attempt();
            earn_credit(most_credit);
            if (count > 0 || BIO_should_retry(top_.get()) == 0) {
                return count;
            }
            wait_for(BIO_should_write(top_.get()) != 0 ? POLLOUT : POLLIN);
        }
        return -1;
    }

    /// Counts beneath TLS, so that a handshake and half a record count too.
    void earn_credit(Timer::duration most_credit) {
        const std::uint64_t moved = ::BIO_number_read(plain_) + ::BIO_number_written(plain_);
        const auto bytes = static_cast<std::int64_t>(moved - std::exchange(moved_, moved));
        if (bytes != 0 && !has_begun_) {
            begin();
        }
        const Timer::duration earned = std::chrono::seconds{bytes};
        credit_ =
            std::min(most_credit, credit_ + (earned / static_cast<std::int64_t>(options_->least_bytes_per_second)));
    }

    void wait_for(short event) {
        const Instant start = Timer::now();
        const auto allowed = std::chrono::ceil<Duration>(std::min(credit_, deadline_ - start));
        if (allowed <= Duration{0}) {
            has_lapsed_ = true;
            return;
        }
        stalled_since_ = start - waited_;
        pollfd wanted{.fd = socket_, .events = event, .revents = 0};
        ::poll(&wanted, 1, static_cast<int>(std::min<Duration>(allowed, std::chrono::hours{1}).count()));
        stalled_since_ = Instant::max();
        const Timer::duration taken = Timer::now() - start;
        waited_ += taken;
        credit_ -= taken;
    }

    int socket_;
    const ListenOptions* options_;
    BIO* plain_;
    std::unique_ptr<BIO, Free> top_;
    std::array<char, 16 << 10> buffer_{};
    std::string_view unread_;
    std::uint64_t moved_ = 0;
    Timer::duration credit_{};
    Timer::duration waited_{};
    Instant deadline_ = Instant::max();
    bool has_begun_ = false;
    bool has_replied_ = false;
    bool has_lapsed_ = false;
    std::atomic<bool> is_logged_in_{false};
    std::atomic<bool> is_cut_{false};
    std::atomic<Instant> stalled_since_{Instant::max()};
};

}  // namespace dredge::properties::detail
