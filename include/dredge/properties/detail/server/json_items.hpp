#pragma once

#include <dredge/properties/detail/names.hpp>

#include <nlohmann/json.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

/// A JSON value that keeps repeated names, and numbers as they were written: `1.10` is not `1.1`.
struct JsonValue {
    enum class Kind { null, boolean, number, text, array, object };

    Kind kind = Kind::null;
    std::string name{};  ///< Its name, inside an object.
    std::string text{};
    std::vector<JsonValue> children{};
};

/// Parses an array of objects, holding only one of them in memory at a time.
class JsonItems {
public:
    static constexpr std::size_t max_depth = 8;
    static constexpr std::size_t max_values_per_item = 100'000;

    using Visit = std::function<void(const JsonValue&)>;

    static void for_each(std::string_view body, Visit visit) {
        if (body.starts_with("\xff\xfe") || body.starts_with("\xfe\xff") || !is_utf8(body)) {
            reject("the body is not UTF-8; save it in that encoding");
        }
        // The parser would take a NUL for the end of the body.
        if (body.find('\0') != std::string_view::npos) {
            reject("the body holds a NUL byte; it must be JSON in UTF-8");
        }
        JsonItems reader(std::move(visit));
        nlohmann::json::sax_parse(body, &reader);
    }

    // The events of nlohmann's SAX interface.
    bool null() { return scalar(Kind::null, ""); }
    bool boolean(bool value) { return scalar(Kind::boolean, value ? "true" : "false"); }
    bool number_integer(std::int64_t value) { return scalar(Kind::number, std::to_string(value)); }
    bool number_unsigned(std::uint64_t value) { return scalar(Kind::number, std::to_string(value)); }
    bool number_float(double /*value*/, const std::string& text) { return scalar(Kind::number, text); }
    bool string(std::string& text) { return scalar(Kind::text, text); }
    static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
    bool start_object(std::size_t /*size*/) { return open(Kind::object); }
    bool start_array(std::size_t /*size*/) { return open(Kind::array); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(std::string& name) {
        name_ = name;
        return true;
    }

    static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const std::exception& error) {
        const std::string_view cause = error.what();
        reject("the body is not JSON: " + std::string(cause.substr(cause.find(' ') + 1, 300)));
    }

private:
    using Kind = JsonValue::Kind;

    explicit JsonItems(Visit visit) : visit_(std::move(visit)) {}

    bool open(Kind kind) {
        if ((open_.empty() && kind != Kind::array) || (open_.size() == 1 && kind != Kind::object)) {
            reject("the body must be a JSON array of objects");
        }
        if (open_.size() == max_depth) {
            reject("the body is nested more than " + std::to_string(max_depth) + " deep");
        }
        if (++values_ > max_values_per_item) {
            reject("an item has more than " + std::to_string(max_values_per_item) + " values");
        }
        open_.push_back({.kind = kind, .name = std::exchange(name_, {})});
        return true;
    }

    bool close() {
        JsonValue value = std::move(open_.back());
        open_.pop_back();
        if (open_.size() == 1) {
            values_ = 0;
            for_item(items_++, [&] { visit_(value); });
        } else if (!open_.empty()) {
            open_.back().children.push_back(std::move(value));
        }
        return true;
    }

    bool scalar(Kind kind, std::string text) {
        open(kind);
        open_.back().text = std::move(text);
        return close();
    }

    Visit visit_;
    std::vector<JsonValue> open_;
    std::string name_;
    std::size_t items_ = 0;
    std::size_t values_ = 0;
};

}  // namespace dredge::properties::detail
