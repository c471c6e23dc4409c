#pragma once

#include <dredge/codec/detail/json_document.hpp>
#include <dredge/properties/detail/calendar.hpp>
#include <dredge/properties/work_calendar.hpp>

#include <nlohmann/json.hpp>

#include <chrono>
#include <string>
#include <string_view>

// This header is part of `properties_server`.
namespace dredge::properties {

/// Reads ATSD's workday calendar: `{"data": [{"date": "2025-12-25", "type": "Holiday"}]}`, where a type may also be
/// `Workday`. `"weekend": ["friday", "saturday"]` is Dredge's own. Throws `invalid_argument`, which names `path`.
[[nodiscard]] inline WeeklyCalendar parse_work_calendar(std::string_view text, std::string_view path);

namespace detail {

inline std::string lower_text(const nlohmann::json& value) {
    return dredge::detail::lower_case(trim(value.is_string() ? value.get<std::string>() : value.dump()));
}

inline void add_exception(const nlohmann::json& item, WeeklyCalendar& calendar) {
    if (!item.contains("date") || !item.contains("type")) {
        reject("each item of data needs a date and a type");
    }
    const std::string date = lower_text(item["date"]);
    const std::string type = lower_text(item["type"]);
    std::string_view rest = date;
    const auto day = dredge::detail::take_date(rest);
    if (!day || !rest.empty()) {
        reject(in_quotes(date) + " is not a date; write it like 2025-12-25");
    }
    if (type != "holiday" && type != "workday") {
        reject("the type of " + date + " must be Holiday or Workday");
    }
    if (calendar.exceptions.emplace(*day, type == "workday").first->second != (type == "workday")) {
        reject(date + " is both a holiday and a workday");
    }
}

inline void read_calendar_field(const std::string& name, const nlohmann::json& list, WeeklyCalendar& calendar) {
    if ((name != "data" && name != "weekend") || !list.is_array()) {
        reject(in_quotes(name) + " is not one of the lists data and weekend");
    }
    if (name == "weekend") {
        calendar.weekend.clear();
    }
    for (const nlohmann::json& item : list) {
        if (name == "data") {
            add_exception(item, calendar);
        } else if (const auto weekday = find_weekday(lower_text(item))) {
            calendar.weekend.push_back(*weekday);
        } else {
            reject(in_quotes(lower_text(item)) + " is not a day of the week");
        }
    }
}

}  // namespace detail

inline WeeklyCalendar parse_work_calendar(std::string_view text, std::string_view path) {
    try {
        dredge::detail::require_shallow_json(text, path);
        const nlohmann::json document = nlohmann::json::parse(text);
        if (!document.is_object()) {
            detail::reject("a work calendar is a JSON object with the list data");
        }
        WeeklyCalendar calendar;
        for (const auto& [name, value] : document.items()) {
            if (name != "country") {
                detail::read_calendar_field(name, value, calendar);
            }
        }
        return calendar;
    } catch (const nlohmann::json::exception& error) {
        const std::string_view cause = error.what();
        throw Error(ErrorKind::invalid_argument, path,
                    "it is not JSON in UTF-8:" + std::string(cause.substr(cause.find(' '), 300)));
    } catch (const Error& error) {
        throw Error(ErrorKind::invalid_argument, path, error.message());
    }
}

}  // namespace dredge::properties
