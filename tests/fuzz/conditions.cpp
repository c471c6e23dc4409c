#include <dredge/iceberg/detail/scan/pruner.hpp>
#include <dredge/iceberg/filter.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/properties/detail/expression.hpp>
#include <dredge/table/detail/filter/predicate.hpp>

#include "target.hpp"

namespace dredge::fuzz {
namespace {

/// A column of each type, and a partition field with each transform.
constexpr std::string_view every_type = R"json({
  "format-version": 1, "location": "/t", "last-updated-ms": 0,
  "schema": {"fields": [
    {"id": 1, "name": "i", "type": "int", "required": true}, {"id": 2, "name": "s", "type": "string"},
    {"id": 3, "name": "d", "type": "date"}, {"id": 4, "name": "ts", "type": "timestamp"},
    {"id": 5, "name": "tz", "type": "timestamptz_ns"}, {"id": 6, "name": "p", "type": "decimal(38, 2)"},
    {"id": 7, "name": "u", "type": "uuid"}, {"id": 8, "name": "f", "type": "float"},
    {"id": 9, "name": "b", "type": "boolean"}, {"id": 10, "name": "t", "type": "time"},
    {"id": 11, "name": "x", "type": "binary"}, {"id": 12, "name": "l", "type": "long"},
    {"id": 13, "name": "n", "type": {"type": "struct", "fields": [{"id": 14, "name": "c", "type": "double"}]}}]},
  "partition-spec": [
    {"source-id": 1, "name": "a", "transform": "truncate[10]"}, {"source-id": 2, "name": "b", "transform": "truncate[2]"},
    {"source-id": 3, "name": "c", "transform": "month"}, {"source-id": 4, "name": "d", "transform": "hour"},
    {"source-id": 5, "name": "e", "transform": "year"}, {"source-id": 6, "name": "f", "transform": "truncate[50]"},
    {"source-id": 7, "name": "g", "transform": "bucket[8]"}, {"source-id": 8, "name": "h", "transform": "identity"},
    {"source-id": 12, "name": "j", "transform": "truncate[7]"}, {"source-id": 4, "name": "k", "transform": "day"}]})json";

void filters(std::string_view input) {
    static const iceberg::Metadata metadata = iceberg::parse_metadata(every_type);
    const iceberg::Filter filter = iceberg::parse_filter(input);
    const iceberg::detail::Pruner pruner(filter.expression(), metadata, metadata.schemas.front());
}

std::vector<std::string> filter_seeds() {
    return {"i = 1 or i<>2 AnD NOT l >= -9223372036854775808",
            "WHERE not (i < 1 OR (s) is null) -- a note",
            "i not between 1 and 2 and p in (3.25, '1', +2e0)",
            "s like '5!%_' escape '!' or s not ilike 'it''s%'",
            "d > DATE '2025-03-01' and ts <= TIMESTAMP '2025-03-01 10:00:00.5' and t = '10:00'",
            "tz < '2262-04-11T23:47:16+01:00' or f is not nan or \"n\".`c` > 1e308",
            "u = 'f79c3e09-677c-4bbd-a479-3f349cb785e7' and x = X'00ff' and b is true",
            "year(ts) = 2025 and cast(i as string) <=> null and i + 1 > l /* why */"};
}

void expressions(std::string_view input) {
    static const properties::Record record{.type = "disk",
                                           .entity = "web-1",
                                           .key = {{"mount", "/"}},
                                           .tags = {{"fs", "Größe"}, {"long", std::string(200, 'a')}}};
    is_accepted([&] { std::ignore = properties::detail::clean_name(input, "name"); });
    std::ignore = properties::detail::ExpressionParser::parse(input)(record);
}

std::vector<std::string> expression_seeds() {
    return {"tags.fs = 'xfs' AND NOT (keys.mount != \"/\" || mount <> 1.5)", "lower(tags.fs) LIKE 'gr?ß*'",
            "upper(lower(fs)) not in ('a', 2, tags.long)", "!tags.long not like '*a*a\\**b' && a == b"};
}

const Registration filter_target("filters", {filters, filter_seeds});
const Registration expression_target("expressions", {expressions, expression_seeds});

}  // namespace
}  // namespace dredge::fuzz
