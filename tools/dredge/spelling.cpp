#include <dredge/lake/shell.hpp>

#include "console.hpp"

namespace dredge::cli {

const Spelling& spelling() {
    static const Spelling flags = lake::command_spelling();
    return flags;
}

}  // namespace dredge::cli
