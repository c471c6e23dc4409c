#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::hudi {

/// The major releases of Hudi. They read late deletes and updates differently in a table of version 6.
enum class Release { zero, one };

/// Reads "0.x", "1.x" or a release such as "0.15.0". Throws `invalid_argument`.
[[nodiscard]] inline Release parse_release(std::string_view text) {
    const std::string name = dredge::detail::lower_case(dredge::detail::trim(text));
    const std::string major = name.substr(0, name.find('.'));
    if ((major != "0" && major != "1") || name.find_first_not_of("0123456789.x") != std::string::npos) {
        throw Error(ErrorKind::invalid_argument, "",
                    dredge::detail::in_quotes(text) + " is not a release of Hudi; write 0.x or 1.x");
    }
    return major == "0" ? Release::zero : Release::one;
}

struct ReadOptions {
    /// The columns to give, in order. Empty means Hudi's five meta columns and then the table's.
    std::vector<std::string> columns{};
    /// Reads only base files, and so misses whatever has not been compacted yet.
    bool read_optimized = false;
    /// Gives file groups one after another, as `Table::file_groups` lists them. That makes the output
    /// repeatable, but lets fewer of them be read at once.
    bool keep_order = false;
    /// Told of each failed or torn write that is skipped, from any thread but one at a time.
    std::function<void(const std::string&)> on_notice{};
    std::size_t threads = 0;
    /// Whose rows to give, where the releases differ.
    Release read_by = Release::one;
    /// The changes of each file group in flight are held in memory up to about this size, and spill to disk past it.
    std::uint64_t memory_bytes = std::uint64_t{2} << 30U;
    /// A local folder. Empty means the system's temporary folder.
    std::string spill_folder{};
};

}  // namespace dredge::hudi
