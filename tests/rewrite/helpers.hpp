#pragma once

#include <dredge/rewrite.hpp>

#include "rewrite/row_table.hpp"
#include "support/support.hpp"

#include <arrow/json/from_string.h>

#include <numeric>
#include <string>
#include <vector>

namespace dredge::test {

inline Ids ids_from(std::int64_t first, std::size_t count) {
    Ids ids(count);
    std::iota(ids.begin(), ids.end(), first);
    return ids;
}

inline sql::Field typed_field(const std::string& name, const std::string& type, int precision = 0) {
    return {.name = name, .stored_name = name, .type = sql::parse_type(type), .precision = precision};
}

inline sql::Field nested_field(const std::string& name, sql::Shape shape, std::vector<sql::Field> children) {
    return {.name = name, .stored_name = name, .shape = shape, .children = std::move(children)};
}

/// Of one column, "c".
inline std::shared_ptr<arrow::Table> column_from_json(const std::shared_ptr<arrow::DataType>& type,
                                                      const std::string& json, bool is_nullable = true) {
    return arrow::Table::Make(arrow::schema({arrow::field("c", type, is_nullable)}),
                              {arrow::json::ArrayFromJSONString(type, json).ValueOrDie()});
}

/// Parquet files in memory, to be rewritten as one group.
struct Rewriting {
    MemoryFs memory{};
    rewrite::TableFiles files{.fs = AnyFs(memory), .root = "/t", .fields = {typed_field("id", "long", 64)}};
    rewrite::Group group{};
    rewrite::Recipe recipe{.new_path = [](std::string_view /*codec*/, std::string_view /*kind*/) {
        return "new-" + detail::random_hex(8);
    }};
    rewrite::WriteOptions options{.threads = 1};

    void add_bytes(const std::string& content) {
        group.inputs.push_back({.path = "old-" + std::to_string(group.inputs.size()), .bytes = content.size()});
        write_file(memory, join_path(files.root, group.inputs.back().path), content);
    }

    void add(const std::shared_ptr<arrow::Table>& rows,
             const std::shared_ptr<parquet::WriterProperties>& properties = parquet::default_writer_properties()) {
        add_bytes(parquet_bytes(*rows, properties));
    }

    [[nodiscard]] rewrite::GroupResult write() const { return rewrite::write_group(files, group, recipe, options); }

    /// The content of the one output.
    [[nodiscard]] std::string output() const {
        const rewrite::GroupResult result = write();
        REQUIRE(result.outputs.size() == 1);
        return read_file(memory, join_path(files.root, result.outputs[0].path));
    }

    /// It must leave nothing behind.
    [[nodiscard]] Error failure() const {
        Error error = error_of([&] { return write(); });
        CHECK(memory.paths().size() == group.inputs.size());
        return error;
    }
};

}  // namespace dredge::test
