#pragma once

#include <cstddef>

namespace dredge::testing {

/// The calls of a `FileSystem` and its writer, as `FaultyFs` and `CountingFs` tell them apart.
enum class Operation : std::size_t { list, stat, read, create, write, commit, move, remove };

inline constexpr std::size_t operation_kinds = static_cast<std::size_t>(Operation::remove) + 1;

}  // namespace dredge::testing
