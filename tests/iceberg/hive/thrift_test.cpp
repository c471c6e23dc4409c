#include <dredge/iceberg/detail/catalogs/metastores.hpp>
#include <dredge/iceberg/detail/catalogs/thrift_connection.hpp>

#include "iceberg/fixture.hpp"

namespace iceberg_tests {
namespace {

namespace wire = apache::thrift::protocol;
using apache::thrift::transport::TMemoryBuffer;
using iceberg::detail::MetastoreEntry;
using iceberg::detail::ThriftAddress;

}  // namespace

TEST_CASE("a Thrift struct is written back as it was read, whatever its fields") {
    const auto given = std::make_shared<TMemoryBuffer>();
    wire::TBinaryProtocol original(given);
    original.writeFieldBegin("", wire::T_BOOL, 99);
    original.writeBool(true);
    original.writeFieldBegin("", wire::T_DOUBLE, -3);
    original.writeDouble(-0.1);
    original.writeFieldBegin("", wire::T_MAP, 7);
    original.writeMapBegin(wire::T_I16, wire::T_SET, 1);
    original.writeI16(-2);
    original.writeSetBegin(wire::T_STRUCT, 1);
    original.writeFieldBegin("", wire::T_STRING, 1);
    original.writeBinary(std::string("\0\xff", 2));
    original.writeFieldStop();
    original.writeFieldBegin("", wire::T_LIST, 8);
    original.writeListBegin(wire::T_I64, 0);
    original.writeFieldStop();
    const std::string bytes = given->getBufferAsString();

    const auto value = iceberg::detail::ThriftReader(original).read(wire::T_STRUCT);
    CHECK((value[99].number == 1 && value[5].is_absent() && value[5][1].text.empty()));
    const auto copy = std::make_shared<TMemoryBuffer>();
    wire::TBinaryProtocol output(copy);
    write_thrift(output, value);
    CHECK(copy->getBufferAsString() == bytes);
}

TEST_CASE("a Thrift field of no known type is an error") {
    wire::TBinaryProtocol protocol(std::make_shared<TMemoryBuffer>());
    protocol.writeByte(48);
    CHECK_THROWS_AS(iceberg::detail::ThriftReader(protocol).read(wire::T_STRUCT), wire::TProtocolException);
}

TEST_CASE("a metastore's URL may be a list, and Kerberos is refused by name") {
    const auto addresses = ThriftAddress::parse("thrift://a:1/, THRIFT://b,thrift://[::1]:2");
    REQUIRE(addresses.size() == 3);
    CHECK((addresses[0].url() == "thrift://a:1" && addresses[1].port == 9083 && addresses[2].host == "::1"));
    CHECK(mentions(error_of([] { return ThriftAddress::parse("thrift://a:1/;principal=hive/a@R"); }), "Kerberos"));
    for (const char* url : {"thrift://", "thrift://a:0", "thrift://a:70000", "thrift://u:p@a:1"}) {
        CHECK(error_of([&] { return ThriftAddress::parse(url); }).kind() == ErrorKind::invalid_argument);
    }
}

TEST_CASE("a metastore's entries are told apart as their engines write them") {
    CatalogListing listing;
    const auto add = [&](const std::string& name, MetastoreEntry entry) {
        entry.name = {{"db"}, name};
        entry.add_to(listing);
    };
    add("iceberg", {.parameters = {{"table_type", "iceberg"}, {"metadata_location", "m"}}});
    add("view", {.parameters = {{"table_type", "ICEBERG-VIEW"}, {"metadata_location", "m"}}});
    add("plain", {.location = "/p", .input_format = "org.apache.hadoop.mapred.TextInputFormat"});
    add("spark", {.parameters = {{"spark.sql.sources.provider", "DELTA"}},
                  .location = "/w/spark-__PLACEHOLDER__",
                  .serde_parameters = {{"path", "/d"}}});
    add("synced", {.location = "/h", .input_format = "org.apache.hudi.hadoop.HoodieParquetInputFormat"});
    CHECK(listing.tables == Names{"db.iceberg"});
    REQUIRE(listing.others.size() == 2);
    CHECK((listing.others[0].location == "/d" && listing.others[1].format == RootKind::hudi));
}

}  // namespace iceberg_tests
