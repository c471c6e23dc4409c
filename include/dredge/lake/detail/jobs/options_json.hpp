#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/core/size.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/table/json.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/at.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/for_each.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/string.hpp>
#include <boost/hana/tuple.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace dredge::lake::detail {

/// How a field of a job's options is spelt in JSON. `read` throws `invalid_argument`. An unsigned 64-bit
/// number is a size, and may be read from text such as "128MiB".
template <class Value>
struct OptionCodec {
    static_assert(std::integral<Value> || std::same_as<Value, std::string>,
                  "an option is a bool, an integer, a string or a Duration, or an optional or a vector of one");

    static std::string type() {
        if constexpr (std::same_as<Value, bool>) {
            return "bool";
        } else if constexpr (std::integral<Value>) {
            return std::same_as<Value, std::uint64_t> ? "size" : "integer";
        } else {
            return "text";
        }
    }

    static JsonValue write(const Value& value) { return value; }

    static Value read(const JsonValue& json) {
        if constexpr (std::same_as<Value, bool>) {
            return json.is_boolean() ? json.get<bool>() : throw mismatch(json, "true or false");
        } else if constexpr (std::integral<Value>) {
            if constexpr (std::same_as<Value, std::uint64_t>) {
                if (json.is_string()) {
                    return parse_size(json.get<std::string>());
                }
            }
            const auto number = json.is_number_integer() ? parse_integer<Value>(json.dump()) : std::nullopt;
            return number ? *number : throw mismatch(json, "a whole number in its range");
        } else {
            return json.is_string() ? json.get<std::string>() : throw mismatch(json, "text");
        }
    }

    static Error mismatch(const JsonValue& json, const char* wanted) {
        return {ErrorKind::invalid_argument, "", in_quotes(format_json(json)) + " is not " + wanted};
    }
};

template <>
struct OptionCodec<Duration> {
    static std::string type() { return "duration"; }
    static JsonValue write(Duration value) { return format_duration(value); }
    static Duration read(const JsonValue& json) { return parse_duration(OptionCodec<std::string>::read(json)); }
};

template <class Value>
struct OptionCodec<std::optional<Value>> {
    static std::string type() { return OptionCodec<Value>::type(); }

    static JsonValue write(const std::optional<Value>& value) {
        return value ? OptionCodec<Value>::write(*value) : JsonValue();
    }
    static std::optional<Value> read(const JsonValue& json) {
        return json.is_null() ? std::nullopt : std::optional(OptionCodec<Value>::read(json));
    }
};

/// A list of 64-bit numbers is one of ids. Those are text, because many JSON tools would round them.
template <class Item>
struct OptionCodec<std::vector<Item>> {
    static std::string type() { return "list of " + OptionCodec<Item>::type(); }

    static JsonValue write(const std::vector<Item>& items) {
        JsonValue list = JsonValue::array();
        for (const Item& item : items) {
            const JsonValue json = OptionCodec<Item>::write(item);
            list.push_back(std::same_as<Item, std::int64_t> ? JsonValue(json.dump()) : json);
        }
        return list;
    }

    static std::vector<Item> read(const JsonValue& list) {
        if (!list.is_array()) {
            throw OptionCodec<bool>::mismatch(list, "a list");
        }
        std::vector<Item> items;
        for (const JsonValue& json : list) {
            const bool is_id = std::same_as<Item, std::int64_t> && json.is_string();
            const auto id = is_id ? parse_integer<std::int64_t>(json.get<std::string>()) : std::nullopt;
            items.push_back(OptionCodec<Item>::read(id ? JsonValue(*id) : json));
        }
        return items;
    }
};

template <class Value>
JsonValue option_json(const Value& value) {
    return OptionCodec<Value>::write(value);
}

/// Leaves `value` as it is if `json` lacks the key.
template <class Value>
void read_option(const JsonValue& json, const std::string& key, Value& value) {
    try {
        if (json.contains(key)) {
            value = OptionCodec<Value>::read(json[key]);
        }
    } catch (const Error& error) {
        throw Error(ErrorKind::invalid_argument, "", "in " + in_quotes(key) + ", " + error.message());
    }
}

/// Calls `visit(name, field)` for each field.
template <class Options, class Visit>
void for_each_option(Options& options, Visit visit) {
    namespace hana = boost::hana;
    using Plain = std::remove_const_t<Options>;
    if constexpr (!std::is_empty_v<Plain>) {
        static_assert(hana::Struct<Plain>::value, "a job's options must be a Hana struct, or empty");
        hana::for_each(hana::accessors<Plain>(), [&](auto member) {
            visit(std::string(hana::first(member).c_str()), hana::second(member)(options));
        });
    }
}

template <class Options>
JsonValue options_json(const Options& options) {
    JsonValue json = JsonValue::object();
    for_each_option(options, [&](const std::string& name, const auto& value) { json[name] = option_json(value); });
    return json;
}

template <class Options>
JsonValue option_types_json(const Options& options) {
    JsonValue json = JsonValue::object();
    for_each_option(options, [&]<class Value>(const std::string& name, const Value& /*value*/) {
        json[name] = OptionCodec<Value>::type();
    });
    return json;
}

}  // namespace dredge::lake::detail
