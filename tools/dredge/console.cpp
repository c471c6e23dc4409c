#include "console.hpp"

#include <fmt/color.h>
#include <fmt/format.h>
#include <indicators/progress_bar.hpp>
#include <semaphore.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdio>
#include <thread>

namespace dredge::cli {
namespace {

bool uses_colour(std::FILE* stream) {
    const char* no_colour = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    return ::isatty(::fileno(stream)) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

fmt::text_style style_for(std::FILE* stream, fmt::text_style style) {
    return uses_colour(stream) ? style : fmt::text_style{};
}

std::size_t character_count(std::string_view utf8) {
    return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

/// The length of the printable UTF-8 character that starts `text`, or 0 if there is none.
std::size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return lead < 0x20 || lead == 0x7F ? 0 : 1;
    }
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (lead < 0xC2 || length > 4 || length > text.size() || character_count(text.substr(0, length)) != 1) {
        return 0;
    }
    const bool is_c1_control = lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
    return is_c1_control ? 0 : length;
}

/// Spells out control characters and stray bytes.
std::string escaped(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t length = printable_length(text);
        result +=
            length == 0 ? fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front())) : text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

/// A log that is closed or full must not stop a job, so this never throws. `main` reports lost output.
void write_line(std::FILE* stream, const std::string& text) { std::fputs((text + '\n').c_str(), stream); }

void print_problem(const char* label, std::string_view text) {
    const auto style = style_for(stderr, fmt::fg(fmt::terminal_color::red));
    write_line(stderr, fmt::format("{} {}", fmt::styled(label, style), escaped(text)));
}

// A signal handler may post a semaphore but not request a stop, so a thread passes it on.
sem_t signal_seen;

void on_signal(int /*number*/) { ::sem_post(&signal_seen); }

std::stop_source start_signal_relay() {
    const std::stop_source source;
    ::sem_init(&signal_seen, 0, 0);
    std::thread([source] {
        while (::sem_wait(&signal_seen) != 0) {
        }
        source.request_stop();
    }).detach();
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(SIGINT, &action, nullptr);
    ::sigaction(SIGTERM, &action, nullptr);
    return source;
}

}  // namespace

int exit_status_for(ErrorKind kind) {
    switch (kind) {
        case ErrorKind::invalid_argument: return 2;
        case ErrorKind::refused:
        case ErrorKind::unsupported: return 3;
        default: return 1;
    }
}

void Console::write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void Console::print(const Json& document) { write_line(stdout, format_json(document, 2)); }

void Console::line(std::string_view text) { write_line(stdout, escaped(text)); }

void Console::heading(std::string_view text) {
    write_line(stdout, fmt::format(style_for(stdout, fmt::emphasis::bold), "{}", escaped(text)));
}

void Console::table(const Rows& rows, std::string_view alignment, const std::function<void(std::size_t)>& after_row) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], character_count(escaped(row[column])));
        }
    }
    for (std::size_t number = 0; const auto& row : rows) {
        std::string text;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const bool right = column < alignment.size() && alignment[column] == 'r';
            text += fmt::format(fmt::runtime(right ? "  {:>{}}" : "  {:<{}}"), escaped(row[column]), widths[column]);
        }
        write_line(stdout, text.substr(0, text.find_last_not_of(' ') + 1));
        if (after_row) {
            after_row(number++);
        }
    }
}

void Console::notice(std::string_view text) {
    const auto style = style_for(stderr, fmt::fg(fmt::terminal_color::yellow));
    write_line(stderr, fmt::format("{} {}", fmt::styled("note:", style), escaped(spelling().of(text))));
}

void Console::fail(const Error& raw) {
    const Error error = spelt(raw);
    exit_status = exit_status_for(error.kind());
    if (json) {
        print(failure_json(error));
    } else {
        print_problem(exit_status == 3 ? "refused:" : "error:", error.what());
    }
    if (on_failure()) {
        on_failure()(error);
    }
}

std::function<void(const Error&)>& Console::on_failure() {
    static std::function<void(const Error&)> action;
    return action;
}

void Console::fail_strictly(const std::vector<std::string>& failures) {
    for (const std::string& failure : failures) {
        print_problem("strict:", failure);
        exit_status = 1;
    }
}

std::stop_token Console::stop_on_signal() {
    static const std::stop_source source = start_signal_relay();
    return source.get_token();
}

std::function<void(std::size_t, std::size_t)> Console::progress_bar(const std::string& label) {
    if (::isatty(STDERR_FILENO) == 0) {
        return [](std::size_t /*done*/, std::size_t /*total*/) {};
    }
    namespace option = indicators::option;
    const auto bar =
        std::make_shared<indicators::ProgressBar>(option::BarWidth{30}, option::PrefixText{escaped(label) + " "},
                                                  option::ShowPercentage{true}, option::Stream{std::cerr});
    const Time show_from = SystemClock::now() + std::chrono::milliseconds{500};
    return [bar, show_from](std::size_t done, std::size_t total) {
        if (total != 0 && SystemClock::now() >= show_from && !bar->is_completed()) {
            bar->set_progress(done * 100 / total);
        }
    };
}

ApplyOptions Console::apply_options(const std::string& label) const {
    return {.threads = threads, .stop = stop_on_signal(), .progress = progress_bar(label)};
}

}  // namespace dredge::cli
