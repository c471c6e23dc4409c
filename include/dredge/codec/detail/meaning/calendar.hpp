#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/type_notes.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Old Spark and Hive count days in the Julian calendar before 1582, and old instants in Java's old
// time zone rules. A file's footer says so. Later values are the same in both calendars.
namespace dredge::detail {

inline constexpr std::string_view spark_version_key = "org.apache.spark.version";
inline constexpr std::string_view spark_legacy_key = "org.apache.spark.legacyDateTime";
inline constexpr std::string_view spark_legacy_int96_key = "org.apache.spark.legacyINT96";
inline constexpr std::string_view spark_zone_key = "org.apache.spark.timeZone";
inline constexpr std::string_view hive_proleptic_key = "writer.date.proleptic";
inline constexpr std::string_view hive_zone_key = "writer.time.zone";
inline constexpr std::array calendar_keys{spark_version_key,
                                          spark_legacy_key,
                                          spark_legacy_int96_key,
                                          spark_zone_key,
                                          hive_proleptic_key,
                                          hive_zone_key,
                                          std::string_view("writer.zone.conversion.legacy")};

inline constexpr std::int64_t first_gregorian_day = -141'427;        // 1582-10-15
inline constexpr std::int64_t first_agreed_second = -2'208'988'800;  // 1900-01-01

/// The calendar of `field` in a file with this schema: empty for the proleptic Gregorian one.
inline std::string calendar_of(const arrow::Field& field, const arrow::Schema& schema) {
    const auto& footer = schema.metadata();
    const auto type = bare_type(field.type());
    const bool is_date = type->id() == arrow::Type::DATE32 || type->id() == arrow::Type::DATE64;
    const bool is_instant =
        type->id() == arrow::Type::TIMESTAMP && !static_cast<const arrow::TimestampType&>(*type).timezone().empty();
    if (!footer || (!is_date && !is_instant)) {
        return "";
    }
    const bool is_int96 = note_of(field, stored_as_note) == "INT96";
    const std::string version = value_in(footer, spark_version_key);
    const bool is_marked = footer->Contains(std::string(is_int96 ? spark_legacy_int96_key : spark_legacy_key));
    const bool is_old_spark = !version.empty() && version < (is_int96 ? "3.1.0" : "3.0.0");  // As text, as Spark does.
    const bool is_old_hive = is_date && value_in(footer, hive_proleptic_key) == "false";
    if (!is_marked && !is_old_spark && !is_old_hive) {
        return "";
    }
    const std::string zone = is_date ? "" : value_in(footer, spark_zone_key);
    return "the legacy hybrid calendar" + (zone.empty() ? "" : " of " + zone);
}

/// Whether a date or an instant lies where the calendars part.
inline bool has_ancient_value(const std::shared_ptr<arrow::ArrayData>& data) {
    const auto type = storage_type(data->type);
    if (type->id() == arrow::Type::DICTIONARY) {
        return has_ancient_value(data->dictionary);
    }
    std::int64_t least = first_gregorian_day * (type->id() == arrow::Type::DATE64 ? 86'400'000 : 1);
    if (type->id() == arrow::Type::TIMESTAMP) {
        const auto unit = static_cast<int>(static_cast<const arrow::TimestampType&>(*type).unit());
        least = first_agreed_second * static_cast<std::int64_t>(std::pow(1000, unit));
    }
    const ColumnView column(data);
    for (std::int64_t row = 0; row < data->length; ++row) {
        if (!column.is_null(row) && column.signed_integer(row) < least) {
            return true;
        }
    }
    return false;
}

/// Refuses the values of a stream that would be other days under another schema's marks.
class CalendarGuard {
public:
    /// The fields of `source` have the names of `target`'s. One that `target` lacks is to be proleptic.
    CalendarGuard(std::string file, const arrow::Schema& source, const arrow::Schema& target) : file_(std::move(file)) {
        find_clashes({source, target}, source.fields(), target.fields(), {});
    }

    void check(const arrow::RecordBatch& batch) const {
        for (const Clash& clash : clashes_) {
            auto data = batch.column_data()[clash.path.front()];
            for (const std::size_t child : std::span(clash.path).subspan(1)) {
                data = data->child_data[child];
            }
            if (has_ancient_value(data)) {
                throw Error(ErrorKind::refused, file_, clash.message);
            }
        }
    }

private:
    struct Schemas {
        const arrow::Schema& source;
        const arrow::Schema& target;
    };

    struct Clash {
        std::vector<std::size_t> path;
        std::string message;
    };

    void find_clashes(Schemas schemas, const arrow::FieldVector& fields, const arrow::FieldVector& targets,
                      std::vector<std::size_t> path) {
        const auto spelt = [](const std::string& calendar) {
            return calendar.empty() ? "the proleptic Gregorian calendar" : calendar;
        };
        path.push_back(0);
        for (const auto& field : fields) {
            const auto found = std::ranges::find(targets, field->name(), &arrow::Field::name);
            const auto target = found == targets.end() ? arrow::field("", arrow::null()) : *found;
            const std::string given = calendar_of(*field, schemas.source);
            const std::string wanted = calendar_of(*target, schemas.target);
            if (given != wanted && field->type()->id() != arrow::Type::NA) {
                clashes_.push_back({path, "the column " + in_quotes(field->name()) +
                                              " has a date before 1582 or a time before 1900 in " + spelt(given) +
                                              ", but the output is in " + spelt(wanted) +
                                              "; write it again with Spark's rebase modes set to " +
                                              (wanted.empty() ? "CORRECTED" : "LEGACY")});
            }
            find_clashes(schemas, storage_type(field->type())->fields(), storage_type(target->type())->fields(), path);
            ++path.back();
        }
    }

    std::string file_;
    std::vector<Clash> clashes_;
};

/// `stream`, for an output with the marks of `target`.
inline BatchStream in_calendar_of(const arrow::Schema& target, const BatchStream& stream) {
    const CalendarGuard guard(stream.name(), *stream.schema(), target);
    return {stream.name(), stream.schema(), [stream, guard] {
                auto batch = stream.next();
                if (batch) {
                    guard.check(*batch);
                }
                return batch;
            }};
}

/// `stream`, for an output that can carry no marks.
inline BatchStream in_gregorian_calendar(const BatchStream& stream) {
    return in_calendar_of(arrow::Schema({}), stream);
}

}  // namespace dredge::detail
