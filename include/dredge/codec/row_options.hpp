#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge {

/// How rows are read from files.
struct RowOptions {
    /// Gives its types to the columns of the same names in text files and in partition folders.
    /// Other columns get the narrowest type that keeps all of their text.
    std::shared_ptr<arrow::Schema> like{};
    /// The columns that identify rows. Text that differs in them is never guessed to be one number.
    std::vector<std::string> keys{};
    /// Of CSV. The default is a comma, or a tab in a ".tsv" file.
    std::optional<char> delimiter{};
    /// Adds to JSON Lines a column that says which fields each line lacks. A partial merge obeys it, and leaves it out.
    bool marks_absences = false;
    std::size_t threads = 0;
    /// Told, on any thread, of about how many more bytes have become rows. If it throws, so does the stream.
    std::function<void(std::uint64_t)> on_progress{};
};

}  // namespace dredge
