#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::detail {

/// Typed access to a table's properties. A value that cannot be read is refused, never defaulted.
class PropertyReader {
public:
    enum class Names { exact, any_case };

    /// `where` is for messages. Both it and `properties` must outlive this.
    PropertyReader(const std::map<std::string, std::string, std::less<>>& properties, std::string_view where,
                   Names names = Names::exact)
        : properties_(&properties), where_(where), names_(names) {}

    [[nodiscard]] std::optional<std::string_view> text(std::string_view name) const {
        if (const auto exact = properties_->find(name); exact != properties_->end()) {
            return exact->second;
        }
        for (const auto& [key, value] : *properties_) {
            if (names_ == Names::any_case && std::ranges::equal(key, name, {}, to_lower, to_lower)) {
                return value;
            }
        }
        return std::nullopt;
    }

    /// Trimmed, and in lower case.
    [[nodiscard]] std::optional<std::string> word(std::string_view name) const {
        const auto value = text(name);
        return value ? std::optional(lower_case(trim(*value))) : std::nullopt;
    }

    [[nodiscard]] std::optional<bool> flag(std::string_view name) const {
        const auto value = word(name);
        if (value && *value != "true" && *value != "false") {
            refuse(name, in_quotes(*text(name)) + " is neither true nor false");
        }
        return value ? std::optional(*value == "true") : std::nullopt;
    }

    [[nodiscard]] std::optional<std::int64_t> number(std::string_view name) const {
        const auto value = text(name);
        const auto parsed = value ? parse_integer<std::int64_t>(trim(*value)) : std::nullopt;
        if (value && !parsed) {
            refuse(name, in_quotes(*value) + " is not a whole number");
        }
        return parsed;
    }

    [[nodiscard]] std::optional<std::int64_t> count(std::string_view name) const {
        const auto value = number(name);
        if (value.value_or(0) < 0) {
            refuse(name, in_quotes(*text(name)) + " is negative");
        }
        return value;
    }

    [[noreturn]] void refuse(std::string_view name, const std::string& cause) const {
        throw Error(ErrorKind::refused, where_, "correct the table property " + std::string(name) + ": " + cause);
    }

private:
    const std::map<std::string, std::string, std::less<>>* properties_;
    std::string_view where_;
    Names names_;
};

}  // namespace dredge::detail
