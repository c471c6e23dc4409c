#pragma once

#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/rewrite/detail/pages/slots.hpp>

#include <arrow/util/key_value_metadata.h>

#include <cstdint>
#include <memory>
#include <string>

namespace dredge::rewrite::detail {

/// What a footer tells engines about old dates and instants. Later ones mean the same under all.
struct Calendar {
    std::string spark_version{};  ///< Without one, Spark goes by its own settings.
    bool is_legacy = false;
    std::string zone{};
    std::string hive_is_proleptic{};

    [[nodiscard]] static Calendar of(const std::shared_ptr<const arrow::KeyValueMetadata>& footer, bool is_int96) {
        Calendar calendar{.spark_version = value_in(footer, spark_version_key),
                          .hive_is_proleptic = value_in(footer, hive_proleptic_key)};
        if (!calendar.spark_version.empty()) {
            calendar.is_legacy = calendar.spark_version < (is_int96 ? "3.1.0" : "3.0.0") ||  // As text, as Spark does.
                                 footer->Contains(std::string(is_int96 ? spark_legacy_int96_key : spark_legacy_key));
            calendar.zone = calendar.is_legacy ? value_in(footer, spark_zone_key) : "";
        }
        return calendar;
    }

    [[nodiscard]] bool is_julian() const { return is_legacy || hive_is_proleptic == "false"; }

    /// Equal for calendars that mean the same.
    [[nodiscard]] std::string meaning() const {
        const char* marks = is_legacy ? "legacy " : (spark_version.empty() ? "unmarked " : "proleptic ");
        return marks + zone + " " + hive_is_proleptic;
    }

    /// For a file whose instants all have 64 bits.
    [[nodiscard]] std::shared_ptr<arrow::KeyValueMetadata> footer() const {
        auto entries = std::make_shared<arrow::KeyValueMetadata>();
        const auto add = [&](std::string_view key, const std::string& value, bool is_wanted) {
            if (is_wanted) {
                entries->Append(std::string(key), value);
            }
        };
        add(spark_version_key, spark_version, !spark_version.empty());
        add(spark_legacy_key, "", is_legacy);
        add(spark_legacy_int96_key, "", is_legacy);
        add(spark_zone_key, zone, !zone.empty());
        add(hive_proleptic_key, hive_is_proleptic, !hive_is_proleptic.empty());
        return entries;
    }
};

/// Whether days, or microseconds, lie where calendars part. For microseconds that were days, that is earlier.
inline bool has_ancient_value(const Slots& slots, bool were_days) {
    const Values& values = *slots.values;
    const std::int64_t first_instant =
        were_days ? first_gregorian_day * sql::detail::micros_per_day : first_agreed_second * 1'000'000;
    bool is_found = false;
    slots.for_each_index([&](std::size_t i) {
        is_found |= values.width() == sizeof(std::int32_t) ? values.number<std::int32_t>(i) < first_gregorian_day
                                                           : values.number<std::int64_t>(i) < first_instant;
    });
    return is_found;
}

}  // namespace dredge::rewrite::detail
