#pragma once

#include "support/support.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <mutex>
#include <thread>

namespace dredge::test {

/// A server on loopback that gives each request the next reply of a script, byte for byte, and then 400.
class ScriptedServer {
public:
    /// In a reply it stands for the mark of the last writer, and is as long.
    static inline const std::string writer_placeholder = std::string(32, '$');

    explicit ScriptedServer(std::vector<std::string> replies)
        : replies_(std::move(replies)), listener_(::socket(AF_INET, SOCK_STREAM, 0)) {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        REQUIRE(::bind(listener_, reinterpret_cast<sockaddr*>(&address), size) == 0);
        REQUIRE(::getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size) == 0);
        REQUIRE(::listen(listener_, 8) == 0);
        port_ = ntohs(address.sin_port);
        thread_ = std::thread([this] {
            for (int peer = next_peer(); peer >= 0; peer = next_peer()) {
                answer(peer);
                ::close(peer);
            }
        });
    }
    ScriptedServer(const ScriptedServer&) = delete;
    ScriptedServer& operator=(const ScriptedServer&) = delete;

    ~ScriptedServer() {
        ::shutdown(listener_, SHUT_RDWR);
        thread_.join();
        ::close(listener_);
    }

    [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

    /// Each with its headers and body, in lower case.
    [[nodiscard]] std::vector<std::string> requests() {
        const std::scoped_lock lock(mutex_);
        return requests_;
    }

    [[nodiscard]] bool was_sent(std::size_t number, std::string_view part) {
        return number < requests().size() && mentions(requests()[number], part);
    }

    /// Each of `headers` ends in CR LF.
    static std::string reply(int status, const std::string& body = "", const std::string& headers = "") {
        return "HTTP/1.1 " + std::to_string(status) + " Scripted\r\nConnection: close\r\n" + headers +
               "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
    }

private:
    [[nodiscard]] int next_peer() const { return ::accept(listener_, nullptr, nullptr); }

    static std::string header(std::string_view request, const std::string& name) {
        request.remove_prefix(std::min(request.find("\r\n" + name + ": "), request.size()));
        detail::take_prefix(request, "\r\n" + name + ": ");
        return std::string(request.substr(0, request.find('\r')));
    }

    static bool receive(int peer, std::string& request) {
        std::array<char, 16 << 10> bytes{};
        const ssize_t size = ::recv(peer, bytes.data(), bytes.size(), 0);
        request += detail::lower_case({bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
        return size > 0;
    }

    static void send_text(int peer, std::string_view text) { ::send(peer, text.data(), text.size(), MSG_NOSIGNAL); }

    void answer(int peer) {
        std::string request;
        while (!mentions(request, "\r\n\r\n")) {
            if (!receive(peer, request)) {
                return;
            }
        }
        const std::string head = request.substr(0, request.find("\r\n\r\n") + 4);
        if (header(head, "expect") == "100-continue") {
            send_text(peer, "HTTP/1.1 100 Continue\r\n\r\n");
        }
        const auto length = detail::parse_integer<std::size_t>(header(head, "content-length")).value_or(0);
        while (request.size() < head.size() + length) {
            if (!receive(peer, request)) {
                return;
            }
        }
        // Each store has its own way to send the mark, which is 32 hex digits. A trial's does not count.
        for (const std::string_view label : {"dredge-writer: ", "dredge_writer: ", "dredge-writer\":\""}) {
            if (const auto at = request.find(label); at != std::string::npos && !mentions(head, "/.dredge-")) {
                writer_ = request.substr(at + label.size(), 32);
            }
        }
        std::string text;
        {
            const std::scoped_lock lock(mutex_);
            text = requests_.size() < replies_.size() ? replies_[requests_.size()] : reply(400);
            requests_.push_back(std::move(request));
        }
        if (const auto at = text.find(writer_placeholder); at != std::string::npos) {
            text.replace(at, writer_placeholder.size(), writer_);
        }
        send_text(peer, text);
    }

    std::vector<std::string> replies_;
    int listener_;
    int port_ = 0;
    std::string writer_;
    std::mutex mutex_;
    std::vector<std::string> requests_;
    std::thread thread_;
};

}  // namespace dredge::test
