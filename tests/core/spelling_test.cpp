#include <dredge/core/spelling.hpp>

#include "support/support.hpp"

#include <string>
#include <string_view>

namespace dredge::test {

namespace {

const Spelling keywords{.option = [](std::string_view name) { return std::string(name) + "="; },
                        .function = [](std::string_view name) { return std::string(name) + "()"; }};

}  // namespace

TEST_CASE("a front end spells the options and functions that a message names, and nothing else") {
    CHECK(keywords.of("add option `force`, or see function `undo` and option `a_b`") ==
          "add force=, or see undo() and a_b=");
    for (const std::string_view plain : {"", "`force`", "option `", "option ``", "option `a b`", "option `force"}) {
        CHECK(keywords.of(plain) == plain);
    }
    CHECK(Spelling{}.of("option `force`") == "option `force`");

    const Error error = keywords.of(Error::denied("/option `x`", "add option `force`"));
    CHECK(std::string(error.what()) == "/option `x`: add force=");
    CHECK(error.is_denied());

    Receipt receipt{{.held = {{"see option `lake`"}}}, {{"option `x`"}}, {{"option `x`", "add option `force`"}}};
    keywords.apply_to(receipt);
    CHECK(receipt.held[0].reason == "see lake=");
    CHECK(receipt.failed[0].error == "add force=");
    CHECK(receipt.failed[0].path == receipt.removed[0].path);
}

}  // namespace dredge::test
