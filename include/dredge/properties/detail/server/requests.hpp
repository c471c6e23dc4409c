#pragma once

#include <dredge/properties/dates.hpp>
#include <dredge/properties/detail/layout.hpp>
#include <dredge/properties/detail/server/json_items.hpp>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads the bodies of ATSD's requests.
namespace dredge::properties::detail {

/// What the keywords of a request's dates are evaluated against.
struct Today {
    Time now;
    const AnyWorkCalendar* calendar;

    [[nodiscard]] Time parse(std::string_view text) const { return parse_date(text, now, *calendar); }
};

/// Runs `read`, and has its errors name the field.
template <class Read>
Time for_field(std::string_view name, Read read) {
    try {
        return read();
    } catch (const Error& error) {
        throw Error(error.kind(), "", std::string(name) + ": " + error.message());
    }
}

/// One object of a request. A null field counts as absent; an unknown or repeated one is refused.
class RequestItem {
public:
    using Kind = JsonValue::Kind;

    RequestItem(const JsonValue& object, std::initializer_list<std::string_view> known) : object_(&object) {
        for (const JsonValue& field : object.children) {
            refuse_entity_selectors(field);
            if (std::ranges::count(known, field.name) == 0) {
                reject("unknown field " + in_quotes(field.name));
            }
            if (std::ranges::count(object.children, field.name, &JsonValue::name) > 1) {
                reject("the field " + in_quotes(field.name) + " is given twice");
            }
        }
    }

    [[nodiscard]] const JsonValue* find(std::string_view name) const {
        const auto found = std::ranges::find(object_->children, name, &JsonValue::name);
        return found == object_->children.end() || found->kind == Kind::null ? nullptr : &*found;
    }

    [[nodiscard]] const JsonValue* find(std::string_view name, Kind kind, std::string_view kind_name) const {
        const JsonValue* field = find(name);
        if (field != nullptr && field->kind != kind) {
            reject(std::string(name) + " must be " + std::string(kind_name));
        }
        return field;
    }

    /// Empty if it is absent.
    [[nodiscard]] std::string text(std::string_view name) const {
        const JsonValue* field = find(name, Kind::text, "text");
        return field == nullptr ? "" : field->text;
    }

    /// Clients also send booleans and numbers as text.
    [[nodiscard]] bool flag(std::string_view name, bool fallback) const {
        const JsonValue* field = find(name);
        if (field == nullptr) {
            return fallback;
        }
        const std::string word = dredge::detail::lower_case(field->text);
        if (word != "true" && word != "false") {
            reject(std::string(name) + " must be true or false");
        }
        return word == "true";
    }

    [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name) const {
        const JsonValue* field = find(name);
        if (field == nullptr) {
            return std::nullopt;
        }
        std::string_view digits = trim(field->text);
        dredge::detail::take_suffix(digits, ".0");
        const auto value = dredge::detail::parse_integer<std::int64_t>(digits);
        if (!value) {
            reject(std::string(name) + " must be a whole number");
        }
        return value;
    }

    [[nodiscard]] NamedValues fields(std::string_view name) const {
        NamedValues result;
        if (const JsonValue* object = find(name, Kind::object, "an object")) {
            for (const JsonValue& field : object->children) {
                if (field.kind == Kind::array || field.kind == Kind::object) {
                    reject(in_quotes(field.name) + " in " + std::string(name) + " must be text, a number or a boolean");
                }
                if (!result.emplace(field.name, field.text).second) {
                    reject(in_quotes(field.name) + " in " + std::string(name) + " is given twice");
                }
            }
        }
        return result;
    }

    [[nodiscard]] std::optional<Time> bound(std::string_view name, const Today& today) const {
        const JsonValue* field = find(name, Kind::text, "an ISO date or a calendar keyword");
        if (field == nullptr) {
            return std::nullopt;
        }
        return for_field(name, [&] { return today.parse(field->text); });
    }

private:
    static void refuse_entity_selectors(const JsonValue& field) {
        for (const std::string_view name : {"entityGroup", "entity_group", "entityExpression", "entity_expression"}) {
            if (field.name == name && field.kind != Kind::null) {
                throw Error(ErrorKind::unsupported, "", field.name + " is unsupported; name the entities instead");
            }
        }
    }

