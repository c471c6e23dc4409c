#pragma once

#include <dredge/codec/avro/container.hpp>
#include <dredge/codec/avro/cursor.hpp>
#include <dredge/trace/detail/hits.hpp>
#include <dredge/trace/detail/probe.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::trace::detail {

/// A number, text or bytes in the column's type. Nothing for any other value, which is passed over.
inline std::optional<sql::Value> read_avro_value(avro::Cursor& cursor, const avro::Type& stored,
                                                 const TracedColumn& column) {
    const sql::Type& type = column.field.type;
    switch (stored.kind) {
        case avro::Kind::null: return sql::Value{};
        case avro::Kind::boolean: return std::int64_t{cursor.read_boolean() ? 1 : 0};
        case avro::Kind::float32: return static_cast<double>(cursor.read_float());
        case avro::Kind::float64: return cursor.read_double();
        case avro::Kind::enumeration: return column.parse(stored.symbols[cursor.read_index(stored.symbols.size())]);
        case avro::Kind::string: return column.parse(cursor.read_bytes());
        case avro::Kind::bytes: return sql::decode_value(type, cursor.read_bytes());
        case avro::Kind::fixed: return sql::decode_value(type, cursor.read_fixed(stored.size));
        case avro::Kind::int32:
        case avro::Kind::int64: break;
        default: cursor.skip(stored); return std::nullopt;
    }
    const std::int64_t number = cursor.read_long();
    std::int64_t micros = 0;
    if (stored.logical_type.ends_with("-millis") && !__builtin_mul_overflow(number, 1000, &micros)) {
        return micros;
    }
    // A column may have been promoted since.
    const bool is_counted = (sql::detail::is_integer(type.kind) && stored.logical_type.empty()) ||
                            type.kind == sql::TypeKind::date || type.kind == sql::TypeKind::time ||
                            sql::detail::is_timestamp(type.kind);
    return is_counted ? std::optional<sql::Value>(number) : column.parse(std::to_string(number));
}

/// Tests Avro records one by one. A column may lie at any depth, as in the images of a changed row.
class AvroSearch {
public:
    /// All must outlive it. `root` is the table's.
    AvroSearch(const Probe& probe, const FileShape& shape, std::string_view root)
        : probe_(&probe),
          shape_(&shape),
          root_(root),
          text_(probe.needles(), TextSearch::Numbers::anywhere),
          values_(probe.query().columns().size()) {}

    /// `type` must outlive this search.
    void add_record(avro::Cursor& cursor, const avro::Type& type) {
        for (std::vector<sql::Value>& values : values_) {
            values.clear();
        }
        walk(cursor, type, {}, 0);
        const auto has_say = [&](const Predicate& test) {
            return !values_of(test).empty() || shape_->known[static_cast<std::size_t>(test.subject)].partition;
        };
        const auto passes = [&](const Predicate& test) {
            const auto& known = shape_->known[static_cast<std::size_t>(test.subject)].partition;
            const auto is_passing = [&](const sql::Value& value) { return sql::detail::passes(test, value); };
            return values_of(test).empty() ? is_passing(known.value_or(sql::Value{}))
                                           : std::ranges::any_of(values_of(test), is_passing);
        };
        const Predicate& whole = probe_->query().predicate();
        if (holds(whole, has_say) && probe_->query().columns().size() == 1) {
            hits_.count += holds(whole, passes) ? 1 : 0;
        } else if (const std::optional<Predicate> part = only_tests(whole, has_say)) {
            hits_.count += holds(*part, passes) ? 1 : 0;
        } else {
            lacks_columns_ = true;
        }
    }

    Hits finish() && {
        hits_.is_in_text = hits_.is_in_text || (hits_.count == 0 && text_.occurrences() != 0);
        if (shape_->is_foreign && lacks_columns_ && !probe_->needles().cover_binary()) {
            hits_.doubt = "it has none of the filter's columns, and only text can be searched for in others";
        }
        return std::move(hits_);
    }

private:
    /// For each field of a record, the query's column that it holds.
    using Columns = std::vector<std::optional<std::size_t>>;

    [[nodiscard]] const std::vector<sql::Value>& values_of(const Predicate& test) const {
        return values_[static_cast<std::size_t>(test.subject)];
    }

    [[nodiscard]] std::optional<std::size_t> column_for(const avro::Field& field) const {
        const std::vector<TracedColumn>& columns = probe_->query().columns();
        const auto is_it = [&](const StoredColumn& stored) {
            return shape_->matches_ids && field.id
                       ? stored.id == field.id
                       : std::ranges::equal(stored.path.back(), field.name, {}, to_lower, to_lower);
        };
        const auto found = std::ranges::find_if(
            columns, [&](const TracedColumn& column) { return std::ranges::any_of(column.stored, is_it); });
        return found == columns.end() || shape_->is_metadata ? std::nullopt
                                                             : std::optional<std::size_t>(found - columns.begin());
    }

    const Columns& columns_of(const avro::Type& record) {
        const auto [known, is_new] = columns_.try_emplace(&record);
        for (std::size_t i = 0; is_new && i < record.fields.size(); ++i) {
            known->second.push_back(column_for(record.fields[i]));
        }
        return known->second;
    }

    void take_text(std::string_view name, std::string_view text) {
        if (shape_->is_metadata) {
            hits_.is_in_text = hits_.is_in_text || probe_->is_in_member(name, text, root_);
        } else if (shape_->is_foreign) {
            text_.feed(text);
        }
    }

    void walk(avro::Cursor& cursor, const avro::Type& declared, std::string_view name, int depth) {
        cursor.require(depth <= avro::Cursor::max_depth, "a value is nested too deeply");
        const avro::Type& type = cursor.read_branch(declared);
        if (type.kind == avro::Kind::record) {
            const Columns& columns = columns_of(type);
            for (std::size_t i = 0; i < columns.size(); ++i) {
                walk_field(cursor, type.fields[i], columns[i], depth + 1);
            }
        } else if (type.kind == avro::Kind::string || type.kind == avro::Kind::bytes) {
            take_text(name, cursor.read_bytes());
        } else if (type.kind == avro::Kind::map) {
            cursor.read_items([&] {
                const std::string_view key = cursor.read_bytes();
                take_text(name, key);
                walk(cursor, *type.items, key, depth + 1);
            });
        } else if (type.kind == avro::Kind::array && !type.items->takes_no_bytes) {
            cursor.read_items([&] { walk(cursor, *type.items, name, depth + 1); });
        } else {
            cursor.skip(type);
        }
    }

    void walk_field(avro::Cursor& cursor, const avro::Field& field, std::optional<std::size_t> column, int depth) {
        const avro::Kind kind = field.type->without_null().kind;
        if (!column && kind == avro::Kind::string && !shape_->is_metadata && !shape_->is_foreign) {
            cursor.skip(*field.type);
        } else if (!column || kind == avro::Kind::record) {
            walk(cursor, *field.type, field.name, depth);
        } else if (auto value =
                       read_avro_value(cursor, cursor.read_branch(*field.type), probe_->query().columns()[*column])) {
            values_[*column].push_back(std::move(*value));
        }
    }

    const Probe* probe_;
    const FileShape* shape_;
    std::string_view root_;
    TextSearch text_;
    std::vector<std::vector<sql::Value>> values_;  ///< Of the record, for each of the query's columns.
    std::map<const avro::Type*, Columns> columns_;
    bool lacks_columns_ = false;
    Hits hits_;
};

}  // namespace dredge::trace::detail
