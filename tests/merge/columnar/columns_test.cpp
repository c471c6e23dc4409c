#include <dredge/merge/columnar.hpp>

#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

#include <arrow/extension/uuid.h>

namespace dredge::test {
namespace {

const auto id_field = arrow::field("id", arrow::int64());
const auto ts_field = arrow::field("ts", arrow::int64());
const auto text_field = arrow::field("text", arrow::utf8());

BatchStream merged(const BatchStream& base, const std::vector<BatchStream>& changes, MergeOptions options = {}) {
    options.key = options.key.empty() ? Lines{"id"} : options.key;
    return options.order_by.empty() ? merge_batches(Merger<CommitTime>{}, base, changes, options)
                                    : merge_batches(Merger<EventTime<>>{}, base, changes, options);
}

/// A type, and two values of it in ascending order as JSON.
struct Ascending {
    std::shared_ptr<arrow::DataType> type;
    std::string low;
    std::string high;
};

std::vector<Ascending> every_type() {
    const auto pair = arrow::struct_({id_field, text_field});
    return {{arrow::boolean(), "false", "true"},
            {arrow::int8(), "-1", "1"},
            {arrow::int16(), "-300", "2"},
            {arrow::uint32(), "1", "4000000000"},
            {arrow::uint64(), "1", "18446744073709551615"},
            {arrow::float32(), "-0.5", "0.25"},
            {arrow::float64(), "Inf", "NaN"},
            {arrow::decimal128(30, 2), R"("-10.50")", R"("2.25")"},
            {arrow::decimal256(60, 0), R"("9007199254740992")", R"("9007199254740993")"},
            {arrow::date32(), "-1", "20000"},
            {arrow::timestamp(arrow::TimeUnit::NANO, "UTC"), "1700000000000000001", "1700000000000000002"},
            {arrow::utf8(), R"("z")", R"("é")"},
            {arrow::large_utf8(), R"("")", R"("a string of over sixteen bytes")"},
            {arrow::utf8_view(), R"("a")", R"("ab")"},
            {arrow::dictionary(arrow::int8(), arrow::utf8()), R"("a")", R"("b")"},
            {arrow::fixed_size_binary(3), R"("abc")", R"("abd")"},
            {pair, R"([1, null])", R"([1, "a"])"},
            {arrow::list(pair), R"([[1, "a"]])", R"([[1, "a"], null])"},
            {arrow::fixed_size_list(arrow::int32(), 2), "[1, 2]", "[1, 3]"},
            {arrow::map(arrow::utf8(), arrow::int32()), R"([["a", 1]])", R"([["a", 2]])"}};
}

TEST_CASE("any type can order, be a key, or be carried along") {
    for (const Ascending& each : every_type()) {
        CAPTURE(each.type->ToString());
        const arrow::FieldVector fields{id_field, arrow::field("v", each.type), text_field};
        const auto rows = [&](std::string text) {
            for (std::size_t at = 0; (at = text.find_first_of("LH", at)) != std::string::npos;) {
                const std::string& value = text[at] == 'L' ? each.low : each.high;
                text.replace(at, 1, value);
                at += value.size();
            }
            return stream_of("rows", fields, text);
        };
        for (const std::uint64_t budget : {1U << 30U, 1U}) {
            CHECK(sorted_rows_of(merged(rows(R"([[1,L,"old"],[2,H,"old"],[3,null,"old"],[4,null,"old"]])"),
                                        {rows(R"([[1,H,"new"],[2,L,"new"],[3,L,"new"],[5,H,"new"]])")},
                                        {.order_by = {"v"}, .memory_budget_bytes = budget})) ==
                  rows_of(rows(R"([[1,H,"new"],[2,H,"old"],[3,L,"new"],[4,null,"old"],[5,H,"new"]])")));
        }
        CHECK(rows_of(merged(rows(R"([[1,L,"old"],[2,H,"old"]])"), {rows(R"([[3,H,"new"]])")}, {.key = {"v"}})) ==
              rows_of(rows(R"([[1,L,"old"],[3,H,"new"]])")));
    }
}

TEST_CASE("the parts of a composite key do not run together") {
    const arrow::FieldVector fields{arrow::field("a", arrow::utf8()), arrow::field("b", arrow::utf8()), id_field};
    CHECK(rows_of(merged(stream_of("base", fields, R"([["ab","c",1],["a","bc",2]])"),
                         {stream_of("new", fields, R"([["a","bc",3],["abc","",4]])")}, {.key = {"a", "b"}})) ==
          Lines{R"(["ab","c",1])", R"(["a","bc",3])", R"(["abc","",4])"});
}

TEST_CASE("keys whose hashes collide stay apart") {
    // These first eight bytes make the hash's multiplication zero, whatever follows.
    const std::string prefix = "\x2F\x64\xBD\x78\x64\x1D\x76\xA0";
    REQUIRE(detail::hash_bytes(prefix + "aaaaaaaa") == detail::hash_bytes(prefix + "bbbbbbbb"));
    const auto keyed = [&](const std::string& letters, const std::string& ids) {
        arrow::BinaryBuilder keys;
        for (const char letter : letters) {
            REQUIRE(keys.Append(prefix + std::string(8, letter)).ok());
        }
        const auto column = std::make_shared<arrow::ChunkedArray>(*keys.Finish());
        return BatchStream("rows",
                           *table_of({id_field}, ids)->AddColumn(1, arrow::field("k", arrow::binary()), column));
    };
    CHECK(rows_of(merged(keyed("abc", "[[1],[2],[3]]"), {keyed("dbb", "[[4],[5],[6]]")}, {.key = {"k"}})) ==
          rows_of(keyed("abcd", "[[1],[6],[3],[4]]")));
}

TEST_CASE("keys and ordering fields may lie inside a struct") {
    const arrow::FieldVector fields{arrow::field("at", arrow::struct_({id_field, ts_field})), text_field};
    CHECK(rows_of(merged(stream_of("base", fields, R"([[[1,5],"old"],[[2,5],"old"]])"),
                         {stream_of("new", fields, R"([[[1,4],"new"],[[2,6],"new"]])")},
                         {.key = {"at.id"}, .order_by = {"at.ts"}})) ==
          Lines{R"([{"id":1,"ts":5},"old"])", R"([{"id":2,"ts":6},"new"])"});
}

TEST_CASE("columns are matched by name, added and widened") {
    const auto base = stream_of("base",
                                {arrow::field("id", arrow::int32(), false), arrow::field("n", arrow::float32()),
                                 arrow::field("at", arrow::struct_({arrow::field("ts", arrow::int16())}))},
                                "[[1,0.5,[7]],[2,1.5,[8]]]");
    const auto changes = stream_of(
        "new",
        {text_field, arrow::field("at", arrow::struct_({arrow::field("text", arrow::utf8(), false), ts_field})),
         arrow::field("n", arrow::float64()), id_field},
        R"([["added",["in",9],0.1,2],[null,null,null,5000000000]])");
    CHECK(rows_of(merged(base, {changes})) == Lines{R"([1,0.5,{"ts":7,"text":null},null])",
                                                    R"([2,0.1,{"ts":9,"text":"in"},"added"])",
                                                    "[5000000000,null,null,null]"});
}

TEST_CASE("an extension type survives") {
    const auto with_uuid = [](const std::string& rows) {
        const auto table = table_of({id_field, arrow::field("u", arrow::fixed_size_binary(16))}, rows);
        const auto column = arrow::ExtensionType::WrapArray(arrow::extension::uuid(), table->column(1));
        return BatchStream("rows", *table->SetColumn(1, arrow::field("u", column->type()), column));
    };
    const auto result =
        merged(with_uuid(R"([[1,"0123456789abcdef"],[2,null]])"), {with_uuid(R"([[2,"fedcba9876543210"]])")});
    CHECK(result.to_table()->Equals(*with_uuid(R"([[1,"0123456789abcdef"],[2,"fedcba9876543210"]])").to_table()));
}

TEST_CASE("a column that a change lacks is null, unless the change is partial") {
    const auto run = [](bool partial) {
        return rows_of(merged(stream_of("base", {id_field, ts_field, text_field}, R"([[1,1,"a"],[2,1,"b"]])"),
                              {stream_of("new", {id_field, ts_field}, "[[1,null],[3,2]]")}, {.partial = partial}));
    };
    CHECK(run(false) == Lines{"[1,null,null]", R"([2,1,"b"])", "[3,2,null]"});
    CHECK(run(true) == Lines{R"([1,null,"a"])", R"([2,1,"b"])", "[3,2,null]"});
}

TEST_CASE("a delete competes by event time, and one without a time always wins") {
    const auto gone = arrow::field("gone", arrow::boolean());
    CHECK(rows_of(merged(
              stream_of("base", {id_field, ts_field}, "[[1,5],[2,5],[3,5],[4,5]]"),
              {stream_of("a", {id_field, ts_field, gone}, "[[1,4,true],[2,9,true],[2,7,false],[8,1,true],[4,6,null]]"),
               stream_of("b", {id_field, gone}, "[[3,true]]")},
              {.order_by = {"ts"}, .deleted_column = "gone"})) == Lines{"[1,5,null]", "[4,6,null]"});
}

TEST_CASE("sums keep their column's type, and refuse to overflow it") {
    const auto sum = [](const std::shared_ptr<arrow::DataType>& type, const std::string& value) {
        const auto rows = [&](const std::string& name) {
            return stream_of(name, {id_field, arrow::field("n", type)}, "[[1," + value + "]]");
        };
        return rows_of(
            merge_batches(Merger<PerField<rule::Sum<"n">>>{}, rows("base"), {rows("a"), rows("b")}, {.key = {"id"}}));
    };
    CHECK(sum(arrow::decimal128(5, 2), R"("-1.25")") == Lines{R"([1,"-3.75"])"});
    CHECK(sum(arrow::float32(), "0.5") == Lines{"[1,1.5]"});
    CHECK(sum(arrow::uint8(), "85") == Lines{"[1,255]"});
    CHECK(mentions(error_of([&] { sum(arrow::int8(), "100"); }),
                   "b: for the key 'id=1', in the column 'n', 200 does not fit"));
    CHECK(error_of([&] { sum(arrow::decimal128(3, 2), R"("9.00")"); }).kind() == ErrorKind::limit_exceeded);
    CHECK(mentions(error_of([&] { sum(arrow::utf8(), R"("a")"); }), "not numbers"));
}

TEST_CASE("bad input names the file and the column") {
    const auto refusal = [](const arrow::FieldVector& fields, const std::string& rows,
                            const MergeOptions& options = {}) {
        const auto base = stream_of("base", {id_field, ts_field}, "[[1,1]]");
        return std::string(error_of([&] { rows_of(merged(base, {stream_of("new", fields, rows)}, options)); }).what());
    };
    CHECK(mentions(refusal({ts_field}, "[]"), "new: there is no key column 'id'"));
    CHECK(mentions(refusal({id_field}, "[[1],[null]]"), "new: the key column 'id' is null in row 2"));
    CHECK(mentions(refusal({id_field, text_field->WithName("ts")}, "[]"),
                   "new: the column 'ts' is string here, but int64"));
    CHECK(mentions(refusal({id_field, id_field}, "[]"), "new: two columns are named 'id'"));
    CHECK(mentions(refusal({id_field}, "[]", {.order_by = {"ts"}}), "new: there is no ordering column 'ts'"));
    CHECK(mentions(refusal({id_field, ts_field}, "[[1,null]]", {.order_by = {"ts"}}),
                   "new: for the key 'id=1', the ordering field 'ts' is null"));
    CHECK(mentions(refusal({id_field, text_field}, "[]", {.deleted_column = "text"}),
                   "new: the deleted column 'text' is string"));
    CHECK(mentions(refusal({arrow::field("id", arrow::uint64())}, "[[18446744073709551615]]"),
                   "new: the column 'id' does not fit int64"));
    CHECK(mentions(refusal({id_field}, "[[1]]", {.memory_budget_bytes = 1, .spill_folder = "/no/such/folder"}),
                   "/no/such/folder: cannot make"));
}

TEST_CASE("a spill leaves no file, even while it runs") {
    const ScratchFolder folder;
    const auto result = merged(stream_of("base", {id_field}, "[[1],[2],[3]]"), {stream_of("new", {id_field}, "[[4]]")},
                               {.memory_budget_bytes = 1, .spill_folder = folder.path()});
    CHECK(result.next() != nullptr);
    CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("an integer and a decimal share a type that holds both") {
    const auto fields = [](const std::shared_ptr<arrow::DataType>& type) {
        return arrow::FieldVector{id_field, arrow::field("n", type),
                                  arrow::field("in", arrow::list(arrow::struct_({{"n", type}})))};
    };
    const auto whole = [&] { return stream_of("whole", fields(arrow::int64()), "[[1,9223372036854775807,[[-3]]]]"); };
    const auto exact = [&] {
        return stream_of("exact", fields(arrow::decimal128(5, 2)), R"([[2,"1.50",[["0.25"]]]])");
    };
    const Lines expected{R"([1,"9223372036854775807.00",[{"n":"-3.00"}]])", R"([2,"1.50",[{"n":"0.25"}]])"};
    CHECK(sorted_rows_of(merged(whole(), {exact()})) == expected);
    CHECK(sorted_rows_of(merged(exact(), {whole()})) == expected);
}

TEST_CASE("a struct in a fixed-size list may gain a required field") {
    const auto fields = [](const arrow::FieldVector& members) {
        return arrow::FieldVector{id_field, arrow::field("v", arrow::fixed_size_list(arrow::struct_(members), 1))};
    };
    CHECK(rows_of(
              merged(stream_of("base", fields({ts_field}), "[[1,[[5]]]]"),
                     {stream_of("new", fields({ts_field, text_field->WithNullable(false)}), R"([[2,[[6,"a"]]]])")})) ==
          Lines{R"([1,[{"ts":5,"text":null}]])", R"([2,[{"ts":6,"text":"a"}]])"});
}

TEST_CASE("sliced inputs merge as their copies do") {
    for (const Ascending& each : every_type()) {
        CAPTURE(each.type->ToString());
        const arrow::FieldVector fields{id_field, arrow::field("v", each.type)};
        const auto row = [](int id, const std::string& value) { return "[" + std::to_string(id) + "," + value + "]"; };
        const std::string padding = row(8, each.high) + "," + row(9, "null") + "," + row(7, each.low) + ",";
        const std::string base = row(1, each.low) + "," + row(2, "null") + "," + row(3, each.high);
        const std::string changes = row(2, each.high) + "," + row(3, "null") + "," + row(4, each.low);
        const auto sliced = [&](const std::string& rows) {
            return BatchStream("rows",
                               table_of(fields, "[" + padding + rows + "," + row(6, each.low) + "]")->Slice(3, 3));
        };
        for (const std::uint64_t budget : {1U << 30U, 1U}) {
            CHECK(sorted_rows_of(merged(sliced(base), {sliced(changes)}, {.memory_budget_bytes = budget})) ==
                  rows_of(stream_of("rows", fields, "[" + row(1, each.low) + "," + changes + "]")));
        }
    }
}

}  // namespace
}  // namespace dredge::test
