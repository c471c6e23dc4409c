#include <dredge/hudi/config.hpp>
#include <dredge/hudi/detail/delete_block.hpp>
#include <dredge/hudi/detail/metadata.hpp>
#include <dredge/hudi/detail/read_config.hpp>
#include <dredge/testing/avro_writer.hpp>

#include "target.hpp"

namespace dredge::fuzz {
namespace {

constexpr std::string_view row_schema = R"({"type":"record","name":"R","fields":[
{"name":"k","type":["null","string"],"field-id":1},{"name":"t","type":{"type":"long","logicalType":"timestamp-micros"}},
{"name":"p","type":{"type":"fixed","name":"P","size":2,"logicalType":"decimal","precision":4,"scale":1}},
{"name":"a","type":{"type":"array","items":{"type":"map","values":"int"}}},
{"name":"e","type":{"type":"enum","name":"E","symbols":["x"]}},{"name":"r","type":["null","R"]}]})";

std::string some_row() {
    testing::AvroDatum row;
    row.add_long(1).add_bytes("key").add_long(7).add_fixed("pp");
    row.add_long(1).add_long(1).add_bytes("m").add_long(3).add_long(0).add_long(0);
    return row.add_long(0).add_long(0).bytes;
}

void avro_files(std::string_view input) {
    is_accepted([&] { std::ignore = hudi::detail::parse_metadata(input, "file"); });
    const avro::Container container(input, "file");
    const avro::Schema schema = container.parse_schema();
    container.for_each_record([&](avro::Cursor& cursor) { cursor.skip(schema.root()); });
}

std::vector<std::string> avro_seeds() {
    std::vector<std::string> seeds;
    for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
        seeds.push_back(testing::avro_file(row_schema, std::vector{some_row()}, {.codec = codec}));
    }
    return seeds;
}

void read_avro_block(const hudi::detail::LogBlock& block) {
    const avro::Schema schema(block.header(hudi::detail::Header::schema));
    arrow::FieldVector wanted;
    for (const char* name : {"k", "t", "p", "a", "e"}) {
        wanted.push_back(arrow::field(name, arrow::null()));
    }
    hudi::detail::AvroColumns columns(schema.root(), arrow::Schema(wanted), "file");
    for (hudi::detail::AvroRecords records(block, "file"); const auto datum = records.next();) {
        columns.append(*datum);
    }
    require(columns.finish()->Validate().ok(), "a block gives a well-formed batch");
}

void read_block(const hudi::detail::LogBlock& block) {
    if (block.type == hudi::detail::BlockType::avro) {
        is_accepted([&] { read_avro_block(block); });
    } else if (block.type == hudi::detail::BlockType::deletes) {
        for (const auto& ordering : {arrow::int64(), arrow::utf8(), arrow::decimal128(9, 2)}) {
            const auto schema = arrow::schema({arrow::field("k", arrow::utf8()), arrow::field("t", ordering)});
            is_accepted([&] { hudi::detail::read_delete_block(block, schema, "k:", "file"); });
        }
    }
}

std::string big_endian(std::uint64_t value, unsigned bytes) {
    std::string text;
    while (bytes-- > 0) {
        text += static_cast<char>(value >> (8 * bytes));
    }
    return text;
}

std::string with_length(std::string_view bytes) { return big_endian(bytes.size(), 4) + std::string(bytes); }

/// Mutation rarely keeps a block's four lengths in step, so the input is also read as the inside of
/// one: a schema, a NUL, and a record.
void hudi_logs(std::string_view input) {
    const std::string_view schema = input.substr(0, input.find('\0'));
    const std::string record = with_length(input.substr(std::min(schema.size() + 1, input.size())));
    const std::string rows = big_endian(3, 4) + big_endian(1, 4) + record;
    const std::string deletes = big_endian(3, 4) + record;
    read_block({.type = hudi::detail::BlockType::avro,
                .headers = {{hudi::detail::Header::schema, std::string(schema)}},
                .content = hudi::detail::LogBytes(rows)});
    read_block({.type = hudi::detail::BlockType::deletes, .content = hudi::detail::LogBytes(deletes)});

    const hudi::detail::LogScan scan = hudi::detail::scan_log(hudi::detail::LogBytes(std::string(input)), "file");
    std::uint64_t covered = 0;
    for (const hudi::detail::LogBlock& block : scan.blocks) {
        covered += block.place.length;
        read_block(block);
    }
    for (const ByteRange& torn : scan.torn) {
        covered += torn.length;
    }
    require(covered == input.size(), "every byte of a log is in a block or reported as torn");
}

std::string log_block(hudi::detail::BlockType type, const std::string& content) {
    const std::string headers = big_endian(1, 4) + big_endian(2, 4) + with_length(row_schema);
    const std::string body = big_endian(1, 4) + big_endian(static_cast<unsigned>(type), 4) + headers +
                             big_endian(content.size(), 8) + content + big_endian(0, 4);
    const std::string_view magic = hudi::detail::log_magic;
    return std::string(magic) + big_endian(body.size() + 8, 8) + body + big_endian(body.size() + 8 + magic.size(), 8);
}

std::vector<std::string> log_seeds() {
    testing::AvroDatum deletes;
    deletes.add_long(1).add_long(1).add_bytes("key").add_long(0).add_long(3).add_long(9).add_long(0);
    return {log_block(hudi::detail::BlockType::avro, big_endian(3, 4) + big_endian(1, 4) + with_length(some_row())) +
                log_block(hudi::detail::BlockType::deletes, big_endian(3, 4) + with_length(deletes.bytes)),
            std::string(row_schema) + '\0' + some_row(), '\0' + deletes.bytes};
}

void hudi_properties(std::string_view input) { std::ignore = hudi::detail::parse_config(input, "file"); }

std::vector<std::string> property_seeds() {
    return {
        "#note\nhoodie.table.version=8\r\nhoodie.table.type : "
        "MERGE_ON_READ\nhoodie.table.name=a\\:\\u00e9\\ud83d\\ude00\n",
        "hoodie.table.version 6\nhoodie.table.recordkey.fields=a,\\\n  b\nhoodie.table.precombine.field=t\n"
        "hoodie.compaction.payload.class=org.apache.hudi.common.model.DefaultHoodieRecordPayload",
        "hoodie.table.version=9\nhoodie.record.merge.mode=CUSTOM\nhoodie.table.partial.update.mode=NONE"};
}

const Registration avro_target("avro", {avro_files, avro_seeds});
const Registration log_target("hudi_logs", {hudi_logs, log_seeds});
const Registration property_target("hudi_properties", {hudi_properties, property_seeds});

}  // namespace
}  // namespace dredge::fuzz
