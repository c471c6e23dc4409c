#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dredge {

/// What programs go by in place of a reason's sentence, which may be reworded. Write one as `"expired_commit"_code`.
/// A released code keeps its meaning.
class ReasonCode {
public:
    constexpr ReasonCode() = default;
    /// It keeps the pointer, so it takes only constants.
    consteval explicit ReasonCode(const char* name) : name_(name) {}

    /// Empty if none was given.
    [[nodiscard]] constexpr std::string_view name() const { return name_; }

    constexpr bool operator==(const ReasonCode& other) const { return name() == other.name(); }
    constexpr bool operator==(std::string_view other) const { return name() == other; }

private:
    const char* name_ = "";
};

inline namespace literals {

consteval ReasonCode operator""_code(const char* name, std::size_t /*length*/) { return ReasonCode(name); }

}  // namespace literals

/// Why a file goes or stays, for programs and for people.
struct Reason {
    ReasonCode code{};
    std::string text{};

    [[nodiscard]] bool empty() const { return text.empty(); }
};

}  // namespace dredge
