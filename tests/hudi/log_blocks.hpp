#pragma once

#include <dredge/codec/parquet.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/testing/avro_writer.hpp>

#include <arrow/builder.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

// The bytes of Hudi's base files and log blocks, for one small schema. It does not include doctest.
namespace dredge::test {

struct HudiRow {
    std::string id;
    std::optional<std::int64_t> ts;
    std::string name{};
    double price = 0;
};

using HudiRows = std::vector<HudiRow>;

/// A time that grows with `number`, which is below 3,600.
inline std::string hudi_time(int number) {
    return "2025010100" + detail::zero_padded(number / 60, 2) + detail::zero_padded(number % 60, 2) + "000";
}

/// `fields` is a list of Avro fields without its brackets.
inline std::string hudi_schema(const std::string& fields) {
    return R"({"type":"record","name":"row","fields":[)" + fields + "]}";
}

inline std::string hudi_field(const std::string& name, const std::string& type) {
    return R"({"name":")" + name + R"(","type":["null",)" + type + R"(],"default":null})";
}

inline std::string hudi_row_fields() {
    return hudi_field("id", R"("string")") + "," + hudi_field("ts", R"("long")") + "," +
           hudi_field("name", R"("string")") + "," + hudi_field("price", R"("double")");
}

inline const std::vector<std::string> hudi_meta_names{
    "_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", "_hoodie_file_name"};

inline std::vector<std::string> hudi_meta_values(int time, const std::string& key, std::size_t row) {
    return {hudi_time(time), hudi_time(time) + "_0_" + std::to_string(row), key, "", "file"};
}

inline std::shared_ptr<arrow::Table> hudi_columns(int time, const HudiRows& rows) {
    std::vector<arrow::StringBuilder> meta(hudi_meta_names.size());
    arrow::StringBuilder id;
    arrow::Int64Builder ts;
    arrow::StringBuilder name;
    arrow::DoubleBuilder price;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const HudiRow& each = rows[row];
        const std::vector<std::string> values = hudi_meta_values(time, each.id, row);
        for (std::size_t i = 0; i < meta.size(); ++i) {
            detail::check(meta[i].Append(values[i]), "");
        }
        detail::check(id.Append(each.id) & ts.AppendOrNull(each.ts) & name.Append(each.name) & price.Append(each.price),
                      "");
    }
    arrow::FieldVector fields;
    arrow::ArrayVector columns;
    const auto add = [&](const std::string& column, arrow::ArrayBuilder& builder) {
        fields.push_back(arrow::field(column, builder.type()));
        columns.push_back(*builder.Finish());
    };
    for (std::size_t i = 0; i < meta.size(); ++i) {
        add(hudi_meta_names[i], meta[i]);
    }
    add("id", id);
    add("ts", ts);
    add("name", name);
    add("price", price);
    return arrow::Table::Make(arrow::schema(fields), columns);
}

inline std::string parquet_bytes(const std::shared_ptr<arrow::Table>& table) {
    const MemoryFs fs;
    write_parquet(fs, "file", {"rows", table}, 1);
    return read_file(fs, "file");
}

inline std::string big_endian(std::uint64_t value, std::size_t size = 4) {
    std::string bytes(size, '\0');
    for (std::size_t i = size; i-- > 0; value >>= 8U) {
        bytes[i] = static_cast<char>(value);
    }
    return bytes;
}

using HudiHeaders = std::map<int, std::string>;

inline std::string hudi_block(int type, int time, HudiHeaders headers, const std::string& content) {
    headers.try_emplace(0, hudi_time(time));
    std::string body = big_endian(1) + big_endian(type) + big_endian(headers.size());
    for (const auto& [key, value] : headers) {
        body += big_endian(key) + big_endian(value.size()) + value;
    }
    body += big_endian(content.size(), 8) + content + big_endian(0);
    return "#HUDI#" + big_endian(body.size() + 8, 8) + body + big_endian(body.size() + 14, 8);
}

/// `records` are keys, each with the Avro bytes of `fields`. The meta columns are added.
inline std::string avro_block(int time, const std::string& fields,
                              const std::vector<std::pair<std::string, std::string>>& records,
                              HudiHeaders headers = {}) {
    std::string meta_fields;
    for (const std::string& name : hudi_meta_names) {
        meta_fields += hudi_field(name, R"("string")") + ",";
    }
    headers[2] = hudi_schema(meta_fields + fields);
    std::string content = big_endian(3) + big_endian(records.size());
    for (std::size_t row = 0; row < records.size(); ++row) {
        testing::AvroDatum datum;
        for (const std::string& value : hudi_meta_values(time, records[row].first, row)) {
            datum.add_long(1).add_bytes(value);
        }
        datum.add_fixed(records[row].second);
        content += big_endian(datum.bytes.size()) + datum.bytes;
    }
    return hudi_block(3, time, headers, content);
}

inline std::string avro_block(int time, const HudiRows& rows, const HudiHeaders& headers = {}) {
    std::vector<std::pair<std::string, std::string>> records;
    for (const HudiRow& row : rows) {
        testing::AvroDatum datum;
        datum.add_long(1).add_bytes(row.id).add_long(row.ts ? 1 : 0);
        if (row.ts) {
            datum.add_long(*row.ts);
        }
        records.emplace_back(row.id, datum.add_long(1).add_bytes(row.name).add_long(1).add_double(row.price).bytes);
    }
    return avro_block(time, hudi_row_fields(), records, headers);
}

inline std::string parquet_block(int time, const std::shared_ptr<arrow::Table>& rows) {
    return hudi_block(5, time, {}, parquet_bytes(rows));
}

/// An ordering value for `delete_block`: branch 2 is an int, and 3 a long.
inline std::string ordering_value(int branch, std::int64_t value) {
    return testing::AvroDatum().add_long(branch).add_long(value).bytes;
}

/// `deletes` are keys, each with the Avro bytes of its ordering value. Empty means null.
inline std::string delete_block(int time, const std::vector<std::pair<std::string, std::string>>& deletes,
                                int version = 3) {
    testing::AvroDatum list;
    list.add_long(std::ssize(deletes));
    for (const auto& [key, ordering] : deletes) {
        list.add_long(1).add_bytes(key).add_long(1).add_bytes("").add_fixed(ordering.empty() ? std::string(1, '\0')
                                                                                             : ordering);
    }
    list.add_long(0);
    return hudi_block(1, time, {}, big_endian(version) + big_endian(list.bytes.size()) + list.bytes);
}

inline std::string rollback_block(int time, int target) {
    return hudi_block(0, time, {{1, hudi_time(target)}, {3, "0"}}, "");
}

}  // namespace dredge::test
