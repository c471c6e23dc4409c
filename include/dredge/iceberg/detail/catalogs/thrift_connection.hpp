#pragma once

#include <dredge/iceberg/detail/catalogs/thrift_value.hpp>

#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

struct ThriftAddress {
    std::string host;
    int port = 0;

    [[nodiscard]] std::string url() const { return "thrift://" + host + ":" + std::to_string(port); }

    /// From "thrift://HOST:PORT", or a list of them. The message does not quote a bad one, which may hold a password.
    static std::vector<ThriftAddress> parse(std::string_view urls) {
        if (const std::string all = lower_case(urls); all.find("principal=") != std::string::npos) {
            throw Error(ErrorKind::unsupported, "", "Dredge cannot log in to a Hive Metastore with Kerberos");
        }
        std::vector<ThriftAddress> addresses;
        for (std::string_view url : split(urls, ',')) {
            url = without_final_slashes(trim(url));
            url.remove_prefix(lower_case(url).starts_with("thrift://") ? 9 : 0);
            const auto colon = url.ends_with(']') ? std::string_view::npos : url.rfind(':');
            const auto port =
                colon == std::string_view::npos ? 9083 : parse_integer<std::uint16_t>(url.substr(colon + 1));
            std::string_view host = url.substr(0, colon);
            if (take_prefix(host, "[")) {
                take_suffix(host, "]");
            }
            if (port.value_or(0) == 0 || host.empty() || host.find_first_of("/@?; ") != std::string_view::npos) {
                throw Error(ErrorKind::invalid_argument, "", "a Hive Metastore's URL is like thrift://HOST:9083");
            }
            addresses.push_back({std::string(host), *port});
        }
        return addresses;
    }
};

/// A call that was sent, and may have taken effect.
class NoReply : public Error {
public:
    NoReply(std::string_view url, std::string message) : Error(ErrorKind::io, url, std::move(message)) {}
};

/// Calls in Thrift's binary protocol, unframed.
class ThriftConnection {
public:
    ThriftConnection(const ThriftAddress& address, Duration timeout)
        : url_(address.url()), socket_(std::make_shared<thrift::transport::TSocket>(address.host, address.port)) {
        const int milliseconds = static_cast<int>(std::clamp<Duration::rep>(timeout.count(), 1, INT_MAX));
        socket_->setConnTimeout(std::min(milliseconds, 10'000));
        socket_->setRecvTimeout(milliseconds);
        socket_->setSendTimeout(milliseconds);
        try {
            socket_->open();
        } catch (const thrift::TException& error) {
            throw Error(ErrorKind::io, url_, std::string("cannot connect: ") + error.what());
        }
    }

    /// The result's field 0 is what the method returns, and any other an exception that it declares. Throws `NoReply`
    /// if there is no answer, after which the connection is of no use.
    [[nodiscard]] ThriftValue call(const std::string& method, const ThriftValue& arguments) {
        try {
            return exchange(method, arguments);
        } catch (const thrift::TApplicationException& error) {
            const bool is_unknown = error.getType() == thrift::TApplicationException::UNKNOWN_METHOD;
            throw is_unknown ? Error(ErrorKind::unsupported, url_, "the server has no " + method + ", as Hive 2.3 has")
                             : Error(ErrorKind::io, url_, method + " failed: " + in_quotes(error.what()));
        } catch (const thrift::protocol::TProtocolException& error) {
            if (calls_ == 1) {
                throw Error(ErrorKind::unsupported, url_,
                            "the server does not answer in plain Thrift; Dredge cannot use Kerberos, SASL, TLS or HTTP "
                            "with a Hive Metastore");
            }
            throw NoReply(url_, "cannot read the reply to " + method + ": " + error.what());
        } catch (const thrift::TException& error) {
            throw NoReply(url_,
                          "no reply to " + method + ": " + error.what() +
                              (calls_ == 1 ? "; if the server wants Kerberos or SASL, Dredge cannot use it" : ""));
        }
    }

private:
    ThriftValue exchange(const std::string& method, const ThriftValue& arguments) {
        constexpr std::int32_t most_bytes = 64 << 20;
        const auto transport = std::make_shared<thrift::transport::TBufferedTransport>(socket_, 64U << 10U);
        thrift::protocol::TBinaryProtocol protocol(transport, most_bytes, most_bytes, true, true);
        protocol.writeMessageBegin(method, thrift::protocol::T_CALL, ++calls_);
        write_thrift(protocol, arguments);
        transport->flush();

        std::string name;
        auto kind = thrift::protocol::T_REPLY;
        std::int32_t number = 0;
        protocol.readMessageBegin(name, kind, number);
        ThriftValue result = ThriftReader(protocol).read(thrift::protocol::T_STRUCT);
        if (kind == thrift::protocol::T_EXCEPTION) {
            using Failure = thrift::TApplicationException;
            throw Failure(result[2].number == Failure::UNKNOWN_METHOD ? Failure::UNKNOWN_METHOD : Failure::UNKNOWN,
                          result[1].text);
        }
        if (kind != thrift::protocol::T_REPLY || name != method || number != calls_) {
            throw thrift::TException("it answered another call");
        }
        return result;
    }

    std::string url_;
    std::shared_ptr<thrift::transport::TSocket> socket_;
    std::int32_t calls_ = 0;
};

}  // namespace dredge::iceberg::detail
