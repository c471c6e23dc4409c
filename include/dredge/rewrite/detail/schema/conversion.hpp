#pragma once

#include <dredge/rewrite/detail/schema/stored_value.hpp>

#include <parquet/schema.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace dredge::rewrite::detail {

constexpr Int128 power_of_ten(int exponent) { return exponent <= 0 ? 1 : 10 * power_of_ten(exponent - 1); }

/// What a Parquet type means, as far as converting it needs.
struct StoredType {
    enum class Family : std::uint8_t { other, nothing, text, real, integer, decimal, date, instant, time };

    Family family = Family::other;
    LeafForm form{};
    int scale = 0;  ///< The digits after the point of a decimal, or of an instant's seconds.
    /// Of the stored integer.
    Int128 least = 0;
    Int128 most = 0;

    explicit StoredType(const parquet::ColumnDescriptor& column) : form(LeafForm::of(column)) {
        const parquet::LogicalType& logical = *column.logical_type();
        const bool is_integer = form.type == parquet::Type::INT32 || form.type == parquet::Type::INT64;
        set_range(form.type == parquet::Type::INT32 ? 32 : 64, true);
        if (logical.is_null()) {
            family = Family::nothing;
        } else if (logical.is_decimal() && column.type_precision() <= 38) {
            family = Family::decimal;
            scale = column.type_scale();
            most = power_of_ten(column.type_precision()) - 1;
            least = -most;
        } else if (logical.is_timestamp()) {
            family = Family::instant;
            scale = digits_of(static_cast<const parquet::TimestampLogicalType&>(logical).time_unit());
        } else if (logical.is_time()) {
            family = Family::time;
            scale = digits_of(static_cast<const parquet::TimeLogicalType&>(logical).time_unit());
        } else if (form.type == parquet::Type::INT96) {
            family = Family::instant;
            scale = 6;
        } else if (logical.is_int()) {
            const auto& integer = static_cast<const parquet::IntLogicalType&>(logical);
            family = Family::integer;
            set_range(integer.bit_width(), integer.is_signed());
        } else if (is_integer && (logical.is_date() || logical.is_none())) {
            family = logical.is_date() ? Family::date : Family::integer;
        } else if (form.type == parquet::Type::FLOAT || form.type == parquet::Type::DOUBLE) {
            family = Family::real;
        } else if (logical.is_geometry() || logical.is_geography()) {
            family = Family::text;
        } else if (!is_integer && column.sort_order() == parquet::SortOrder::UNSIGNED) {
            family = form.type == parquet::Type::BOOLEAN ? Family::other : Family::text;
        }
    }

private:
    static int digits_of(parquet::LogicalType::TimeUnit::unit unit) {
        using Unit = parquet::LogicalType::TimeUnit;
        return unit == Unit::MILLIS ? 3 : (unit == Unit::MICROS ? 6 : 9);
    }

    void set_range(int bits, bool is_signed) {
        most = (Int128{1} << (is_signed ? bits - 1 : bits)) - 1;
        least = is_signed ? -most - 1 : 0;
    }
};

