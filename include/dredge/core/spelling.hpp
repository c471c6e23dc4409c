#pragma once

#include <dredge/core/plan.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// How a front end writes the options and functions that Dredge's messages, notices and reasons name.
///
/// The library names them as "option `keep_last`" and "function `write_checkpoint`". Fields that hold paths are never
/// respelt.
struct Spelling {
    /// Each gets the bare name, and returns what stands for the whole mention. If it is empty, the mention stays.
    std::function<std::string(std::string_view name)> option{};
    std::function<std::string(std::string_view name)> function{};

    [[nodiscard]] std::string of(std::string_view text) const {
        return respelt(respelt(text, "option `", option), "function `", function);
    }

    [[nodiscard]] Error of(const Error& error) const {
        return error.is_denied() ? Error::denied(error.path(), of(error.message()))
                                 : Error(error.kind(), error.path(), of(error.message()));
    }

    void apply_to(std::string& text) const { text = of(text); }
    void apply_to(Error& error) const { error = of(error); }
    void apply_to(Held& held) const { apply_to(held.reason); }
    void apply_to(Failure& failure) const { apply_to(failure.error); }

    void apply_to(Findings& findings) const {
        apply_to(findings.held);
        apply_to(findings.notices);
    }

    void apply_to(Receipt& receipt) const {
        apply_to(static_cast<Findings&>(receipt));
        apply_to(receipt.failed);
    }

    template <class Item>
    void apply_to(std::vector<Item>& items) const {
        for (Item& item : items) {
            apply_to(item);
        }
    }

    template <class Item>
    void apply_to(std::optional<Item>& item) const {
        if (item) {
            apply_to(*item);
        }
    }

    /// For the results of other components, each of which has a `respell` beside it.
    template <class Result>
        requires requires(Result& result, const Spelling& spelling) { respell(result, spelling); }
    void apply_to(Result& result) const {
        respell(result, *this);
    }

private:
    static std::string respelt(std::string_view text, std::string_view opening,
                               const std::function<std::string(std::string_view)>& spell) {
        const auto is_of_name = [](char letter) { return detail::is_letter(letter) || letter == '_'; };
        std::string result;
        for (auto at = text.find(opening); spell && at != std::string_view::npos; at = text.find(opening)) {
            std::string_view rest = text.substr(at + opening.size());
            const std::string_view name = detail::take_while(rest, is_of_name);
            const bool is_mention = !name.empty() && detail::take_prefix(rest, "`");
            result += text.substr(0, is_mention ? at : text.size() - rest.size());
            result += is_mention ? spell(name) : "";
            text = rest;
        }
        return result += text;
    }
};

}  // namespace dredge
