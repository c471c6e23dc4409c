#include <dredge/iceberg/detail/catalogs/thrift_connection.hpp>

#include "target.hpp"

namespace dredge::fuzz {
namespace {

using apache::thrift::transport::TMemoryBuffer;
using iceberg::detail::ThriftValue;

std::string thrift_bytes(const ThriftValue& value) {
    const auto buffer = std::make_shared<TMemoryBuffer>();
    apache::thrift::protocol::TBinaryProtocol output(buffer);
    write_thrift(output, value);
    return buffer->getBufferAsString();
}

void thrift_values(std::string_view input) {
    const auto buffer = std::make_shared<TMemoryBuffer>();
    const std::vector<std::uint8_t> bytes(input.begin(), input.end());
    if (!bytes.empty()) {
        buffer->write(bytes.data(), static_cast<std::uint32_t>(bytes.size()));
    }
    apache::thrift::protocol::TBinaryProtocol protocol(buffer, 1 << 20, 1 << 20, true, true);
    ThriftValue value;
    try {
        value = iceberg::detail::ThriftReader(protocol).read(ThriftValue::T_STRUCT);
    } catch (const apache::thrift::TException& error) {
        throw Error(ErrorKind::corrupt, "", error.what());
    }
    require(input.starts_with(thrift_bytes(value)), "a value is written as it was read");
}

std::vector<std::string> thrift_seeds() {
    const ThriftValue names = ThriftValue::list(ThriftValue::T_STRING, {ThriftValue::string("t")});
    return {
        thrift_bytes(ThriftValue::record({{1, names}, {4, ThriftValue::i64(7)}, {9, ThriftValue::map({{"a", "b"}})}}))};
}

const Registration thrift_target("thrift_values", {thrift_values, thrift_seeds});

}  // namespace
}  // namespace dredge::fuzz
