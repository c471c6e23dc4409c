#pragma once

#include <dredge/fs/forwarding.hpp>

#include <cstddef>

namespace dredge::testing {

/// The calls of a `FileSystem` and its writer, as `FaultyFs` and `CountingFs` tell them apart.
enum class Operation : std::size_t { list, stat, read, create, write, commit, move, remove };

[[nodiscard]] constexpr Operation operation_of(Call call) {
    switch (call) {
        case Call::list: return Operation::list;
        case Call::stat: return Operation::stat;
        case Call::read: return Operation::read;
        case Call::create: return Operation::create;
        case Call::replace: return Operation::commit;
        case Call::move: return Operation::move;
        default: return Operation::remove;
    }
}

}  // namespace dredge::testing
