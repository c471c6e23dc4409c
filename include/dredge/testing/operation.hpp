#pragma once

#include <cstddef>

namespace dredge::testing {

/// The calls of a `FileSystem` and its writer, as `FaultyFs` and `CountingFs` tell them apart.
enum class Operation : std::size_t { list, stat, read, create, write, commit, move, remove };

}  // namespace dredge::testing
