#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/core/plan.hpp>
#include <dredge/delta/actions.hpp>
#include <dredge/delta/detail/log/log_name.hpp>
#include <dredge/table/detail/properties.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

/// Reads an interval as Spark does: an optional "interval", then signed pairs such as "1 week -2 days".
inline Duration parse_interval(std::string_view text) {
    DurationSum sum(text);
    const std::string lowered = lower_case(trim(text));
    std::string_view rest = lowered;
    take_prefix(rest, "interval");
    do {
        take_while(rest, is_space);
        const auto number = sum.take_number(rest);
        if (take_while(rest, is_space).empty()) {
            sum.fail("write a number, a space and a unit, as in '30 days'");
        }
        const std::string_view word = take_while(rest, [](char letter) { return !is_space(letter); });
        const bool has_no_fixed_length = word == "month" || word == "months" || word == "year" || word == "years";
        if (has_no_fixed_length && number.whole == 0 && !number.billionths) {
            continue;
        }
        const DurationUnit& unit = sum.unit(word, false);
        if (number.billionths && unit.name != "second") {
            sum.fail("only seconds take a fraction");
        }
        sum.add(number, unit);
    } while (!rest.empty());
    return sum.total();
}

/// A retention in force, and the line that tells the user where it came from.
struct Retention {
    Duration length;
    Setting setting;
};

inline Retention retention_from(Duration length, std::string origin) {
    return {length, {"retention", format_duration(length), std::move(origin)}};
}

/// Spark takes names in any case, and other writers store them as typed.
class Properties : public PropertyReader {
public:
    Properties(std::string_view table, const Metadata& metadata)
        : PropertyReader(metadata.properties, table, Names::any_case) {}

    [[nodiscard]] std::optional<Duration> interval(std::string_view name) const {
        const auto value = text(name);
        try {
            return value ? std::optional(parse_interval(*value)) : std::nullopt;
        } catch (const Error& error) {
            refuse(name, error.message());
        }
    }

    [[nodiscard]] Retention log_retention() const {
        return retention("delta.logRetentionDuration", std::chrono::days{30});
    }

    [[nodiscard]] Retention file_retention() const {
        return retention("delta.deletedFileRetentionDuration", std::chrono::days{7});
    }

    /// The first version whose time is its in-commit timestamp, if the table uses them.
    [[nodiscard]] std::optional<std::int64_t> first_stamped_version() const {
        if (!flag("delta.enableInCommitTimestamps")
                 .value_or(flag("delta.enableInCommitTimestamps-preview").value_or(false))) {
            return std::nullopt;
        }
        const auto preview = number("delta.inCommitTimestampEnablementVersion-preview");
        return number("delta.inCommitTimestampEnablementVersion").value_or(preview.value_or(0));
    }

private:
    [[nodiscard]] Retention retention(const std::string& name, Duration fallback) const {
        const auto length = interval(name);
        return retention_from(length.value_or(fallback), (length ? "table property " : "Delta's default for ") + name);
    }
};

}  // namespace dredge::delta::detail
