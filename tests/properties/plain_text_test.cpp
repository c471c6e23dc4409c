#include <dredge/properties/calendar_file.hpp>
#include <dredge/properties/detail/plain_text.hpp>

#include "properties/fixtures.hpp"

namespace dredge::properties::test {

TEST_CASE("the quick check of names and values sees every byte, at every place") {
    std::size_t mistakes = 0;
    for (std::size_t size = 1; size <= 26; ++size) {
        for (std::size_t at = 0; at < size; ++at) {
            for (int byte = 0; byte < 256; ++byte) {
                std::string text(size, 'a');
                text[at] = static_cast<char>(byte);
                const bool is_padding = byte == ' ' && (at == 0 || at + 1 == size);
                const bool suits_name = byte > ' ' && byte <= '~' && (byte < 'A' || byte > 'Z');
                const bool suits_value = byte >= ' ' && byte < 128 && !is_padding;
                mistakes += detail::is_plain_name(text) != suits_name ? 1 : 0;
                mistakes += detail::is_plain_value(text) != suits_value ? 1 : 0;
            }
        }
    }
    CHECK(mistakes == 0);
    CHECK_FALSE(detail::is_plain_name(""));
    CHECK_FALSE(detail::is_plain_value(""));
}

TEST_CASE("a work calendar that is nested without end is refused") {
    const std::string text = R"({"weekend": )" + std::string(200'000, '[') + std::string(200'000, ']') + "}";
    const Error error = error_of([&] { return parse_work_calendar(text, "days.json"); });
    CHECK(error.kind() == ErrorKind::invalid_argument);
    CHECK(error.path() == "days.json");
}

}  // namespace dredge::properties::test
