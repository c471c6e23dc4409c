#include <dredge/iceberg/detail/scan/delete_index.hpp>

#include "fixture.hpp"

#include <cmath>
#include <random>

// Random rows, specs and filters, against a brute-force evaluation that shares no logic with pruning.
namespace iceberg_tests {

namespace {

using Row = std::vector<Value>;
/// SQL's three truth values, so that AND is the minimum and OR the maximum.
enum Truth { no, unknown, yes };

struct Domain {
    std::string type;
    std::string written_as;  ///< The type before promotion.
    Names transforms;
    std::vector<Value> values;
};

std::vector<Domain> domains() {
    const auto numbers = [](const Ids& list, std::int64_t unit = 1) {
        std::vector<Value> values;
        for (const std::int64_t each : list) {
            values.insert(values.end(), {Value(each * unit - 1), Value(each * unit)});
        }
        return values;
    };
    const auto texts = [](const Names& list) { return std::vector<Value>(list.begin(), list.end()); };
    const Names exact{"identity", "bucket[3]", "truncate[10]", "void"};
    const Names timed{"identity", "bucket[4]", "year", "month", "day", "hour"};
    const Ids hours{-8784, -8760, -744, -24, -1, 0, 1, 24, 744, 8760};
    const std::vector<Value> floats{-HUGE_VAL, -2.5, -0.0, 0.0, 0.25, 3.0, HUGE_VAL, std::nan("")};
    const auto bytes = texts({"", std::string(1, '\0'), "\x7f\xff", "\x80", "\xff\xff\xff\xff"});
    return {
        {"boolean", "boolean", {"identity"}, numbers({1})},
        {"int", "int", exact, numbers({-20, -10, 0, 1, 10, 11, 2147483647})},
        {"long", "int", exact, numbers({-20, -10, 0, 1, 10, 11})},
        {"long", "long", exact, numbers({-9'223'372'036'854'775'790, 0, 5'000'000'000, 9'223'372'036'854'775'807})},
        {"float", "float", {"identity"}, floats},
        {"double", "float", {"identity"}, floats},
        {"decimal(20,2)",
         "decimal(9,2)",
         exact,
         {Decimal{-32769}, Decimal{-129}, Decimal{-10}, Decimal{-1}, Decimal{0}, Decimal{9}, Decimal{10},
          Decimal{128}}},
        {"date", "date", {"identity", "bucket[4]", "year", "month", "day"}, numbers({-365, -31, 0, 1, 31, 365})},
        {"time", "time", {"identity", "bucket[2]"}, numbers({1, 12, 23}, 3'600'000'000)},
        {"timestamp", "timestamp", timed, numbers(hours, 3'600'000'000)},
        {"timestamptz", "timestamptz", timed, numbers(hours, 3'600'000'000)},
        {"timestamp_ns", "timestamp_ns", timed, numbers(hours, 3'600'000'000'000)},
        {"timestamptz_ns", "timestamptz_ns", timed, numbers(hours, 3'600'000'000'000)},
        {"string",
         "string",
         {"identity", "bucket[3]", "truncate[1]", "truncate[2]"},
         texts({"", "a", "ab", "abc", "abcd", "abd", "b", "é", "éé•", "•"})},
        {"uuid",
         "uuid",
         {"identity", "bucket[3]"},
         texts({std::string(16, '\1'), std::string(16, '\x70'), std::string(16, '\x90'), std::string(16, '\xf0')})},
        {"binary", "binary", {"identity", "bucket[3]", "truncate[1]"}, bytes},
        {"fixed[2]", "fixed[2]", {"identity", "bucket[3]"}, texts({"aa", "ab", "\x80\x01"})},
    };
}

bool is_nan_value(const Value& value) {
    return std::holds_alternative<double>(value) && std::isnan(std::get<double>(value));
}

/// NaN is above every number.
int order_of(const Value& left, const Value& right) {
    return is_nan_value(left) || right < left ? 1 : (left < right ? -1 : 0);
}

struct Condition {
    std::string sql;
    std::function<Truth(const Row&)> truth;
};

class RandomTable {
public:
    explicit RandomTable(unsigned seed) : random_(seed) {
        static const std::vector<Domain> all = domains();
        columns_ = {all[seed % all.size()], pick(all)};
        testing::IcebergTableSpec spec{.columns = {{"c0", columns_[0].written_as}, {"c1", columns_[1].written_as}}};
        for (std::size_t count = random_() % 3; count != 0; --count) {
            const std::size_t source = random_() % 2;
            spec.partitioning.emplace_back(pick(columns_[source].transforms), source + 1);
        }
        lake_.emplace(spec);
        lake_->writer.edit([&](Json& document) {
            const Json field{
                {"field-id", 1005}, {"name", "p"}, {"source-id", 1}, {"transform", pick(columns_[0].transforms)}};
            document["partition-specs"].push_back({{"spec-id", 1}, {"fields", Json::array({field})}});
        });
        const Metadata metadata = lake_->table().metadata();
        for (int commit = 0; commit < 4; ++commit) {
            lake_->writer.commit({.add = make_files(metadata, metadata.specs[commit % 2])});
        }
        lake_->writer.edit([&](Json& document) {
            document["schemas"][0]["fields"][0]["type"] = columns_[0].type;
            document["schemas"][0]["fields"][1]["type"] = columns_[1].type;
        });
    }

    [[nodiscard]] const Lake& lake() const { return *lake_; }
    [[nodiscard]] const std::map<std::string, std::vector<Row>>& files() const { return files_; }

    Condition condition(int depth) {
        const auto choice = depth == 0 ? 0 : random_() % 5;
        if (choice <= 1) {
            return leaf();
        }
        const Condition left = condition(depth - 1);
        if (choice == 2) {
            return {"NOT (" + left.sql + ")",
                    [=](const Row& row) { return static_cast<Truth>(yes - left.truth(row)); }};
        }
        const Condition right = condition(depth - 1);
        return {"(" + left.sql + (choice == 3 ? " AND " : " OR ") + right.sql + ")", [=](const Row& row) {
                    return choice == 3 ? std::min(left.truth(row), right.truth(row))
                                       : std::max(left.truth(row), right.truth(row));
                }};
    }

private:
    template <class Item>
    Item pick(const std::vector<Item>& items) {
        return items[random_() % items.size()];
    }

    std::vector<ContentFile> make_files(const Metadata& metadata, const PartitionSpec& spec) {
        std::map<std::string, std::pair<Row, std::vector<Row>>> groups;
        for (int i = 0; i < 6; ++i) {
            Row row;
            for (const Domain& column : columns_) {
                row.push_back(random_() % 6 == 0 ? Value{} : pick(column.values));
            }
            Row partition;
            for (const PartitionField& field : spec.fields) {
                partition.push_back(*apply_transform(field.transform, metadata.column(field.source_id)->type,
                                                     row[field.source_id - 1]));
            }
            std::string key;
            iceberg::detail::write_partition_key(key, i % 2, partition);
            groups[key].first = partition;
            groups[key].second.push_back(row);
        }
        std::vector<ContentFile> files;
        for (const auto& [key, group] : groups) {
            const std::string name = "f" + std::to_string(files_.size());
            files_[name] = group.second;
            files.push_back({.path = "data/" + name,
                             .spec_id = spec.id,
                             .partition = group.first,
                             .records = std::ssize(group.second),
                             .columns = {statistics(group.second, 0), statistics(group.second, 1)}});
        }
        return files;
    }

    /// True figures, some left out, with bounds cut to two bytes.
    ColumnStatistics statistics(const std::vector<Row>& rows, int index) {
        ColumnStatistics result{.column_id = index + 1, .values = std::ssize(rows), .nulls = 0, .nans = 0};
        std::vector<Value> values;
        for (const Row& row : rows) {
            if (row[index].index() == 0 || is_nan_value(row[index])) {
                ++*(row[index].index() == 0 ? result.nulls : result.nans);
            } else {
                values.push_back(row[index]);
            }
        }
        const Type type = parse_type(columns_[index].written_as);
        if (!values.empty() && random_() % 5 != 0) {
            result.lower = testing::encode_iceberg_value(type, *std::min_element(values.begin(), values.end()));
            result.upper = testing::encode_iceberg_value(type, *std::max_element(values.begin(), values.end()));
        }
        if (result.lower && (type.kind == TypeKind::string || type.kind == TypeKind::binary)) {
            result.lower = result.lower->substr(0, 2);
            if (const std::string upper = *result.upper; upper.size() > 2) {
                result.upper = upper[1] == '\xff'
                                   ? std::nullopt
                                   : std::optional{std::string{upper[0], static_cast<char>(upper[1] + 1)}};
            }
        }
        for (auto* count : {&result.values, &result.nulls, &result.nans}) {
            *count = random_() % 5 == 0 ? std::nullopt : *count;
        }
        return result;
    }

    std::pair<Value, std::string> literal(const Domain& column) {
        Value value = pick(column.values);
        value = is_nan_value(value) ? Value(1.0) : value;
        const bool is_binary = column.type == "binary" || column.type == "fixed[2]";
        return {value, (is_binary ? "X'" : "'") + format_value(parse_type(column.type), value) + "'"};
    }

    Condition leaf() {
        const std::size_t index = random_() % 3 / 2;
        const Domain& column = columns_[index];
        const std::string name = "c" + std::to_string(index);
        const auto on_value = [&](const std::string& sql, const std::function<bool(const Value&)>& holds) {
            return Condition{name + sql, [=](const Row& row) {
                                 return row[index].index() == 0 ? unknown : (holds(row[index]) ? yes : no);
                             }};
        };
        const auto first = literal(column);
        const auto second = literal(column);
        const auto order = [first](const Value& value) { return order_of(value, first.first); };
        const auto choice = random_() % 11;
        if (choice >= 9 && column.type == "string") {
            const std::string prefix = std::get<std::string>(first.first);
            return on_value(" LIKE '" + prefix + "%'",
                            [=](const Value& value) { return std::get<std::string>(value).starts_with(prefix); });
        }
        if (choice >= 9 && column.written_as == "float") {
            return on_value(" IS NAN", is_nan_value);
        }
        switch (choice) {
            case 0: return on_value(" < " + first.second, [=](const Value& value) { return order(value) < 0; });
            case 1: return on_value(" <= " + first.second, [=](const Value& value) { return order(value) <= 0; });
            case 2: return on_value(" > " + first.second, [=](const Value& value) { return order(value) > 0; });
            case 3: return on_value(" >= " + first.second, [=](const Value& value) { return order(value) >= 0; });
            case 4: return on_value(" != " + first.second, [=](const Value& value) { return order(value) != 0; });
            case 5: return {name + " IS NULL", [=](const Row& row) { return row[index].index() == 0 ? yes : no; }};
            case 6:
                return on_value(" IN (" + first.second + ", " + second.second + ")",
                                [=](const Value& value) { return value == first.first || value == second.first; });
            case 7:
                return on_value(" BETWEEN " + first.second + " AND " + second.second, [=](const Value& value) {
                    return order(value) >= 0 && order_of(value, second.first) <= 0;
                });
            default: return on_value(" = " + first.second, [=](const Value& value) { return order(value) == 0; });
        }
    }

    std::mt19937 random_;
    std::vector<Domain> columns_;
    std::optional<Lake> lake_;
    std::map<std::string, std::vector<Row>> files_;
};

}  // namespace

TEST_CASE("pruning never drops a file that holds a matching row") {
    std::size_t without_match = 0;
    std::size_t dropped = 0;
    for (unsigned seed = 0; seed < 136; ++seed) {
        RandomTable random(seed);
        const Table table = random.lake().table();
        for (int round = 0; round < 25; ++round) {
            const Condition condition = random.condition(round % 3);
            INFO("seed ", seed, ": ", condition.sql);
            const Names kept = base_names(
                tasks_of(random.lake().fs, table, {.filter = parse_filter(condition.sql), .read = {.threads = 1}}));
            Names matching;
            for (const auto& [name, rows] : random.files()) {
                if (std::ranges::count(rows, yes, condition.truth) != 0) {
                    matching.push_back(name);
                }
            }
            REQUIRE(std::ranges::includes(kept, matching));
            without_match += random.files().size() - matching.size();
            dropped += random.files().size() - kept.size();
        }
    }
    // Keeping everything would pass the check above.
    CHECK(dropped * 10 > without_match * 6);
}

}  // namespace iceberg_tests
