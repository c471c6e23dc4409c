#pragma once

#include <dredge/codec/avro.hpp>
#include <dredge/testing/avro_writer.hpp>

#include "core_models.hpp"

namespace pin {

PIN_FIELDS(avro::Field, FIELD(name, std::string), FIELD(type, const avro::Type*),
           FIELD(id, std::optional<std::int32_t>));
PIN_FIELDS(avro::Type, FIELD(kind, avro::Kind), FIELD(name, std::string), FIELD(fields, std::vector<avro::Field>),
           FIELD(branches, std::vector<const avro::Type*>), FIELD(items, const avro::Type*), FIELD(symbols, Names),
           FIELD(size, std::size_t), FIELD(logical_type, std::string), FIELD(precision, std::int32_t),
           FIELD(scale, std::int32_t), FIELD(takes_no_bytes, bool));
PIN_FIELDS(testing::AvroDatum, FIELD(bytes, std::string));
PIN_FIELDS(testing::AvroFileOptions, FIELD(codec, std::string), FIELD(block_records, std::size_t),
           FIELD(metadata, std::map<std::string, std::string>));

static_assert(avro::Cursor::max_depth >= 200);
static_assert(avro::Container::max_block_bytes >= std::size_t{256} << 20U);
static_assert(std::copyable<avro::Schema> && std::copyable<avro::Cursor> && std::copyable<avro::Container>);

inline void avro_schemas(const avro::Type& type) {
    using Kind = avro::Kind;
    enumerators({Kind::null, Kind::boolean, Kind::int32, Kind::int64, Kind::float32, Kind::float64, Kind::bytes,
                 Kind::string, Kind::record, Kind::enumeration, Kind::array, Kind::map, Kind::choice, Kind::fixed});

    returns<avro::Schema>(avro::Schema(text));
    const avro::Schema schema(text, text);
    returns<const avro::Type&>(schema.root());
    returns<const avro::Field*>(type.field(text));
    returns<const avro::Field*>(type.field_with_id(given<std::int32_t>()));
    returns<const avro::Type&>(type.without_null());
}

inline void avro_cursors(avro::Cursor& cursor, const avro::Type& type) {
    returns<avro::Cursor>(avro::Cursor(text));
    const avro::Cursor constant(text, text);
    returns<std::size_t>(constant.remaining());
    returns<std::string_view>(constant.rest());
    returns<std::string_view>(constant.path());
    constant.require(flag, "problem");

    returns<std::int64_t>(cursor.read_long());
    returns<std::int32_t>(cursor.read_int());
    returns<bool>(cursor.read_boolean());
    returns<float>(cursor.read_float());
    returns<double>(cursor.read_double());
    returns<std::string_view>(cursor.read_bytes());
    returns<std::string_view>(cursor.read_fixed(count));
    returns<std::size_t>(cursor.read_index(count));
    returns<const avro::Type&>(cursor.read_branch(type));
    cursor.read_items([] {});
    cursor.skip(type);
}

inline void avro_containers() {
    const avro::Container container(text, text);
    returns<std::optional<std::string_view>>(container.metadata(text));
    returns<std::string_view>(container.schema_json());
    returns<avro::Schema>(container.parse_schema());
    returns<std::uint64_t>(container.for_each_record([](avro::Cursor& /*cursor*/) {}));
}

inline void avro_writing(testing::AvroDatum& datum, std::span<const std::string> records) {
    returns<testing::AvroDatum&>(datum.add_long(number));
    returns<testing::AvroDatum&>(datum.add_fixed(text));
    returns<testing::AvroDatum&>(datum.add_bytes(text));
    returns<testing::AvroDatum&>(datum.add_boolean(flag));
    returns<testing::AvroDatum&>(datum.add_float(given<float>()));
    returns<testing::AvroDatum&>(datum.add_double(given<double>()));
    returns<std::string>(testing::avro_file(text, records));
    returns<std::string>(testing::avro_file(text, records, given<testing::AvroFileOptions>()));
}

}  // namespace pin
