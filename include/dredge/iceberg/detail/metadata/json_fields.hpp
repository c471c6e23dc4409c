#pragma once

#include <dredge/codec/detail/json_document.hpp>
#include <dredge/iceberg/metadata.hpp>

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::iceberg::detail {

using Json = nlohmann::json;

/// Typed access to the members of a JSON object. A null member counts as absent, and one of the
/// wrong type is `corrupt`.
class Fields {
public:
    Fields(const Json& object, std::string_view path) : object_(&object), path_(path) {
        if (!object.is_object()) {
            fail(std::string("it has a JSON ") + object.type_name() + " where an object belongs");
        }
    }

    [[nodiscard]] const Json* find(const char* key) const {
        const auto found = object_->find(key);
        return found == object_->end() || found->is_null() ? nullptr : &*found;
    }

    [[nodiscard]] const Json& at(const char* key) const {
        const Json* member = find(key);
        if (member == nullptr) {
            fail(in_quotes(key) + " is missing");
        }
        return *member;
    }

    [[nodiscard]] Fields child(const Json& object) const { return {object, path_}; }

    template <class Integer = std::int64_t>
    [[nodiscard]] Integer integer(const char* key) const {
        const Json& member = at(key);
        const bool fits = member.is_number_unsigned()
                              ? std::in_range<Integer>(member.get<std::uint64_t>())
                              : member.is_number_integer() && std::in_range<Integer>(member.get<std::int64_t>());
        expect(fits, key, "a whole number in range");
        return member.get<Integer>();
    }

    template <class Integer = std::int64_t>
    [[nodiscard]] std::optional<Integer> optional_integer(const char* key) const {
        return find(key) != nullptr ? std::optional{integer<Integer>(key)} : std::nullopt;
    }

    [[nodiscard]] Time time(const char* key) const { return Time{Duration{integer(key)}}; }

    [[nodiscard]] std::string text(const char* key) const {
        expect(at(key).is_string(), key, "a string");
        return at(key).get<std::string>();
    }

    [[nodiscard]] std::string text_or(const char* key, std::string_view absent = {}) const {
        return find(key) != nullptr ? text(key) : std::string(absent);
    }

    [[nodiscard]] bool is_true(const char* key) const { return find(key) != nullptr && *find(key) == true; }

    /// Empty if absent.
    [[nodiscard]] std::span<const Json> list(const char* key) const {
        const Json* member = find(key);
        if (member == nullptr) {
            return {};
        }
        expect(member->is_array(), key, "a list");
        return member->get_ref<const Json::array_t&>();
    }

    /// Empty if absent.
    [[nodiscard]] const Json::object_t& members(const char* key) const {
        static const Json::object_t none;
        const Json* member = find(key);
        expect(member == nullptr || member->is_object(), key, "an object");
        return member == nullptr ? none : member->get_ref<const Json::object_t&>();
    }

    /// Empty if absent. Some writers leave the quotes off numbers and booleans.
    [[nodiscard]] Properties properties(const char* key) const {
        Properties result;
        for (const auto& [name, value] : members(key)) {
            result.emplace_hint(result.end(), name, value.is_string() ? value.get<std::string>() : value.dump());
        }
        return result;
    }

    void expect(bool holds, const char* key, const char* what) const {
        if (!holds) {
            fail(in_quotes(key) + " is not " + what);
        }
    }

    [[noreturn]] void fail(const std::string& problem) const {
        throw Error(ErrorKind::corrupt, path_, "the JSON does not follow Iceberg's format: " + problem);
    }

private:
    const Json* object_;
    std::string_view path_;
};

}  // namespace dredge::iceberg::detail