    const JsonValue* object_;
};

inline std::optional<Time> read_record_date(const RequestItem& item) {
    if (const JsonValue* date = item.find("date", JsonValue::Kind::text, "an ISO date")) {
        return for_field("date", [&] { return written_time(date->text); });
    }
    // Axibase's Python client sends this beside the date.
    if (const JsonValue* timestamp = item.find("timestamp", JsonValue::Kind::number, "a number of milliseconds")) {
        const std::string& text = timestamp->text;
        double milliseconds = -1;
        std::from_chars(text.data(), text.data() + text.size(), milliseconds);
        if (milliseconds < 0 || milliseconds > static_cast<double>(latest_date.time_since_epoch().count())) {
            reject("timestamp is not between 1970-01-01 and " + format_time(latest_date));
        }
        return Time{Duration{static_cast<std::int64_t>(milliseconds)}};
    }
    return std::nullopt;
}

inline std::vector<Record> read_records(std::string_view body) {
    std::vector<Record> records;
    JsonItems::for_each(body, [&](const JsonValue& object) {
        const RequestItem item(object, {"type", "entity", "key", "tags", "date", "timestamp"});
        records.push_back({clean_name(item.text("type"), "type"), clean_name(item.text("entity"), "entity"),
                           item.fields("key"), item.fields("tags"), read_record_date(item)});
    });
    return records;
}

inline std::vector<DeleteFilter> read_delete_filters(std::string_view body, const Today& today) {
    std::vector<DeleteFilter> filters;
    JsonItems::for_each(body, [&](const JsonValue& object) {
        const RequestItem item(object,
                               {"type", "entity", "key", "exactMatch", "startDate", "endDate", "startTime", "endTime"});
        // Axibase's Python client uses the second names. Ignoring them would delete across all time.
        const auto bound = [&](const std::string& name, const std::string& alias) {
            const auto first = item.bound(name, today);
            const auto second = item.bound(alias, today);
            if (first && second && first != second) {
                reject(name + " and " + alias + " disagree; give only one");
            }
            return first ? first : second;
        };
        filters.push_back({clean_name(item.text("type"), "type"), clean_name(item.text("entity"), "entity"),
                           item.fields("key"), item.flag("exactMatch", true),
                           bound("startDate", "startTime").value_or(Time::min()),
                           bound("endDate", "endTime").value_or(Time::max())});
    });
    return filters;
}

inline std::vector<std::string> read_entities(const RequestItem& item) {
    if (item.find("entity") != nullptr) {
        return {item.text("entity")};
    }
    std::vector<std::string> entities;
    if (const JsonValue* list = item.find("entities", JsonValue::Kind::array, "an array")) {
        for (const JsonValue& entity : list->children) {
            if (entity.kind != JsonValue::Kind::text) {
                reject("entities must hold only text");
            }
            entities.push_back(entity.text);
        }
    }
    if (entities.empty()) {
        reject("entity or entities is required");
    }
    return entities;
}

inline void read_date_range(const RequestItem& item, const Today& today, Query& query) {
    const auto start = item.bound("startDate", today);
    const auto end = item.bound("endDate", today);
    if (start && end) {
        query.start = *start;
        query.end = *end;
        return;
    }
    const JsonValue* object = item.find("interval", JsonValue::Kind::object, "an object");
    if (object == nullptr) {
        reject("a query needs startDate and endDate, or an interval");
    }
    const RequestItem interval(*object, {"count", "unit"});
    const CalendarUnit* unit = find_unit(dredge::detail::lower_case(interval.text("unit")));
    const std::int64_t count = interval.integer("count").value_or(-1);
    if (unit == nullptr || count < 0) {
        reject("interval needs a count that is not negative, and a unit from MILLISECOND to YEAR");
    }
    query.end = start ? shifted(*start, count, *unit) : end.value_or(today.now);
    query.start = start ? *start : shifted(query.end, -count, *unit);
}

struct QueryRequest {
    Query query;
    bool add_meta = false;
};

inline std::vector<QueryRequest> read_queries(std::string_view body, const Today& today) {
    std::vector<QueryRequest> requests;
    JsonItems::for_each(body, [&](const JsonValue& object) {
        const RequestItem item(
            object, {"type", "entity", "entities", "entityGroup", "entityExpression", "key", "exactMatch", "startDate",
                     "endDate", "interval", "keyTagExpression", "last", "offset", "limit", "merge", "addMeta"});
        Query query{.type = item.text("type"),
                    .entities = read_entities(item),
                    .key = item.fields("key"),
                    .exact_match = item.flag("exactMatch", false),
                    .key_tag_expression = item.text("keyTagExpression"),
                    .merge = item.flag("merge", false),
                    .limit = static_cast<std::size_t>(std::max<std::int64_t>(item.integer("limit").value_or(0), 0))};
        read_date_range(item, today, query);
        const std::int64_t offset = item.integer("offset").value_or(-1);
        if (item.flag("last", false)) {
            query.offset = Duration{0};
        } else if (offset >= 0) {
            query.offset = Duration{offset};
        }
        requests.push_back({std::move(query), item.flag("addMeta", false)});
    });
    return requests;
}

}  // namespace dredge::properties::detail
