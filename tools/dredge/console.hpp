#pragma once

#include <dredge/core/apply_options.hpp>
#include <dredge/core/size.hpp>
#include <dredge/core/spelling.hpp>
#include <dredge/core/text.hpp>
#include <dredge/table/json.hpp>

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::cli {

using Json = JsonValue;
using Rows = std::vector<std::vector<std::string>>;

[[nodiscard]] int exit_status_for(ErrorKind kind);

/// Writes the library's options as flags, and its functions as commands.
[[nodiscard]] const Spelling& spelling();

template <class Result>
[[nodiscard]] Result spelt(Result result) {
    spelling().apply_to(result);
    return result;
}

/// The flags that every command takes, and all output. Text is escaped here, so that no name from a
/// table can move the cursor or forge a line.
class Console {
public:
    bool json = false;
    bool verbose = false;
    std::size_t threads = 0;
    int exit_status = 0;

    /// The one document of a --json run.
    static void print(const Json& document);
    /// Part of a document that is escaped already.
    static void write(std::string_view text);
    static void line(std::string_view text = {});
    static void heading(std::string_view text);
    /// Indented, aligned columns. `alignment` has an 'r' for each column that aligns right.
    /// `after_row` is told the number of each, and may print lines that belong to it.
    static void table(const Rows& rows, std::string_view alignment = {},
                      const std::function<void(std::size_t)>& after_row = {});
    /// Goes to standard error, with or without --json.
    static void notice(std::string_view text);

    /// Reports an error, and sets the exit status for its kind.
    void fail(const Error& raw);
    /// What `fail` calls last, if it is set.
    [[nodiscard]] static std::function<void(const Error&)>& on_failure();
    /// Makes the exit status 1, with a line for each failure, unless there is none.
    void fail_strictly(const std::vector<std::string>& failures);

    /// From now on, the first SIGINT or SIGTERM asks this token to stop instead of ending the
    /// process. A second one ends it.
    [[nodiscard]] static std::stop_token stop_on_signal();

    /// Takes the work done and the total, and draws a bar on a terminal once the work proves long.
    [[nodiscard]] static std::function<void(std::size_t, std::size_t)> progress_bar(const std::string& label);

    /// The thread count, a progress bar and a clean stop on Ctrl-C.
    [[nodiscard]] ApplyOptions apply_options(const std::string& label = "Deleting") const;
};

}  // namespace dredge::cli
