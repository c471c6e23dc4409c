#pragma once

#include <dredge/properties/detail/server/connection.hpp>

#include <httplib.h>
#include <openssl/ssl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

namespace dredge::properties::detail {

using TlsContext = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

/// Null without a certificate.
inline TlsContext load_certificate(const ListenOptions& options) {
    if (options.certificate_file.empty()) {
        return {nullptr, ::SSL_CTX_free};
    }
    TlsContext context(::SSL_CTX_new(::TLS_server_method()), ::SSL_CTX_free);
    if (!context || ::SSL_CTX_use_certificate_chain_file(context.get(), options.certificate_file.c_str()) != 1 ||
        ::SSL_CTX_use_PrivateKey_file(context.get(), options.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
        ::SSL_CTX_check_private_key(context.get()) != 1) {
        throw Error(ErrorKind::invalid_argument, options.certificate_file,
                    "cannot load this certificate with the key " + in_quotes(options.key_file) +
                        "; both must be PEM files, and must match");
    }
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    return context;
}

/// RocksDB stops taking writes once it cannot open a file, so connections leave it enough descriptors.
inline std::size_t room_for_connections() {
    constexpr rlim_t kept_for_store = 640;
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return std::max(limit.rlim_cur - std::min(limit.rlim_cur, kept_for_store), limit.rlim_cur / 8);
}

/// httplib parses and routes the requests. This accepts the connections, each with a thread, because httplib's own
/// loop has no deadlines and cannot close a connection.
class Listener : public httplib::Server {
public:
    using LoginCheck = std::function<bool(const httplib::Request&)>;

    Listener(ListenOptions options, Duration request_timeout)
        : options_(std::move(options)),
          request_timeout_(request_timeout),
          tls_(load_certificate(options_)),
          room_(std::min(options_.max_connections, room_for_connections())) {
        set_keep_alive_max_count(most_requests).set_keep_alive_timeout(options_.idle_timeout.count());
        // httplib's default, SO_REUSEPORT, would let two servers share a port unnoticed.
        set_socket_options([](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    }

    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    ~Listener() override {
        if (acceptor_.joinable()) {
            finish();
        }
    }

    /// Is stopped when requests in flight have had their time.
    [[nodiscard]] std::stop_token out_of_time() const { return out_of_time_.get_token(); }

    /// Once it is bound.
    void start(LoginCheck is_logged_in) {
        is_logged_in_ = std::move(is_logged_in);
        // httplib's backlog of 5 would drop connections that arrive together.
        ::listen(svr_sock_, SOMAXCONN);
        acceptor_ = std::jthread([this] { accept_connections(); });
    }

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Client {
        std::optional<Connection> connection;
        std::jthread thread;
    };

    static constexpr std::size_t most_requests = 1000;
    static constexpr Duration recheck{20};
    /// No client loses its place for less than this.
    static constexpr Duration least_stall{250};

    void accept_connections() {
        while (!is_stopping_) {
            const int socket = ::accept4(svr_sock_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
            std::list<Client> finished;
            Lock lock(mutex_);
            finished.swap(finished_);
            if (socket < 0) {
                changed_.wait_for(lock, recheck, [this] { return is_stopping_.load(); });
                continue;
            }
            while (clients_.size() >= room_ && !is_stopping_) {
                cut_slowest();
                changed_.wait_for(lock, recheck);
            }
            admit(socket);
        }
    }

    /// While any client without the password is waited for, none that has shown it loses its place.
    void cut_slowest() {
        const auto rank = [](const Client& client) {
            const Instant since = client.connection->stalled_since();
            return std::pair(since == Instant::max() || client.connection->is_logged_in(), since);
        };
        Connection& slowest = *std::ranges::min_element(clients_, {}, rank)->connection;
        if (slowest.stalled_since() <= Timer::now() - least_stall) {
            slowest.cut();
        }
    }

    void admit(int socket) {
        const auto client = clients_.emplace(clients_.end());
        try {
            client->connection.emplace(socket, tls_.get(), options_);
            client->thread = std::jthread([this, client] {
                serve(*client->connection);
                const Lock lock(mutex_);
                client->connection.reset();
                finished_.splice(finished_.end(), clients_, client);
                changed_.notify_all();
            });
        } catch (const std::exception&) {
            clients_.erase(client);  // There is no memory or thread for it, so it is closed.
        }
    }

    void serve(Connection& connection) {
        const auto check_login = [&](httplib::Request& request) {
            if (is_logged_in_(request)) {
                connection.log_in(request_timeout_);
            }
        };
        bool goes_on = true;
        for (std::size_t count = 1; goes_on && count <= most_requests; ++count) {
            connection.await_request();
            bool is_closed = false;
            try {
                goes_on = !is_stopping_ &&
                          process_request(connection, "", 0, "", 0, count == most_requests, is_closed, check_login) &&
                          !is_closed && connection.is_logged_in();
            } catch (const std::exception&) {
                return;
            }
            connection.explain_lapse();
        }
    }

    void finish() {
        constexpr Duration time_to_say_so{500};
        is_stopping_ = true;
        ::shutdown(svr_sock_, SHUT_RDWR);
        changed_.notify_all();
        acceptor_.join();
        ::close(svr_sock_);

        Lock lock(mutex_);
        const auto is_empty = [this] { return clients_.empty(); };
        for (Client& client : clients_) {
            if (!client.connection->is_logged_in()) {
                client.connection->cut();
            }
        }
        changed_.wait_for(lock, options_.shutdown_timeout, is_empty);
        out_of_time_.request_stop();
        changed_.wait_for(lock, time_to_say_so, is_empty);
        for (Client& client : clients_) {
            client.connection->cut();
        }
        changed_.wait(lock, is_empty);
    }

    ListenOptions options_;
    Duration request_timeout_;
    TlsContext tls_;
    std::size_t room_;
    LoginCheck is_logged_in_;
    std::stop_source out_of_time_;
    std::atomic<bool> is_stopping_{false};
    std::mutex mutex_;
    std::condition_variable changed_;
    std::list<Client> clients_;
    std::list<Client> finished_;  ///< Their threads are still to be joined.
    std::jthread acceptor_;
};

}  // namespace dredge::properties::detail
