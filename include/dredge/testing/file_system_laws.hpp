#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/testing/clock_laws.hpp>
#include <dredge/testing/detail/file_system_checks.hpp>
#include <dredge/testing/laws.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace dredge::testing {

/// Checks the contract of `FileSystem`, and of each optional member that `fs` has. It writes under `scratch`, which
/// must be empty.
///
/// File times that move must agree with the system's clock. Times that stand still may be any, so a
/// store that gives no time anywhere passes for one that is stopped at 1970. Pass its clock to rule that out.
template <FileSystem Fs>
[[nodiscard]] Violations check_file_system_laws(const Fs& fs, std::string_view scratch) {
    return dredge::detail::FileSystemLaws<Fs>(fs, scratch).run();
}

/// Also checks that files are dated by `clock`, which is `SystemClock{}` for a real store.
template <FileSystem Fs, Clock C>
[[nodiscard]] Violations check_file_system_laws(const Fs& fs, std::string_view scratch, const C& clock) {
    return dredge::detail::FileSystemLaws<Fs>(fs, scratch, [&]() -> Time { return clock.now(); }).run();
}

/// Checks the contract of `ReadableFileSystem` on a small tree that is already there, and reads all of it.
template <ReadableFileSystem Fs>
[[nodiscard]] Violations check_readable_file_system_laws(const Fs& fs, std::string_view folder) {
    LawChecker laws;
    dredge::detail::check_existing_tree(laws, fs, std::string(dredge::detail::without_final_slashes(folder)));
    return std::move(laws).violations();
}

}  // namespace dredge::testing