/// Turns a file's values into those of the table's type. A value that would change is refused.
class Conversion {
public:
    /// Throws `unsupported` if the one type is no form of the other.
    Conversion(const parquet::ColumnDescriptor& source, const parquet::ColumnDescriptor& target)
        : from_(source), to_(target), column_(in_quotes(source.path()->ToDotString())) {
        const bool is_stored_alike = from_.form.type == to_.form.type && from_.form.width == to_.form.width;
        if (is_stored_alike && source.logical_type()->Equals(*target.logical_type())) {
            is_identity_ = true;
            return;
        }
        if (!is_allowed()) {
            const auto spelt = [](const parquet::ColumnDescriptor& column) {
                const auto& logical = *column.logical_type();
                return logical.is_none() ? parquet::TypeToString(column.physical_type()) : logical.ToString();
            };
            throw Error(ErrorKind::unsupported, "",
                        "it stores " + column_ + " as " + spelt(source) + ", and the table has " + spelt(target));
        }
        const bool is_day = from_.family == Family::date && to_.family == Family::instant;
        factor_ = power_of_ten(to_.scale - from_.scale) * (is_day ? 86'400 : 1);
        divisor_ = power_of_ten(from_.scale - to_.scale);
        is_identity_ = is_stored_alike && from_.family != Family::nothing && factor_ == divisor_ &&
                       from_.least >= to_.least && from_.most <= to_.most;
    }

    [[nodiscard]] bool is_identity() const { return is_identity_; }
    [[nodiscard]] const StoredType& from() const { return from_; }

    /// With `may_round`, an instant is cut down to the table's microseconds, as every reader does.
    [[nodiscard]] std::shared_ptr<Values> apply(const Values& values, bool may_round) const {
        auto converted = std::make_shared<Values>(to_.form.width);
        for (std::size_t i = 0; i < values.size(); ++i) {
            const std::string_view stored = values.at(i);
            if (from_.family == Family::nothing) {
                throw_damaged("the column " + column_ + " has values, though its type allows none");
            } else if (to_.family == Family::text) {
                converted->add(stored);
            } else if (from_.family == Family::real) {
                converted->add(bytes_in(double{load<float>(stored.data())}));
            } else if (to_.family == Family::real) {
                converted->add(bytes_in(static_cast<double>(integer_in(stored, may_round))));
            } else {
                add_integer(*converted, to_.form, scaled(integer_in(stored, may_round), may_round));
            }
        }
        return converted;
    }

private:
    using Family = StoredType::Family;

    [[nodiscard]] bool is_allowed() const {
        const Family from = from_.family;
        switch (from == Family::nothing ? from : to_.family) {
            case Family::nothing: return from == Family::nothing;
            case Family::text:
                return from == Family::text &&
                       (to_.form.width == Values::varying || to_.form.width == from_.form.width);
            case Family::real:
                return to_.form.width == 8 && from_.form.width == 4 &&
                       (from == Family::real || from == Family::integer);
            case Family::integer:
            case Family::decimal: return from == Family::integer || from == Family::decimal;
            case Family::date: return from == Family::integer && from_.form.width == 4;
            case Family::instant: return from == Family::instant || from == Family::date;
            case Family::time: return from == Family::time;
            default: return false;
        }
    }

    [[nodiscard]] Int128 integer_in(std::string_view stored, bool may_round) const {
        const bool is_signed = from_.least < 0;
        switch (from_.form.type) {
            case parquet::Type::INT32:
                return is_signed ? Int128{load<std::int32_t>(stored.data())} : load<std::uint32_t>(stored.data());
            case parquet::Type::INT64:
                return is_signed ? Int128{load<std::int64_t>(stored.data())} : load<std::uint64_t>(stored.data());
            case parquet::Type::INT96: return microseconds_in(stored, may_round);
            default:
                const std::optional<sql::Value> decimal = sql::detail::decode_decimal(stored);
                return decimal ? std::get<sql::Decimal>(*decimal).unscaled : refuse("a malformed decimal");
        }
    }

    /// Nanoseconds of the day, and then a Julian day.
    [[nodiscard]] Int128 microseconds_in(std::string_view stored, bool may_round) const {
        constexpr std::int64_t unix_epoch_day = 2'440'588;
        const auto nanoseconds = load<std::int64_t>(stored.data());
        if (nanoseconds % 1000 != 0 && !may_round) {
            refuse("nanoseconds");
        }
        const std::int64_t day = load<std::int32_t>(stored.data() + sizeof nanoseconds) - unix_epoch_day;
        return (Int128{day} * sql::detail::micros_per_day) + (nanoseconds / 1000);
    }

    [[nodiscard]] Int128 scaled(Int128 number, bool may_round) const {
        if (divisor_ != 1) {
            if (number % divisor_ != 0 && !(may_round && to_.family == Family::instant)) {
                refuse(to_.family == Family::instant ? "nanoseconds" : "more digits after the point");
            }
            number = sql::detail::floor_divide(number, divisor_);
        }
        if (factor_ != 1) {
            const bool fits = number >= to_.least / factor_ && number <= to_.most / factor_;
            return fits ? number * factor_ : refuse("a value of a size");
        }
        return number >= to_.least && number <= to_.most ? number : refuse("a value of a size");
    }

    Int128 refuse(const std::string& what) const {  // NOLINT(modernize-use-nodiscard): it only throws.
        throw Error(ErrorKind::refused, "",
                    "the column " + column_ + " has " + what + " that the table's type cannot hold");
    }

    StoredType from_;
    StoredType to_;
    std::string column_;
    bool is_identity_ = false;
    Int128 factor_ = 1;
    Int128 divisor_ = 1;
};

}  // namespace dredge::rewrite::detail
