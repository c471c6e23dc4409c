#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/merge/files.hpp>

#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

namespace dredge::test {

/// A base of two rows, and text files that change it.
struct Orders {
    AnyFs fs{MemoryFs{}};
    FileMergeOptions options{.merge = {.key = {"id"}}};

    Orders() {
        const arrow::FieldVector fields{
            arrow::field("id", arrow::int32(), false), arrow::field("zip_code", arrow::utf8()),
            arrow::field("price", arrow::decimal128(6, 2)), arrow::field("day", arrow::date32())};
        write_parquet(fs, "base.parquet", stream_of("base", fields, R"([[1, "a", "1.00", 0], [2, "b", "2.00", 0]])"));
    }

    [[nodiscard]] BatchStream stream(const Lines& paths) const {
        FileMerge merge(options);
        for (const std::string& path : paths) {
            merge.add(fs, path);
        }
        return merge.rows(Merger<CommitTime>{});
    }

    /// The rows after the first, which no test changes.
    [[nodiscard]] Lines changed_by(const std::string& name, std::string_view text) const {
        write_file(fs, name, text);
        Lines rows = rows_of(stream({"base.parquet", name}));
        rows.erase(rows.begin());
        return rows;
    }

    [[nodiscard]] std::string refusal(const std::string& name, std::string_view text) const {
        const Error error = error_of([&] { (void)changed_by(name, text); });
        CHECK(error.path() == name);
        return error.message();
    }
};

}  // namespace dredge::test
