#pragma once

// Written by record_api.py.
#include "models.hpp"

// clang-format off
namespace pin::in_avro {
using namespace dredge::avro;
PIN_FIELDS(avro::Field, FIELD(name, std::string), FIELD(type, const avro::Type *), FIELD(id, std::optional<int32_t>), FIELD(has_default, bool));
PIN_CALL((an<avro::Cursor&>().skip_longs(an<uint64_t>())), void);
PIN_CALL((an<avro::Cursor&>().skip_numbered_bytes(an<uint64_t>())), void);
PIN_TYPE(avro::Encoder);
PIN_FIELDS(avro::Encoder, FIELD(bytes, std::string));
PIN_CALL((an<avro::Encoder&>().add_long(an<int64_t>())), avro::Encoder &);
PIN_CALL((an<avro::Encoder&>().add_fixed(an<std::string_view>())), avro::Encoder &);
PIN_CALL((an<avro::Encoder&>().add_bytes(an<std::string_view>())), avro::Encoder &);
PIN_CALL((an<avro::Encoder&>().add_boolean(an<bool>())), avro::Encoder &);
PIN_CALL((an<avro::Encoder&>().add_float(an<float>())), avro::Encoder &);
PIN_CALL((an<avro::Encoder&>().add_double(an<double>())), avro::Encoder &);
PIN_TYPE(avro::WriterOptions);
PIN_FIELDS(avro::WriterOptions, FIELD(codec, std::string), FIELD(block_bytes, std::size_t), FIELD(metadata, std::map<std::string, std::string>), FIELD(checks_records, bool));
PIN_TYPE(avro::Writer);
PIN_CALL((avro::Writer(an<std::string_view>())), avro::Writer);
PIN_CALL((avro::Writer(an<std::string_view>(), an<avro::WriterOptions>())), avro::Writer);
PIN_CALL((an<avro::Writer&>().add(an<std::string_view>())), void);
PIN_CALL((an<const avro::Writer&>().bytes()), std::size_t);
PIN_CALL((an<avro::Writer>().finish()), std::string);
}

namespace pin {
PIN_CALL((dredge::common_schema(an<std::span<const BatchStream>>())), std::shared_ptr<arrow::Schema>);
PIN_CALL((dredge::with_schema(an<const BatchStream &>(), an<const std::shared_ptr<arrow::Schema> &>())), BatchStream);
PIN_CALL((dredge::chain_streams(an<std::string>(), an<std::vector<BatchStream>>())), BatchStream);
PIN_CALL((dredge::chain_streams(an<std::string>(), an<std::vector<BatchStream>>(), an<std::size_t>())), BatchStream);
PIN_TYPE(RowOptions);
PIN_FIELDS(RowOptions, FIELD(like, std::shared_ptr<arrow::Schema>), FIELD(keys, std::vector<std::string>), FIELD(delimiter, std::optional<char>), FIELD(marks_absences, bool), FIELD(threads, std::size_t), FIELD(on_progress, std::function<void (std::uint64_t)>));
PIN_CALL((dredge::read_csv(an<const AnyFs &>(), an<std::string_view>())), BatchStream);
PIN_CALL((dredge::read_csv(an<const AnyFs &>(), an<std::string_view>(), an<const RowOptions &>())), BatchStream);
PIN_CALL((dredge::read_csv(an<const OwnReadableFs &>(), an<std::string_view>())), BatchStream);
PIN_CALL((dredge::read_csv(an<const OwnReadableFs &>(), an<std::string_view>(), an<const RowOptions &>())), BatchStream);
PIN_TYPE(RowSet);
PIN_CALL((RowSet()), RowSet);
PIN_CALL((RowSet(an<std::span<const uint64_t>>())), RowSet);
PIN_CALL((an<RowSet&>().parse(an<std::string_view>())), std::optional<RowSet>);
PIN_CALL((an<const RowSet&>().bytes()), std::string);
PIN_CALL((an<const RowSet&>().size()), uint64_t);
PIN_CALL((an<const RowSet&>().contains(an<uint64_t>())), bool);
PIN_CALL((an<const RowSet&>().lies_below(an<uint64_t>())), bool);
PIN_CALL((dredge::parse_vector(an<std::string_view>(), an<int64_t>(), an<std::string_view>())), RowSet);
PIN_CALL((dredge::unframed_vector(an<std::string_view>(), an<std::size_t>(), an<std::string_view>())), std::string_view);
PIN_CALL((dredge::framed_vector(an<const RowSet &>())), std::string);
PIN_TYPE(RowReport);
PIN_FIELDS(RowReport, FIELD(rows, uint64_t), FIELD(columns, std::vector<std::string>), FIELD(first_lines, std::vector<std::string>), FIELD(output, std::string));
PIN_CALL((dredge::read_json_lines(an<const AnyFs &>(), an<std::string_view>())), BatchStream);
PIN_CALL((dredge::read_json_lines(an<const AnyFs &>(), an<std::string_view>(), an<const RowOptions &>())), BatchStream);
PIN_CALL((dredge::read_json_lines(an<const OwnReadableFs &>(), an<std::string_view>())), BatchStream);
PIN_CALL((dredge::read_json_lines(an<const OwnReadableFs &>(), an<std::string_view>(), an<const RowOptions &>())), BatchStream);
PIN_CALL((dredge::write_json_lines(an<const AnyFs &>(), an<std::string_view>(), an<const BatchStream &>())), uint64_t);
PIN_CALL((dredge::write_json_lines(an<const AnyFs &>(), an<std::string_view>(), an<const BatchStream &>(), an<std::size_t>())), uint64_t);
PIN_CALL((dredge::sample_rows(an<const BatchStream &>(), an<std::size_t>())), RowReport);
PIN_CALL((dredge::read_parquet(an<const AnyFs &>(), an<std::string_view>())), BatchStream);
PIN_CALL((dredge::read_parquet(an<const AnyFs &>(), an<std::string_view>(), an<std::size_t>())), BatchStream);
PIN_CALL((dredge::read_parquet(an<const OwnReadableFs &>(), an<std::string_view>())), BatchStream);
PIN_CALL((dredge::read_parquet(an<const OwnReadableFs &>(), an<std::string_view>(), an<std::size_t>())), BatchStream);
PIN_CALL((dredge::write_parquet(an<const AnyFs &>(), an<std::string_view>(), an<const BatchStream &>())), uint64_t);
PIN_CALL((dredge::write_parquet(an<const AnyFs &>(), an<std::string_view>(), an<const BatchStream &>(), an<std::size_t>())), uint64_t);
PIN_TYPE(Parts);
PIN_FIELDS(Parts, FIELD(streams, std::vector<BatchStream>), FIELD(bytes, uint64_t));
PIN_CALL((dredge::read_parts(an<const AnyFs &>(), an<std::string_view>())), Parts);
PIN_CALL((dredge::read_parts(an<const AnyFs &>(), an<std::string_view>(), an<const RowOptions &>())), Parts);
PIN_CALL((dredge::read_parts(an<const OwnReadableFs &>(), an<std::string_view>())), Parts);
PIN_CALL((dredge::read_parts(an<const OwnReadableFs &>(), an<std::string_view>(), an<const RowOptions &>())), Parts);
}
