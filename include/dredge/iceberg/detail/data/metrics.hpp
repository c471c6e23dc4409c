#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>
#include <dredge/iceberg/detail/writing/manifest_writer.hpp>
#include <dredge/iceberg/scan/fields.hpp>
#include <dredge/rewrite/recipe.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

/// The next character after the one at the end of `text`, in its place. False if there is none, or it is not UTF-8.
inline bool raise_last_character(std::string& text) {
    std::size_t start = text.size() - 1;
    while (start != 0 && (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80) {
        --start;
    }
    const std::size_t length = text.size() - start;
    const auto lead = static_cast<unsigned char>(text[start]);
    std::uint32_t point = length == 1 ? lead : lead & (0x7FU >> std::min<std::size_t>(length, 7));
    for (const char byte : std::string_view(text).substr(start + 1)) {
        point = (point << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    text.resize(start);
    point = point == 0xD7FF ? 0xE000 : point + 1;
    if (length > 4 || point > 0x10FFFF) {
        return false;
    }
    const unsigned more = point < 0x80 ? 0 : (point < 0x800 ? 1 : (point < 0x10000 ? 2 : 3));
    text += static_cast<char>(std::array{0U, 0xC0U, 0xE0U, 0xF0U}.at(more) | (point >> (6 * more)));
    for (unsigned i = more; i-- > 0;) {
        text += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU));
    }
    return true;
}

inline std::string_view start_of(std::string_view value, TypeKind kind, std::size_t length) {
    return kind == TypeKind::string ? first_code_points(value, length) : value.substr(0, length);
}

/// A value of at most `length` characters or bytes that is no lower, if there is one.
inline std::optional<std::string> short_upper_bound(std::string_view value, TypeKind kind, std::size_t length) {
    std::string bound(start_of(value, kind, length));
    if (bound.size() == value.size()) {
        return bound;
    }
    while (!bound.empty()) {
        if (kind == TypeKind::string) {
            if (raise_last_character(bound)) {
                return bound > value ? std::optional(bound) : std::nullopt;
            }
        } else if (bound.back() != '\xff') {
            ++reinterpret_cast<unsigned char&>(bound.back());
            return bound;
        } else {
            bound.pop_back();
        }
    }
    return std::nullopt;
}

/// Which statistics a table wants in its manifests. It may want none of a private column.
class Metrics {
public:
    /// `fields` are those of the current schema.
    Metrics(const Table& table, std::span<const Field> fields) {
        const PropertyReader properties = properties_of(table);
        const Metadata& metadata = table.metadata();
        const auto general = mode_in(properties, "write.metadata.metrics.default");
        const auto inferred = properties.count("write.metadata.metrics.max-inferred-column-defaults").value_or(100);
        std::int64_t left = general ? INT64_MAX : inferred;
        give_mode(fields, general.value_or(usual), left);
        if (const SortOrder* order = metadata.sort_order(metadata.default_sort_order_id)) {
            for (const SortField& field : order->fields) {
                if (field.transform.kind != Transform::Kind::bucket && field.transform.kind < Transform::Kind::none &&
                    !has_bounds(field.source_id)) {
                    modes_[field.source_id] = usual;
                }
            }
        }
        for (const Column& column : metadata.schema(metadata.current_schema_id)->columns) {
            if (const auto own = mode_in(properties, "write.metadata.metrics.column." + column.name())) {
                modes_[column.id] = *own;
            }
        }
    }

    [[nodiscard]] bool has_bounds(std::int32_t id) const { return mode_of(id).bound_length != 0; }

    [[nodiscard]] std::vector<ColumnStatistics> of(const rewrite::WrittenFile& file) const {
        std::vector<ColumnStatistics> all;
        for (const rewrite::ColumnFigures& figures : file.columns) {
            const Mode mode = mode_of(figures.id.value_or(-1));
            if (!mode.has_counts || figures.type.kind == TypeKind::other) {
                continue;
            }
            ColumnStatistics& column =
                all.emplace_back(ColumnStatistics{.column_id = *figures.id,
                                                  .bytes = static_cast<std::int64_t>(figures.bytes),
                                                  .values = static_cast<std::int64_t>(file.rows),
                                                  .nulls = static_cast<std::int64_t>(figures.nulls)});
            if (is_floating(figures.type.kind)) {
                column.nans = static_cast<std::int64_t>(figures.nans);
            }
            if (mode.bound_length != 0 && !is_null(figures.lower) &&
                !has_disputed_order(figures.type, figures.lower, figures.upper)) {
                add_bounds(column, figures, mode.bound_length);
            }
        }
        return all;
    }

private:
    struct Mode {
        bool has_counts;
        std::size_t bound_length;
    };

    static constexpr Mode usual{true, 16};

    static std::optional<Mode> mode_in(const PropertyReader& properties, const std::string& key) {
        const auto word = properties.word(key);
        if (!word) {
            return std::nullopt;
        }
        if (word == "none" || word == "counts" || word == "full") {
            return Mode{word != "none", word == "full" ? SIZE_MAX : 0};
        }
        std::string_view length = *word;
        if (!take_prefix(length, "truncate(") || !take_suffix(length, ")") ||
            parse_integer<std::uint32_t>(length).value_or(0) == 0) {
            properties.refuse(key, in_quotes(*word) + " is not none, counts, truncate(N) or full");
        }
        return Mode{true, parse_integer<std::uint32_t>(length).value_or(0)};
    }

    /// In Java's order: a record's own primitives, and then what lies deeper.
    void give_mode(std::span<const Field> fields, Mode mode, std::int64_t& left) {
        for (const Field& field : fields) {
            if (field.children.empty() && left > 0) {
                --left;
                modes_[field.id.value()] = mode;
            }
        }
        for (const Field& field : fields) {
            give_mode(field.children, mode, left);
        }
    }

    [[nodiscard]] Mode mode_of(std::int32_t id) const {
        const auto found = modes_.find(id);
        return found == modes_.end() ? Mode{false, 0} : found->second;
    }

    static void add_bounds(ColumnStatistics& column, const rewrite::ColumnFigures& figures, std::size_t length) {
        const TypeKind kind = figures.type.kind;
        column.lower = encode_value(figures.type, figures.lower);
        column.upper = encode_value(figures.type, figures.upper);
        if (kind == TypeKind::string || kind == TypeKind::binary) {
            column.lower = std::string(start_of(*column.lower, kind, length));
            column.upper = short_upper_bound(*column.upper, kind, length);
        }
        // Readers decode these, and an odd byte would fail them or change the order.
        for (std::optional<std::string>* bound : {&column.lower, &column.upper}) {
            if (kind == TypeKind::string && *bound && as_utf8(**bound) != **bound) {
                bound->reset();
            }
        }
    }

    std::map<std::int32_t, Mode> modes_;
};

}  // namespace dredge::iceberg::detail
