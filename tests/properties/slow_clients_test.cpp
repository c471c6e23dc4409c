#include "properties/with_server.hpp"

#include <filesystem>
#include <future>

namespace dredge::properties::test {
namespace {

constexpr Duration a_moment{20};

/// A client that does only what it is told.
class RawClient {
public:
    explicit RawClient(const Server& server) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
        const sockaddr_in address{.sin_family = AF_INET,
                                  .sin_port = htons(static_cast<std::uint16_t>(server.port())),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
        const timeval patience{.tv_sec = 60, .tv_usec = 0};
        ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        REQUIRE(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    }
    RawClient(const RawClient&) = delete;
    RawClient& operator=(const RawClient&) = delete;
    ~RawClient() { ::close(socket_); }

    void send(std::string_view text) const { ::send(socket_, text.data(), text.size(), MSG_NOSIGNAL); }

    [[nodiscard]] bool has_news() const {
        pollfd wanted{.fd = socket_, .events = POLLIN, .revents = 0};
        return ::poll(&wanted, 1, a_moment.count()) != 0;
    }

    /// Sends `text` again and again until the server answers or closes. False if it never does.
    [[nodiscard]] bool drip(std::string_view text) const {
        for (int i = 0; i < 3000 && !has_news(); ++i) {
            send(text);
        }
        return has_news();
    }

    /// Until the server closes.
    [[nodiscard]] std::string read_all() const {
        std::string text;
        std::array<char, 4096> piece{};
        for (ssize_t count = 0; (count = ::recv(socket_, piece.data(), piece.size(), 0)) > 0;) {
            text.append(piece.data(), count);
        }
        return text;
    }

private:
    int socket_;
};

std::string head_of(const std::string& action, std::size_t body_bytes, const std::string& version = "1.1") {
    return "POST /api/v1/properties/" + action + " HTTP/" + version +
           "\r\nConnection: close\r\nAuthorization: " + httplib::make_basic_authentication_header("u", "p").second +
           "\r\nContent-Length: " + std::to_string(body_bytes) + "\r\n\r\n";
}

std::string query_of_all(const std::string& version = "1.1") {
    const std::string body = R"([{"type":"t","entity":"*","startDate":"1970-01-01","endDate":"2000-01-01"}])";
    return head_of("query", body.size(), version) + body;
}

std::string reply_to(const Server& server, const std::string& request) {
    const RawClient client(server);
    client.send(request);
    return client.read_all();
}

/// A reply that no socket's buffers can hold.
void fill_with_long_records(MemoryStore& store) {
    for (int i = 0; i < 200; ++i) {
        store.insert(record_at(i, "e" + std::to_string(i), {}, {{"n", std::string(20'000, 'x')}}));
    }
}

constexpr std::chrono::seconds never{3600};

}  // namespace

TEST_CASE_FIXTURE(WithStore, "a client below the least rate is closed, before and after the login") {
    const Server server(store, {"u", "p"}, {.idle_timeout = std::chrono::seconds{1}, .login_timeout = never});
    const RawClient stranger(server);
    stranger.send("GET /api/v1/ping HTTP/1.1\r\nX: ");
    CHECK(stranger.drip("a"));
    CHECK(stranger.read_all().starts_with("HTTP/1.1 408"));

    const RawClient known(server);
    known.send(head_of("insert", 100'000) + R"([{"type":"t","entity":"e","tags":{"n":"v"}}])");
    CHECK(known.drip(" "));
    CHECK(known.read_all().starts_with("HTTP/1.1 408"));
    CHECK(store.query(everything()).empty());
}

TEST_CASE_FIXTURE(WithStore, "a client above the least rate may take longer than the idle timeout") {
    const Server server(store, {"u", "p"}, {.idle_timeout = std::chrono::seconds{2}});
    const RawClient client(server);
    constexpr std::size_t pieces = 130;
    client.send(head_of("insert", 2 + (pieces * 500)) + "[]");
    for (std::size_t i = 0; i < pieces && !client.has_news(); ++i) {
        client.send(std::string(500, ' '));
    }
    CHECK(client.read_all().starts_with("HTTP/1.1 200"));
}

TEST_CASE_FIXTURE(WithStore, "a request has one deadline before the login, and another after it") {
    const Server hasty(store, {"u", "p"}, {.idle_timeout = never, .login_timeout = Duration{200}});
    const RawClient stranger(hasty);
    stranger.send("GET /api/v1/ping HTTP/1.1\r\nX: ");
    CHECK(stranger.drip("a"));

    const Server server(store, {.user = "u", .password = "p", .request_timeout = Duration{200}},
                        {.idle_timeout = never});
    const RawClient sender(server);
    sender.send(head_of("insert", 100'000));
    CHECK(sender.drip(" "));

    fill_with_long_records(store);
    const RawClient reader(server);
    reader.send(query_of_all());
    std::this_thread::sleep_for(Duration{400});
    CHECK_FALSE(mentions(reader.read_all(), "]"));
}

TEST_CASE_FIXTURE(WithStore, "slow clients make room, strangers first" * doctest::test_suite("concurrent")) {
    const Server server(store, {"u", "p"}, {.max_connections = 8, .idle_timeout = never, .login_timeout = never});
    const RawClient known(server);
    known.send(head_of("insert", 2).insert(head_of("insert", 2).size() - 2, "Expect: 100-continue\r\n"));
    while (!known.has_news()) {
    }

    const auto descriptors = [] { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd")); };
    const auto before = descriptors();
    std::list<RawClient> strangers;
    for (int i = 0; i < 30; ++i) {
        strangers.emplace_back(server).send("GET /api/v1/ping HTTP/1.1\r\nX: ");
    }
    CHECK(reply_to(server, query_of_all()).ends_with("[]"));
    CHECK(descriptors() - before <= 30 + 9);  // The store needs some too.
    known.send("[]");
    CHECK(mentions(known.read_all(), "HTTP/1.1 200"));
}

TEST_CASE_FIXTURE(WithStore, "a shutdown lets a request finish, and waits for no slow client" *
                                 doctest::test_suite("concurrent")) {
    fill_with_long_records(store);
    const ListenOptions options{.idle_timeout = never, .login_timeout = never, .shutdown_timeout = Duration{3000}};
    auto server = std::make_unique<Server>(store, RouteOptions{"u", "p"}, options);
    const RawClient stranger(*server);
    const RawClient never_reads(*server);
    const RawClient reads_late(*server);
    stranger.send("GET /");
    for (const RawClient* client : {&never_reads, &reads_late}) {
        client->send(query_of_all());
        while (!client->has_news()) {
        }
    }
    auto stopped = std::async(std::launch::async, [&] { server.reset(); });
    CHECK(stranger.read_all().empty());
    CHECK(reads_late.read_all().ends_with("]\r\n0\r\n\r\n"));
    CHECK(stopped.wait_for(std::chrono::seconds{60}) == std::future_status::ready);
}

TEST_CASE_FIXTURE(WithStore, "an old client gets a long reply without chunks") {
    store.insert(numbered(1000));
    const Server server(store, {"u", "p"});
    const std::string reply = reply_to(server, query_of_all("1.0"));
    CHECK(Json::parse(reply.substr(reply.find("\r\n\r\n"))).size() == 1000);
}

}  // namespace dredge::properties::test
